"""Beats as a sequencer needs them: an unbroken run of quarter notes from time 0, in bars."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import median_filter

from rtcue.events import Beat
from rtcue.hindsight.bars import voted_bars
from rtcue.hindsight.decode import unbroken_runs
from rtcue.hindsight.steady import Tolerance, steadied

# Live beats are predictions, so they wander more than the band does, and some are simply wrong.
_LIVE = Tolerance(beat_s=0.04, drift_s=0.009)
_FINAL = Tolerance(beat_s=0.03, drift_s=0.003, forgives=False)
# Sequencers refuse tempi far outside the usual ones, and would then play out of step.
_QUARTER_LIMITS_S = (0.15, 3.0)
_AT_THE_START_S = 0.01
_ON_A_QUARTER = 0.2


class Quarter(NamedTuple):
    time_s: float
    place: int
    """In the bar, from 1."""
    bar_length: int


def _filled(times_s: np.ndarray) -> np.ndarray:
    """With the beats that a live tracker dropped."""
    if len(times_s) < 3:
        return times_s
    gaps_s = np.diff(times_s)
    counts = np.append(
        0, np.rint(gaps_s / median_filter(gaps_s, 5, mode="mirror")).clip(1).cumsum()
    )
    return np.interp(np.arange(int(counts[-1]) + 1), counts, times_s)


def _songs(beats: Sequence[Beat], are_final: bool) -> list[list[Quarter]]:
    """The quarter notes of each unbroken run of beats."""
    times_s = np.array([beat.time_s for beat in beats])
    confidences = np.array([beat.confidence for beat in beats])
    labels = np.array([(beat.beat_in_bar, beat.beats_per_bar) for beat in beats])
    grid_s, songs = steadied(times_s, confidences, _FINAL if are_final else _LIVE), []
    for run in unbroken_runs(grid_s):
        if are_final:
            quarters_s, (places, lengths) = grid_s[run], labels[run].T
        else:
            quarters_s = _filled(grid_s[run])
            counts = np.interp(times_s, quarters_s, np.arange(len(quarters_s)))
            is_on = np.abs(counts - counts.round()) < _ON_A_QUARTER
            is_on &= (times_s > quarters_s[0] - 0.1) & (times_s < quarters_s[-1] + 0.1)
            votes = np.zeros((len(quarters_s), 2), int)
            votes[counts[is_on].round().astype(int)] = labels[is_on]
            places, lengths = voted_bars(*votes.T)
        songs.append(list(map(Quarter, quarters_s.tolist(), places.tolist(), lengths.tolist())))
    return songs


def _rest(start_s: float, ending: list[Quarter], song: list[Quarter]) -> list[Quarter]:
    """Quarter notes from a moment up to a song, in whole bars if their tempo can be played.

    `ending` holds the places that are left in the bar before.
    """
    first, gap_s = song[0], song[0].time_s - start_s
    wanted = gap_s / np.clip(song[1].time_s - first.time_s if song[1:] else 0.5, *_QUARTER_LIMITS_S)
    bar = [first._replace(place=place + 1) for place in range(first.bar_length)]
    pickup = bar[: first.place - 1]
    bars = max(round((wanted - len(ending) - len(pickup)) / len(bar)), int(not ending + pickup))
    rest = ending + bar * bars + pickup
    if gap_s / len(rest) < _QUARTER_LIMITS_S[0]:
        count = max(round(wanted), 1)
        rest = rest[:count] if ending else rest[-count:]
    times_s = np.linspace(start_s, first.time_s, len(rest), endpoint=False).tolist()
    return [each._replace(time_s=time_s) for each, time_s in zip(rest, times_s, strict=True)]


def _from_the_start(song: list[Quarter]) -> list[Quarter]:
    """The first song, with quarter notes before it from time 0."""
    first = song[0]
    if first.time_s < _AT_THE_START_S:
        # Moving every beat by so little keeps the song's one tempo.
        return [quarter._replace(time_s=quarter.time_s - first.time_s) for quarter in song]
    if first.time_s < _QUARTER_LIMITS_S[0]:
        return [first._replace(time_s=0.0), *song[1:]]
    return _rest(0.0, [], song) + song


def quarter_notes(beats: Sequence[Beat], are_final: bool) -> list[Quarter]:
    """Unless the beats are final, stray beats and brief changes of bar are taken for mistakes."""
    if not beats:
        return []
    first, *others = _songs(beats, are_final)
    quarters = _from_the_start(first)
    for song in others:
        last = quarters.pop()
        ending = [last._replace(place=place) for place in range(last.place, last.bar_length + 1)]
        quarters += _rest(last.time_s, ending, song) + song
    return quarters
