"""Where a recording has a pulse, and the one metrical level at which each song is counted."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_closing, uniform_filter1d

from rtcue.core.model.filter import ROW_LOG_RATIO, TEMPI
from rtcue.core.units import STEP_S
from rtcue.hindsight.hearing import STEP_SLICES, Heard
from rtcue.hindsight.viterbi import likeliest_states

_PULSE_LOGIT, _SUREST = 0.5, 3.0
_SWITCH_S = 1.2
"""Starting or stopping costs as much as this long a spell of the surest evidence."""
_SILENT = 1e-12
_SLOWEST_BEAT_STEPS = round(1.6 / STEP_S)
_OCTAVE_ROWS = round(np.log(2) / ROW_LOG_RATIO)
_FASTER_BIAS = 2.0
"""Half-time sections are commoner than double-time ones, so the faster level counts for more."""
_LONGEST_BREAK_S = 40.0
_LONGEST_SONG_S = 600.0
_BLOCK_STEPS = 43


def pulse_spans(heard: Heard) -> list[slice]:
    """The runs of steps that hold music with a beat."""
    odds = np.clip(heard.pulse_logits - _PULSE_LOGIT, -_SUREST, _SUREST)
    # A click track is silent between its clicks, so only a silence longer than any beat counts.
    energy = grey_closing(heard.energy.reshape(-1, STEP_SLICES).max(axis=1), _SLOWEST_BEAT_STEPS)
    odds[energy < _SILENT] = -_SUREST
    # Starting at either end of the file costs nothing, so a span must also be worth something.
    switch = _SUREST * _SWITCH_S / STEP_S
    has_pulse = likeliest_states(np.outer(odds, [0, 1]), -switch * (1 - np.eye(2)))
    edges = np.flatnonzero(np.diff(has_pulse, prepend=0, append=0)).reshape(-1, 2)
    return [slice(first, end) for first, end in edges if odds[first:end].sum() > switch / 2]


def _songs(rows: np.ndarray, spans: list[slice]) -> list[np.ndarray]:
    """The steps of each song. A span that resumes a tempo, in any octave, continues its song."""
    songs: list[list[np.ndarray]] = []
    for before, span in zip([None, *spans], spans, strict=False):
        resumes = False
        if before and (span.start - before.stop) * STEP_S < _LONGEST_BREAK_S:
            change = np.median(rows[span][:400]) - np.median(rows[before][-400:])
            resumes = (change + 1) % _OCTAVE_ROWS <= 2
        if not resumes:
            songs.append([])
        songs[-1].append(np.arange(span.start, span.stop))
    return [np.concatenate(song) for song in songs]


def at_one_level(rows: np.ndarray, spans: list[slice]) -> np.ndarray:
    """A path's tempo rows, each moved to the octave in which its song spends most time."""
    moved = rows.copy()
    for steps in _songs(rows, spans):
        blocks = np.arange(len(steps)) // _BLOCK_STEPS
        times = np.zeros((blocks[-1] + 1, TEMPI + 2 * _OCTAVE_ROWS))
        np.add.at(times, (blocks, rows[steps] + _OCTAVE_ROWS), 1)
        reach = round(_LONGEST_SONG_S / STEP_S / _BLOCK_STEPS)
        times = gaussian_filter1d(uniform_filter1d(times, 2 * reach, 0, mode="constant"), 1.5)
        octaves = np.arange(3)
        votes = times[blocks[:, None], rows[steps, None] + octaves * _OCTAVE_ROWS]
        moved[steps] += (np.argmax(votes * _FASTER_BIAS**octaves, axis=1) - 1) * _OCTAVE_ROWS
    return moved
