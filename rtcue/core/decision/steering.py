"""What the musician's controls do to the engine. The musician always overrules the tracker."""

import numpy as np

from rtcue.config.tracker import TEMPO_LIMITS_BPM
from rtcue.core.decision.grid import beats_at, move
from rtcue.core.decision.lock import COAST_S, LISTENING, LOCKED, coast
from rtcue.core.decision.timing import nearest, scale_lines
from rtcue.core.kernel import Record, inner_kernel
from rtcue.core.model.bar import forget_bar, pin_bar, place_in_bar
from rtcue.core.model.estimate import suggest

COUNT_IN, TAP, RESYNC, SCALE, SET_TEMPO, NUDGE = range(6)

_SHORTEST_PERIOD_S, _LONGEST_PERIOD_S = 60 / TEMPO_LIMITS_BPM[1], 60 / TEMPO_LIMITS_BPM[0]
_SURE = 30.0


@inner_kernel
def _move_grid(d: Record, beat_s: float, period_s: float, now_s: float) -> None:
    move(d.grid, beat_s, period_s, now_s + d.lead_s - d.nudge_s)
    # The beat that the musician has just marked is not to be given late.
    d.grid.last_s = max(d.grid.last_s, d.grid.next_s - period_s)
    d.mean_period_s, d.echo.heard = period_s, False


@inner_kernel
def _impose(d: Record, belief: Record, beat_s: float, period_s: float, now_s: float) -> None:
    _move_grid(d, beat_s, period_s, now_s)
    suggest(belief, period_s, beats_at(d.grid, now_s), _SURE)


@inner_kernel
def _index_at(d: Record, time_s: float) -> int:
    return int(np.rint(beats_at(d.grid, time_s)))


@inner_kernel
def take_count(d: Record, belief: Record, last_s: float, period_s: float, now_s: float) -> None:
    """Four counts have ended at `last_s`, so the next beat is beat one."""
    _impose(d, belief, last_s, period_s, now_s)
    pin_bar(d.bar, _index_at(d, last_s) + 1, 4)
    if d.lock.state != LOCKED:
        coast(d.lock, 4 * period_s)
        d.confidence.value, d.presence = 0.9, 1.0


@inner_kernel
def _scale(d: Record, belief: Record, factor: float, now_s: float) -> None:
    """Change the period, keeping the downbeats that both levels have."""
    grid = d.grid
    period_s = grid.period_s * factor
    if not _SHORTEST_PERIOD_S / 2 <= period_s <= _LONGEST_PERIOD_S * 2:
        return
    place, length = place_in_bar(d.bar, grid.next_index)
    downbeat_s = grid.next_s - (place - 1) * grid.period_s
    _move_grid(d, downbeat_s, period_s, now_s)
    scale_lines(d.timing, downbeat_s - 4 * period_s, factor)
    grid.octave_chosen = True
    if place:
        pin_bar(d.bar, _index_at(d, downbeat_s), length)
    else:
        forget_bar(d.bar)


@inner_kernel
def steer(
    d: Record, belief: Record, control: int, at_s: float, amount: float, now_s: float
) -> None:
    """`amount` is a period in seconds, a factor on the period for SCALE, or the new NUDGE."""
    grid, locked = d.grid, d.lock.state == LOCKED
    at_s -= d.nudge_s
    if control == SCALE and d.lock.state != LISTENING:
        _scale(d, belief, amount, now_s)
    elif control == RESYNC and d.lock.state != LISTENING:
        # A press near one of our beats means that beat. Any other press says where the beat is.
        if abs(nearest(grid.next_s, grid.period_s, at_s) - at_s) > grid.period_s / 4:
            _impose(d, belief, at_s, grid.period_s, now_s)
            grid.phase_chosen = locked
        pin_bar(d.bar, _index_at(d, at_s), d.bar.length or 4)
    elif control == NUDGE:
        grid.last_s -= amount - d.nudge_s
        d.nudge_s, d.echo.heard = amount, False
    elif control == SET_TEMPO:
        _impose(d, belief, grid.next_s, amount, now_s)
        grid.octave_chosen = True
    elif control in (COUNT_IN, TAP):
        if control == COUNT_IN:
            take_count(d, belief, at_s, amount, now_s)
        else:
            _impose(d, belief, at_s, amount, now_s)
        grid.octave_chosen, grid.phase_chosen = True, locked
        if not locked:
            coast(d.lock, COAST_S)
