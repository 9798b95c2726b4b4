"""Bars laid over a run of beats. The metre holds, and bars are whole, unless the music insists."""

from itertools import pairwise
from statistics import mode
from typing import NamedTuple

import numpy as np

from rtcue.config.tracker import BAR_LIMITS_BEATS
from rtcue.hindsight.viterbi import likeliest_states

_HEARD_METRES = (4, 3)
# In log-likelihood, of which one beat gives at most about 4. Half bars are the commonest odd ones.
_HALF_BAR_COST, _ODD_BAR_COST, _METRE_COST = 24.0, 48.0, 60.0
_VOTE = 0.6
"""The log-likelihood that one live beat gives its place in the bar."""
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
    lengths = [length for length in np.diff(marked).tolist() if length <= _LONGEST_BAR_BEATS]
    lengths = lengths or [3 if places.max() == 3 else _HEARD_METRES[0]]
    # Where marks are far apart, the bars between them were left unmarked.
    for first, end in pairwise(marked):
        if end - first > _LONGEST_BAR_BEATS:
            is_downbeat[first : end : mode(lengths)] = True
    first_metre = max(lengths[0], places[: marked[0] + 1].max())
    return _from_downbeats(is_downbeat, first_metre, max(lengths[-1], places[marked[-1] :].max()))


def voted_bars(places: np.ndarray, lengths: np.ndarray) -> Bars:
    """The regular bars that best fit a tracker's changing opinions, where 0 is no opinion."""
    metres = tuple(np.unique(lengths[lengths > 0]).tolist()) or _HEARD_METRES[:1]
    metre, place = _states(metres)
    votes = (places[:, None] == place + 1) & (lengths[:, None] == metre)
    states = likeliest_states(_VOTE * votes, _transitions(metres))
    return _bars(metre[states], place[states])


def likeliest_bars(accents: np.ndarray, by_place: np.ndarray, beats_per_bar: int) -> Bars:
    """Bars from each beat's log-odds of being a downbeat, and its log-likelihood of each place.

    The places are the four in a bar of four, and then the three in a bar of three. With 0 beats per
    bar, one of those two is chosen. Any other metre goes by the accents alone.
    """
    metres = (beats_per_bar,) if beats_per_bar else _HEARD_METRES
    metre, place = _states(metres)
    scores = np.outer(accents - accents.mean(), place == 0)
    if metres[0] in _HEARD_METRES:
        scores += by_place[:, place + 4 * (metre == 3)]
    states = likeliest_states(scores, _transitions(metres))
    return _bars(metre[states], place[states])
