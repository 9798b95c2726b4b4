"""Noticing that the only beat in the room is our own, played back by a follower.

Each attack then comes the same time after our beat however we move it, and following would slow
the tempo without end. A band that slows evenly is also late by the same time on each beat. So,
unless the room has gone quieter or the tempo is running away, it is only held while the filter
agrees.
"""

import numpy as np

from rtcue.core.kernel import Record, inner_kernel, layout

_PROOF_BEATS = 3
_RUNAWAY_BEATS = 5
_LEAST_DELAY_S = 0.0012
_REST_BEATS = 6
_SURE_BEATS = 12  # Time for a filter that was dragged away to come back.
_USUAL_RATE = 0.15
_QUIETER = 0.65
_REACH_S = 0.03

ECHO = layout(
    heard=np.bool_,
    period_s=np.float64,  # The one to keep while it is heard.
    delay_s=np.float64,
    run=np.int64,  # Beats in a row with that delay.
    sure=np.int64,  # Beats for which the filter still has no say.
    rest=np.int64,  # Beats for which the tempo is not held again.
    usual_period_s=np.float64,
    first_period_s=np.float64,  # The usual one, when the run began.
    usual_power=np.float64,
    last_power=np.float64,  # One quiet beat may only be a snare after a kick.
    energy=np.float64,  # Since the last attack.
    steps=np.int64,
)


@inner_kernel
def _doubt(echo: Record) -> None:
    if echo.heard:
        echo.heard, echo.rest = False, _REST_BEATS


@inner_kernel
def hear_power(echo: Record, power: float) -> None:
    echo.energy += power
    echo.steps += 1


@inner_kernel
def hear_filter(echo: Record, late_s: float) -> None:
    """Take how long after our next beat the filter expects one."""
    if not echo.sure and abs(late_s - echo.delay_s) > _REACH_S:
        _doubt(echo)


@inner_kernel
def _extend_run(echo: Record, period_s: float, is_quieter: bool) -> None:
    echo.run += 1
    if echo.run < _PROOF_BEATS or echo.sure:
        return
    is_new = echo.run <= _RUNAWAY_BEATS
    drag = (period_s - echo.first_period_s) / (echo.delay_s * echo.run)
    is_runaway = echo.run >= _RUNAWAY_BEATS and abs(echo.delay_s) > _REACH_S / 2 and drag > 0.2
    if is_quieter or is_runaway:
        echo.heard, echo.sure = True, _SURE_BEATS
        echo.period_s = echo.first_period_s if is_new or is_runaway else echo.usual_period_s
    elif echo.heard:
        echo.period_s = echo.first_period_s if is_new else echo.period_s
    elif not echo.rest:
        # Only held at first: that shows up a slowing band before it has cost a beat.
        echo.heard, echo.period_s = True, period_s


@inner_kernel
def hear_delay(echo: Record, delay_s: float, period_s: float) -> None:
    """Take how late an attack came for a beat that was decided with this period."""
    power = echo.energy / max(echo.steps, 1)
    echo.energy, echo.steps = 0.0, 0
    echo.rest, echo.sure = max(echo.rest - 1, 0), max(echo.sure - 1, 0)
    is_same = abs(delay_s - echo.delay_s) < 0.0009 + 0.01 * abs(echo.delay_s)
    if is_same and abs(echo.delay_s) > _LEAST_DELAY_S:
        _extend_run(echo, period_s, max(power, echo.last_power) < _QUIETER * echo.usual_power)
    else:
        _doubt(echo)
        echo.run, echo.sure, echo.delay_s = 1, 0, delay_s
        echo.first_period_s = echo.usual_period_s or period_s
    echo.last_power = power
    echo.usual_power += _USUAL_RATE * (power - echo.usual_power)
    rate = _USUAL_RATE if abs(echo.usual_period_s / period_s - 1) < 0.08 else 1.0
    echo.usual_period_s += rate * (period_s - echo.usual_period_s)
