"""Note onsets (section 2): peaks over an adaptive threshold, merged across the bands."""

import numpy as np
from scipy import ndimage

from rtcue.similar.auditory import FRAME_RATE_HZ, MIN_INTER_ONSET_S

CONTEXT_S = 1.0
THRESHOLD_DEVIATIONS = 1.5
FLOOR_SONES_PER_S = 10
"""This keeps the ripple of a held tone from counting as onsets."""


def find_onsets(changes: np.ndarray) -> np.ndarray:
    """The frames at which notes start, from `loudness_changes`."""
    rises = np.maximum(changes, 0)
    mean, square = (
        ndimage.uniform_filter1d(moment, round(CONTEXT_S * FRAME_RATE_HZ), axis=0)
        for moment in (rises, rises**2)
    )
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    threshold = mean + THRESHOLD_DEVIATIONS * deviation + FLOOR_SONES_PER_S
    is_peak = (rises > threshold) & (rises == ndimage.maximum_filter1d(rises, 3, axis=0))
    strength = (rises * is_peak).sum(axis=1)

    # Of peaks that are closer than the shortest inter-onset interval, only the strongest is kept.
    reach = int(MIN_INTER_ONSET_S * FRAME_RATE_HZ)
    is_taken, onsets = np.zeros(len(strength), bool), []
    for frame in np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)].tolist():
        if not is_taken[frame]:
            onsets.append(frame)
            is_taken[max(frame - reach, 0) : frame + reach + 1] = True
    return np.sort(np.array(onsets, int))
