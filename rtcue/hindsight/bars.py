"""Bars laid over a run of beats. The metre holds, and bars are whole, unless the music insists."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from rtcue.config.tracker import BAR_LIMITS_BEATS
from rtcue.core.units import STEP_S
from rtcue.hindsight.attacks import loudness
from rtcue.hindsight.hearing import Heard
from rtcue.hindsight.viterbi import likeliest_states

_HEARD_METRES = (4, 3)
_LEAST_PROBABILITY = 0.02
_ACCENT_WEIGHT = 0.5
_WARM_UP_S = 6.0
_HALF_BAR_COST, _ODD_BAR_COST, _METRE_COST = 36.0, 54.0, 60.0
_LAG_BEATS = 24
_CRASH_WEIGHT = 2.0
_LAG_TRUST = 0.2
_LONGEST_BAR_BEATS = 16


class Bars(NamedTuple):
    """For each beat."""

    places: np.ndarray
    """From 1."""
    lengths: np.ndarray


def _states(metres: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Each state's metre, and its place in the bar from 0."""
    return np.repeat(metres, metres), np.concatenate([np.arange(metre) for metre in metres])


def _transitions(metres: tuple[int, ...]) -> np.ndarray:
    metre, place = _states(metres)
    ending = np.where(2 * (place + 1) == metre, _HALF_BAR_COST, _ODD_BAR_COST) * (place + 1 < metre)
    changes = metre[:, None] != metre
    moves = np.where(place == 0, -ending[:, None] - _METRE_COST * changes, -np.inf)
    moves[~changes & (place[:, None] + 1 == place)] = 0
    return moves


def _from_downbeats(is_downbeat: np.ndarray, first_metre: int, last_metre: int) -> Bars:
    """Bars of the given metres run outwards from the first and the last downbeat."""
    beats, marked = np.arange(len(is_downbeat)), np.flatnonzero(is_downbeat)
    starts = np.concatenate(
        [
            np.arange(marked[0], -first_metre, -first_metre)[:0:-1],
            marked,
            np.arange(marked[-1], len(beats) + last_metre, last_metre)[1:],
        ]
    )
    bar = np.searchsorted(starts, beats, "right") - 1
    return Bars(beats - starts[bar] + 1, np.diff(starts)[bar])


def _bars(metre: np.ndarray, place: np.ndarray) -> Bars:
    is_downbeat = place == 0
    if not is_downbeat.any():
        return Bars(place + 1, metre)
    # A lone beat between two bars is written as the last of a long bar.
    is_lone = is_downbeat[1:-1] & is_downbeat[2:] & ~is_downbeat[:-2]
    is_downbeat[1:-1] &= ~(is_lone & (metre[1:-1] < BAR_LIMITS_BEATS[1]))
    return _from_downbeats(is_downbeat, metre[0], metre[-1])


def marked_bars(places: np.ndarray) -> Bars:
    """Bars that start on each beat whose place is 1, of which there must be one."""
    is_downbeat = places == 1
    marked = np.flatnonzero(is_downbeat)
    lengths = np.diff(marked)
    whole = lengths[lengths <= _LONGEST_BAR_BEATS]
    usual = (
        int(np.bincount(whole).argmax())
        if len(whole)
        else max(int(places.max()), 3 + (places.max() < 3))
    )
    # Where marks are far apart, the bars between them were left unmarked.
    for first, end in pairwise(marked):
        if end - first > _LONGEST_BAR_BEATS:
            is_downbeat[first:end:usual] = True
    ends = [n if n <= _LONGEST_BAR_BEATS else usual for n in (*lengths[:1], *lengths[-1:])] or [
        usual
    ] * 2
    first_metre = max(ends[0], places[: marked[0] + 1].max())
    return _from_downbeats(is_downbeat, first_metre, max(ends[1], places[marked[-1] :].max()))


def voted_bars(places: np.ndarray, lengths: np.ndarray) -> Bars:
    """The regular bars that best fit a tracker's changing opinions, where 0 is no opinion."""
    metres = tuple(np.unique(lengths[lengths > 0]).tolist()) or _HEARD_METRES[:1]
    metre, place = _states(metres)
    votes = (places[:, None] == place + 1) & (lengths[:, None] == metre)
    states = likeliest_states(votes, _transitions(metres))
    return _bars(metre[states], place[states])


def _mean_within(values: np.ndarray, beats_s: np.ndarray, start: float, end: float) -> np.ndarray:
    """The mean of each column over the steps between two phases of each beat."""
    periods_s = np.diff(beats_s, append=2 * beats_s[-1] - beats_s[-2])
    times_s = beats_s[:, None] + periods_s[:, None] * np.linspace(start, end, 8)
    return values[np.rint(times_s / STEP_S - 1).astype(int).clip(0, len(values) - 1)].mean(axis=1)


def _moved_earlier(
    place: np.ndarray,
    metre: np.ndarray,
    accents: np.ndarray,
    crashes: np.ndarray,
    by_place: np.ndarray | None,
) -> None:
    """Move each odd bar back to where the accents show it, in place.

    The network counts on past an odd bar for some bars before it gives in.
    """
    earliest = 1
    for late in (np.flatnonzero((place[1:] == 0) & (place[:-1] + 1 != metre[:-1])) + 1).tolist():
        length = metre[late]
        if length == metre[late - 1] and (metre[earliest:late] == length).all():
            beats = np.arange(max(earliest, late - _LAG_BEATS), late)
            new = (beats - late) % length
            gains = accents[beats] * ((new == 0) * 1.0 - (place[beats] == 0))
            column = 4 * (length == 3)
            if by_place is not None:
                gains += _LAG_TRUST * (
                    by_place[beats, column + new] - by_place[beats, column + place[beats]]
                )
            starts = np.append(beats[new == 0], late)
            scores = np.append(np.cumsum(gains[::-1])[::-1][new == 0], 0) + crashes[starts]
            start = starts[np.argmax(scores)]
            place[start:late] = np.arange(late - start) % length
        earliest = late + 1


def hear_bars(heard: Heard, beats_s: np.ndarray, beats_per_bar: int) -> Bars:
    """Bars for two or more beats in a row. With 0 beats per bar, three or four are chosen."""
    metres = (beats_per_bar,) if beats_per_bar else _HEARD_METRES
    metre, place = _states(metres)
    accents = _mean_within(heard.accent_logits, beats_s, 0.2, 0.5)
    accents = _ACCENT_WEIGHT * (accents - accents.mean())
    scores = np.outer(accents, place == 0)
    by_place = None
    if metres[0] in _HEARD_METRES:
        by_place = np.log(
            softmax(_mean_within(heard.bar_logits, beats_s, 0.2, 0.8), axis=1) + _LEAST_PROBABILITY
        )
        trust = np.clip((beats_s - beats_s[0]) / _WARM_UP_S, 0, 1)
        scores += trust[:, None] * (by_place[:, place + 4 * (metre == 3)])
    states = likeliest_states(scores, _transitions(metres))
    metre, place = metre[states], place[states]
    ring = np.log(loudness(heard.energy, beats_s, 0.06, 0.25) + 1e-12)
    usual = np.lib.stride_tricks.sliding_window_view(np.pad(ring, (4, 0), "edge"), 4)[:-1].max(1)
    _moved_earlier(place, metre, accents, _CRASH_WEIGHT * np.clip(ring - usual, 0, 2), by_place)
    return _bars(metre, place)
