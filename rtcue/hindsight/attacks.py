"""Beat times refined on the sound itself, which is far finer than the network's steps."""

import numpy as np
from scipy.linalg import solveh_banded

from rtcue.hindsight.hearing import SLICE_S

_REACH_S = 0.045
_BEFORE_SLICES, _AFTER_SLICES = 10, 4
# Against the loudest moment near by, so that a faint sound out of silence does not win.
_FLOOR = 0.06
_DOUBT_S = 0.02
"""The spread of a beat's first estimate about its attack."""
_UNCLEAR_RISE, _CLEAR_RISE = 1.2, 6.0
# How hard a beat is drawn to its first estimate and to a clear attack, against an even tempo.
_PATH_WEIGHT, _ATTACK_WEIGHT = 0.2, 3.0


def _around(energy: np.ndarray, times_s: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """(time, lag): the energy so many slices after each time, and 0 outside the recording."""
    slices = np.rint(times_s / SLICE_S).astype(int)[:, None] + lags
    return energy.take(slices, mode="clip") * ((slices >= 0) & (slices < len(energy)))


def find_attacks(energy: np.ndarray, beats_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start of the sharpest rise near each beat, and its clarity from 0 to 1."""
    lags = np.arange(-round(_REACH_S / SLICE_S), round(_REACH_S / SLICE_S) + 1)
    wider = np.arange(lags[0] - _BEFORE_SLICES - 1, lags[-1] + _AFTER_SLICES)
    near = _around(energy, beats_s, wider)
    sums, places = near.cumsum(axis=1, dtype=float), _BEFORE_SLICES + np.arange(len(lags))
    before = (sums[:, places] - sums[:, places - _BEFORE_SLICES]) / _BEFORE_SLICES
    after = (sums[:, places + _AFTER_SLICES] - sums[:, places]) / _AFTER_SLICES
    rises = after / (before + _FLOOR * after.max(axis=1, keepdims=True) + 1e-30)
    best = np.argmax(np.log(rises + 1e-3) - 0.5 * (lags * SLICE_S / _DOUBT_S) ** 2, axis=1)
    beats = np.arange(len(beats_s))
    rise, level = rises[beats, best], after[beats, best]
    # A click shorter than the window rises as sharply from any slice that it follows.
    window = near[beats[:, None], places[best, None] + 1 + np.arange(_AFTER_SLICES)]
    starts = np.rint(beats_s / SLICE_S) + lags[best] + np.argmax(window > 0.2 * level[:, None], 1)
    clarity = np.interp(np.log(rise + 1e-3), np.log([_UNCLEAR_RISE, _CLEAR_RISE]), [0, 1])
    return (starts + 0.3) * SLICE_S, clarity


def _smoothed(times_s: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whittaker's smoother: close to the weighted times, with few changes of tempo."""
    bends = np.ones(len(times_s) - 2)
    bands = np.zeros((3, len(times_s)))
    bands[0] = weights + np.convolve(bends, [1, 4, 1])
    bands[1, :-1], bands[2, :-2] = np.convolve(bends, [-2, -2]), bends
    return solveh_banded(bands, weights * times_s, lower=True)


def refine(energy: np.ndarray, beats_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Three or more beats in a row, drawn to their attacks, and the clarity of each attack."""
    refined_s = _smoothed(beats_s, np.ones(len(beats_s)))
    for _ in range(2):
        attacks_s, clarity = find_attacks(energy, refined_s)
        pulls = _ATTACK_WEIGHT * clarity**2
        weights = pulls + _PATH_WEIGHT
        refined_s = _smoothed((pulls * attacks_s + _PATH_WEIGHT * beats_s) / weights, weights)
    return refined_s, clarity


def loudness(energy: np.ndarray, beats_s: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    """The mean energy over a window, which is placed from each beat."""
    return _around(energy, beats_s, np.arange(int(start_s / SLICE_S), int(end_s / SLICE_S))).mean(1)
