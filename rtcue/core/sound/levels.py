"""Low, middle and high level, each from 0 to 1 whatever the input's gain."""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.sound.resonators import CENTRES_HZ, FRAME_S

_EDGES = np.searchsorted(CENTRES_HZ, (0, 200, 2500, np.inf))
LEVEL_COUNT = len(_EDGES) - 1

_RELEASE = f32(np.exp(-FRAME_S / 0.06))
_GAIN_RECOVERY = f32(np.exp(-FRAME_S / 5.0))
# The gain stops here, so that a quiet room stays dark, and so does a range that the music lacks.
_QUIETEST_PEAK = f32(1e-5)
_WEAKEST_SHARE = f32(1e-3)

LEVELS = layout(power=(f32, LEVEL_COUNT), peak=(f32, LEVEL_COUNT), values=(f32, LEVEL_COUNT))


@inner_kernel
def hear_levels(levels: Record, power: Floats) -> None:
    """A level is an amplitude, which rises at once and falls smoothly, over its recent peak."""
    loudest = _QUIETEST_PEAK
    for i in range(LEVEL_COUNT):
        total = f32(1e-20)
        for b in range(_EDGES[i], _EDGES[i + 1]):
            total += power[b]
        levels.power[i] = max(total, levels.power[i] * _RELEASE)
        levels.peak[i] = max(total, levels.peak[i] * _GAIN_RECOVERY)
        loudest = max(loudest, levels.peak[i])
    least_peak = max(loudest * _WEAKEST_SHARE, _QUIETEST_PEAK)
    for i in range(LEVEL_COUNT):
        levels.values[i] = np.sqrt(levels.power[i] / max(levels.peak[i], least_peak))
