"""Passages played to a click, found in a list of beats and given one exact tempo each.

A few even beats seed a grid, which then grows both ways for as long as beats keep landing on it.
Beats are matched by phase and not by count, so a grid carries on through a break, a stretch on the
off-beat or a few stray beats, provided that the music comes back to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

_SEED_BEATS = 12
_LEAST_BEATS = 32
_PATIENCE = 12.0
"""A grid stops growing once this many sure beats more have missed it than have hit it."""
_LOOSE_END = 5.0
"""A grid runs on to the end of its song, if no more than so many sure beats there miss it."""
_OFF_BEAT_COST = 0.15
_LONGEST_GAP_S = 45.0
_GAP_BEATS = 2.5


class Tolerance(NamedTuple):
    beat_s: float
    """How far one beat may lie from the grid."""
    drift_s: float
    """How far the beats may wander from it together, as a root mean square."""
    forgives: bool = True
    """Whether beats that miss the grid, or skip its lines, may be taken for mistakes."""


class _Grid(NamedTuple):
    origin_s: float
    period_s: float

    def lines(self, times_s: np.ndarray) -> np.ndarray:
        return np.rint((times_s - self.origin_s) / self.period_s)

    def errors_s(self, times_s: np.ndarray) -> np.ndarray:
        return times_s - self.origin_s - self.period_s * self.lines(times_s)


def _fit(lines: np.ndarray, times_s: np.ndarray, weights: np.ndarray) -> _Grid:
    line, time_s = np.average(lines, weights=weights), np.average(times_s, weights=weights)
    levers = weights * (lines - line)
    period_s = levers @ (times_s - time_s) / (levers @ (lines - line))
    return _Grid(time_s - line * period_s, period_s)


def _seeds(times_s: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    """Where even runs of beats start: first those at the commonest tempo, and the most even."""
    runs_s = sliding_window_view(times_s, _SEED_BEATS)[:: _SEED_BEATS // 3]
    counts = np.arange(_SEED_BEATS) - (_SEED_BEATS - 1) / 2
    periods_s = runs_s @ counts / (counts @ counts)
    spreads_s = np.std(runs_s - np.outer(periods_s, counts), axis=1)
    _, tempo, runs = np.unique(np.rint(8 * np.log2(periods_s)), False, True, True)
    order = np.lexsort((spreads_s, -runs[tempo]))
    return order[spreads_s[order] < tolerance.beat_s / 2] * (_SEED_BEATS // 3)


def _reach(grid: _Grid, times_s: np.ndarray, weights: np.ndarray, tolerance: Tolerance) -> int:
    """How many of these beats, which lead away from one on the grid, the grid should take."""
    errors_s = np.abs(grid.errors_s(times_s))
    is_off_beat = errors_s > grid.period_s / 2 - 2 * tolerance.beat_s
    misses = np.where(is_off_beat, _OFF_BEAT_COST, 1)
    gains = weights * np.where(errors_s < tolerance.beat_s, 1, -misses)
    stops = np.abs(np.diff(times_s, prepend=times_s[0])) > _LONGEST_GAP_S
    if not tolerance.forgives:
        skips = np.abs(np.diff(grid.lines(times_s))) != 1
        stops |= (errors_s > tolerance.beat_s) | np.append(False, skips)
    totals = np.cumsum(gains)
    stops |= np.maximum.accumulate(totals) - totals > _PATIENCE
    return int(np.argmax(np.append(0, totals[: np.argmax(np.append(stops, True))])))


def _grow(
    times_s: np.ndarray, weights: np.ndarray, seed: int, tolerance: Tolerance
) -> tuple[_Grid, int, int, np.ndarray]:
    """The grid, the range of beats that it spans, and those of them that are on it."""
    first, end = seed, seed + _SEED_BEATS
    hits = np.arange(first, end)
    grid = _fit(hits, times_s[hits], weights[hits])
    # The tempo is known only well enough to look about as far ahead as the grid is long.
    for sight in _SEED_BEATS * 2 ** np.arange(16):
        middle, before = seed + _SEED_BEATS // 2, (first, end)
        back, on = slice(max(first - sight, 0), middle), slice(middle, end + sight)
        first = middle - _reach(grid, times_s[back][::-1], weights[back][::-1], tolerance)
        end = middle + _reach(grid, times_s[on], weights[on], tolerance)
        hits = first + np.flatnonzero(np.abs(grid.errors_s(times_s[first:end])) < tolerance.beat_s)
        if len(hits) < _SEED_BEATS // 2 or (before == (first, end) and sight > 150):
            break
        grid = _fit(grid.lines(times_s[hits]), times_s[hits], weights[hits])
    return grid, first, end, hits


def _loose_end(grid: _Grid, times_s: np.ndarray, weights: np.ndarray) -> int:
    """How many beats follow the first before the song ends; 0 if the grid should not take them."""
    is_gap = np.abs(np.diff(times_s)) > _GAP_BEATS * grid.period_s
    count = int(np.argmax(np.append(is_gap, True)))
    return count * bool(weights[1 : count + 1].sum() <= _LOOSE_END)


def steadied(times_s: np.ndarray, sureness: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    """The beats, with each steady passage replaced by every line of its grid.

    `sureness`, from 0 to 1, says how hard each beat is to overrule.
    """
    if len(times_s) < _SEED_BEATS:
        return times_s
    weights = np.maximum(sureness, 0.1)
    is_taken, is_tried, grids_s = *np.zeros((2, len(times_s)), bool), []
    for seed in _seeds(times_s, tolerance):
        if is_tried[seed : seed + _SEED_BEATS].any():
            continue
        low = np.flatnonzero(np.append(True, is_taken[:seed]))[-1]
        high = seed + np.argmax(np.append(is_taken[seed:], True))
        free_s, free = times_s[low:high], weights[low:high]
        grid, first, end, hits = _grow(free_s, free, seed - low, tolerance)
        is_tried[low + first + _SEED_BEATS : max(low + end - _SEED_BEATS, 0)] = True
        if len(hits) < min(_LEAST_BEATS, 0.8 * len(times_s)):
            continue
        drifts_s = median_filter(grid.errors_s(free_s[hits]), 9, mode="mirror")
        # Nobody keeps near one grid for minutes unaided, so a long passage may wander more.
        allowed_s = tolerance.drift_s * np.sqrt(max(len(hits) / _LEAST_BEATS / 2, 1))
        if np.average(drifts_s**2, weights=free[hits]) > allowed_s**2:
            continue
        if tolerance.forgives:
            usual = free[hits].mean()
            head = _loose_end(grid, free_s[first::-1], free[first::-1] / usual)
            tail = _loose_end(grid, free_s[end - 1 :], free[end - 1 :] / usual)
            # What lies between two grids is a change of tempo, and belongs to neither.
            first -= head * (low == 0 or first > head)
            end += tail * (high == len(times_s) or low + end + tail < high)
        is_taken[low + first : low + end] = is_tried[low + first : low + end] = True
        first_line, last_line = grid.lines(free_s[[first, end - 1]])
        grids_s.append(grid.origin_s + grid.period_s * np.arange(first_line, last_line + 1))
    return np.sort(np.concatenate([times_s[~is_taken], *grids_s]))
