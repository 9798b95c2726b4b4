"""From what the network heard to beats: path, metrical level, attacks, steady tempo, then bars."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from rtcue.config.tracker import TrackerSettings
from rtcue.core.units import STEP_S
from rtcue.events import Beat
from rtcue.hindsight import attacks
from rtcue.hindsight.bar_evidence import hear_bars
from rtcue.hindsight.bars import Bars, marked_bars
from rtcue.hindsight.confidence import confidence
from rtcue.hindsight.hearing import Heard
from rtcue.hindsight.path import best_path
from rtcue.hindsight.songs import at_one_level, pulse_spans
from rtcue.hindsight.steady import Tolerance, steadied

_TOLERANCE = Tolerance(beat_s=0.025, drift_s=0.005)
_FEWEST_BEATS = 4
_LONGEST_BEAT_S = 2.2
_PULSE_LAG_S = 4.0
_LONGEST_STOP_S = 6.0
_CLEAR = 0.5
# As shares of the energy of a usual beat.
_QUIET, _FADED = 1e-4, 0.03
_EARLIEST_S = -0.03
"""A beat so little before the first sample is taken to be on it."""


def _sounding(heard: Heard, beats_s: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    """Of the path's beats, those that belong to one span of pulse."""
    beats_s = beats_s[slice(*np.searchsorted(beats_s, [start_s - _PULSE_LAG_S, end_s + 0.1]))]
    if np.sum(beats_s >= start_s) < _FEWEST_BEATS:
        return beats_s[:0]
    levels = attacks.loudness(heard.energy, beats_s, -0.02, 0.07)
    is_loud = levels > _QUIET * np.median(levels)
    is_struck = is_loud & (attacks.find_attacks(heard.energy, beats_s)[1] > _CLEAR)
    # The network takes a while to trust a pulse, so the attacks before that are taken back in.
    first = np.searchsorted(beats_s, start_s)
    while first and is_struck[first - 1]:
        first -= 1
    # It also counts on while the last note dies away.
    is_fading = (
        ~is_struck & (levels < _FADED * np.median(levels)) & (beats_s > end_s - _PULSE_LAG_S)
    )
    is_fading |= ~is_loud
    first += np.argmax(is_loud[first:])
    return beats_s[first : len(beats_s) - np.argmax(~is_fading[::-1])]


def _across_stops(spans: list[slice], path_s: np.ndarray) -> list[tuple[float, float]]:
    """The spans in seconds, joined where the band stops for a moment and comes back in time."""
    joined = [(spans[0].start * STEP_S, spans[0].stop * STEP_S)]
    for span in spans[1:]:
        stop_s, start_s = joined[-1][1], span.start * STEP_S
        gaps_s = np.diff(path_s[slice(*np.searchsorted(path_s, [stop_s - 3, start_s + 3]))])
        if start_s - stop_s < _LONGEST_STOP_S and gaps_s.max() < 1.15 * gaps_s.min():
            start_s = joined.pop()[0]
        joined.append((start_s, span.stop * STEP_S))
    return joined


def find_beats_s(heard: Heard, min_bpm: float, max_bpm: float) -> np.ndarray:
    """The time of every beat, without bars."""
    spans = pulse_spans(heard)
    if not spans:
        return np.zeros(0)
    path = best_path(heard, min_bpm, max_bpm)
    rows = at_one_level(path.rows, spans)
    if np.any(rows != path.rows):
        path = best_path(heard, min_bpm, max_bpm, rows)
    path_s, runs, last_s = path.beats_s(), [np.zeros((2, 0))], -np.inf
    for start_s, end_s in _across_stops(spans, path_s):
        beats_s = _sounding(heard, path_s, start_s, end_s)
        if len(beats_s := beats_s[beats_s > last_s]) >= _FEWEST_BEATS:
            runs.append(np.array(attacks.refine(heard.energy, beats_s)))
            last_s = beats_s[-1]
    beats_s, clarity = np.hstack(runs)
    beats_s = steadied(beats_s, clarity, _TOLERANCE)
    return beats_s[(beats_s > _EARLIEST_S) & (beats_s < heard.duration_s - 0.005)].clip(0)


def unbroken_runs(beats_s: np.ndarray) -> list[slice]:
    """Runs of beats, parted by pauses."""
    gaps_s = np.diff(beats_s)
    usual_s = median_filter(gaps_s, 5, mode="mirror")
    firsts = [0, *np.flatnonzero(gaps_s > np.maximum(_LONGEST_BEAT_S, 2.5 * usual_s)) + 1]
    return [slice(*ends) for ends in pairwise([*firsts, len(beats_s)])]


def _as_beats(beats_s: np.ndarray, confidences: np.ndarray, bars: Bars) -> list[Beat]:
    """Each has the tempo that leads from it to the next. A beat that stands alone has 0."""
    bpm = np.pad(60 / np.diff(beats_s), (0, 1), "edge") if len(beats_s) > 1 else np.zeros(1)
    columns = (column.tolist() for column in (beats_s, bpm, confidences, *bars))
    return [Beat(*fields) for fields in zip(*columns, strict=True)]


def decode(heard: Heard, settings: TrackerSettings) -> list[Beat]:
    all_s, beats = find_beats_s(heard, settings.min_bpm, settings.max_bpm), []
    for run in unbroken_runs(all_s):
        if len(beats_s := all_s[run]) > 1:
            bars = hear_bars(heard, beats_s, settings.beats_per_bar)
            beats += _as_beats(beats_s, confidence(heard, beats_s), bars)
    return beats


def complete(
    all_s: np.ndarray, places: np.ndarray, listen: Callable[[], Heard], beats_per_bar: int
) -> list[Beat]:
    """A user's own beats, with their tempi. The audio is heard only for bars that they lack."""
    beats = []
    for run in unbroken_runs(all_s):
        beats_s = all_s[run]
        if np.any(places[run] == 1):
            bars = marked_bars(places[run])
        elif len(beats_s) > 1:
            bars = hear_bars(listen(), beats_s, beats_per_bar)
        else:
            bars = marked_bars(np.ones(1, int))
        beats += _as_beats(beats_s, np.ones(len(beats_s)), bars)
    return beats
