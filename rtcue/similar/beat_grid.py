"""A passage's onset strength (its rises in loudness), timed in beats instead of seconds."""

import numpy as np
from scipy import ndimage

from rtcue.similar.auditory import FRAME_RATE_HZ
from rtcue.similar.passages import Passage

STEPS_PER_BEAT = 24
LEAST_BEATS = 5
ALIGNMENT_REACH_BEATS, ALIGNMENT_SPAN_BEATS = 0.12, 8
FALLBACK_PERIOD_S = 0.5
"""The grid's period for music in which the tracker finds no beat."""


def _aligned(beat_frames: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """Move each beat, which was only predicted, to where it and its neighbours meet onsets."""
    strength = np.square((rises / (rises.mean(axis=0) + 1e-6)).sum(axis=1))
    reach = int(ALIGNMENT_REACH_BEATS * np.median(np.diff(beat_frames)))
    shifts = np.arange(-reach, reach + 1)
    around = np.interp(beat_frames[:, None] + shifts, np.arange(len(rises)), strength)
    around /= around.mean(axis=1, keepdims=True) + 1e-3
    votes = ndimage.uniform_filter1d(around, ALIGNMENT_SPAN_BEATS, axis=0)
    return beat_frames + shifts[votes.argmax(axis=1)]


def beat_grid(passage: Passage) -> tuple[np.ndarray, np.ndarray]:
    """Squared rises by (step, wide band), and each beat's place in its bar, or 0."""
    rises = np.maximum(passage.changes, 0).astype(float)
    if len(passage.beat_frames) >= LEAST_BEATS:
        beat_frames, beat_in_bar = _aligned(passage.beat_frames, rises), passage.beat_in_bar
    else:
        beat_frames = np.arange(0, len(rises), FALLBACK_PERIOD_S * FRAME_RATE_HZ)
        beat_in_bar = np.zeros(len(beat_frames))
    edges_beats = (np.arange((len(beat_frames) - 1) * STEPS_PER_BEAT + 1) - 0.5) / STEPS_PER_BEAT
    edges = np.interp(edges_beats, np.arange(len(beat_frames)), beat_frames)
    # Differences of a running sum give each step's mean, so no stroke falls between two steps.
    totals = [np.interp(edges, np.arange(len(rises)), band) for band in np.cumsum(rises**2, 0).T]
    return (np.diff(totals) / np.maximum(np.diff(edges), 1e-3)).T, beat_in_bar.astype(int)
