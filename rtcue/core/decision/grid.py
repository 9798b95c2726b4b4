"""The beat grid that the tracker gives out, and how it follows the filter's estimate.

The two need not be at the same level: once an octave is settled or chosen, an estimate at twice,
half or three halves of the tempo only steers the grid's timing.
"""

import numpy as np

from rtcue.core.decision.timing import nearest
from rtcue.core.kernel import Record, inner_kernel, layout

# Our period over the estimate's, and the part of the estimate's period on which both grids lie.
_LEVELS = np.array(
    [
        (1, 1),
        (2, 1),
        (1 / 2, 1 / 2),
        (4, 1),
        (1 / 4, 1 / 4),
        (3, 1),
        (1 / 3, 1 / 3),
        (3 / 2, 1 / 2),
        (2 / 3, 1 / 3),
    ]
)
_OCTAVES = 5
_SAME_LEVEL = 0.03
_JUMP_TEMPO = 0.08
_JUMP_BEATS = 0.2
_LEAST_GAP_BEATS = 0.55

GRID = layout(
    next_s=np.float64,  # The first beat that is not yet decided.
    next_index=np.int64,
    period_s=np.float64,
    last_s=np.float64,
    level=np.float64,
    jumped_s=np.float64,
    shortest_period_s=np.float64,
    longest_period_s=np.float64,
    octave_chosen=np.bool_,
    phase_chosen=np.bool_,
)


def prepare_grid(grid: Record) -> None:
    grid["period_s"], grid["level"], grid["last_s"] = 0.5, 1, -np.inf


@inner_kernel
def beats_at(grid: Record, time_s: float) -> float:
    return grid.next_index - (grid.next_s - time_s) / grid.period_s


@inner_kernel
def _level(grid: Record, period_s: float, settled: bool) -> int:
    best, least_off = 0, np.inf
    if settled or grid.octave_chosen:
        for i in range(len(_LEVELS)):
            off = abs(np.log(grid.period_s / (period_s * _LEVELS[i, 0])))
            if off < _SAME_LEVEL:
                return i
            if grid.octave_chosen and i < _OCTAVES and off < least_off:
                best, least_off = i, off
    return best


@inner_kernel
def translate(grid: Record, beat_s: float, period_s: float, settled: bool) -> tuple[float, float]:
    """The estimate's beat nearest to our next one, and its period, at our level."""
    grid.level, part = _LEVELS[_level(grid, period_s, settled)]
    if grid.phase_chosen:
        part = min(part, grid.level / 2)
    return nearest(beat_s, part * period_s, grid.next_s), grid.level * period_s


@inner_kernel
def is_jump(grid: Record, beat_s: float, period_s: float) -> bool:
    off_beats = abs(beat_s - grid.next_s) / period_s
    return off_beats > _JUMP_BEATS or abs(period_s / grid.period_s - 1) > _JUMP_TEMPO


@inner_kernel
def move(grid: Record, beat_s: float, period_s: float, earliest_s: float) -> None:
    """Go on from the first beat of a new grid that is neither too late to give nor a double."""
    earliest_s = max(earliest_s, grid.last_s + _LEAST_GAP_BEATS * period_s)
    next_s = beat_s + np.ceil((earliest_s - beat_s) / period_s) * period_s
    grid.next_index += int(np.rint((next_s - grid.next_s) / period_s))
    grid.next_s, grid.period_s = next_s, period_s
