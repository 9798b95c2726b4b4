"""Noticing that the only beat in the room is our own, played back by a follower.

Each attack then comes the same time after our beat however we move it, so following would slow the
tempo without end. A band that slows evenly is also late by the same time on each beat. The two are
told apart by experiment: when the count stops giving way, the band gets later and the echo does
not.
"""

import numpy as np

from rtcue.core.kernel import Record, inner_kernel, layout

CLEAR, SUSPECTED, HEARD = range(3)

# Delays are alike if they differ by less than this, which allows for a follower's jitter.
_LIKE_S = 0.0065
_LEAST_DELAY_S = 0.0015
# A test needs a run of like delays that has dragged the tempo. Where the room has gone quieter,
# less of each will do.
_QUIET_RUN_BEATS = 4
_QUIET_DRAG = 0.002
_LOUD_RUN_BEATS = 8
_LOUD_DRAG = 0.015
_LOUD_DELAY_S = 0.008
# An echo begins all at once, from the usual tempo. A band that slows has left that tempo already.
_USUAL_TEMPO = 0.006
_TEST_BEATS = 2
_REST_BEATS = 8
# The band may still be playing in a room that is as loud as ever, so it is listened for again.
_LOUD_HOLD_BEATS = 12
_QUIETER = 0.55
_POWER_RATE = 0.1

ECHO = layout(
    state=np.int64,
    state_beats=np.int64,
    run_beats=np.int64,  # How many beats in a row have had like delays.
    delay_s=np.float64,  # Their mean delay.
    run_power=np.float64,  # Their mean power.
    first_period_s=np.float64,  # The period and the usual power when that run began.
    first_power=np.float64,
    is_from_usual=np.bool_,  # Whether the run began at the usual tempo.
    has_missed=np.bool_,
    is_quiet=np.bool_,
    usual_power=np.float64,
    energy=np.float64,  # Since the last beat.
    steps=np.int64,
)


@inner_kernel
def hear_power(echo: Record, power: float) -> None:
    echo.energy += power
    echo.steps += 1


@inner_kernel
def clear_echo(echo: Record) -> None:
    if echo.state != CLEAR:
        echo.state, echo.state_beats = CLEAR, -_REST_BEATS
    echo.run_beats = 0


@inner_kernel
def hear_delay(
    echo: Record, has_attack: bool, delay_s: float, period_s: float, usual_period_s: float
) -> None:
    """Take how late the attack came on a beat that was given with this period."""
    power = echo.energy / max(echo.steps, 1)
    echo.energy, echo.steps = 0.0, 0
    echo.state_beats += 1
    is_like = has_attack and abs(delay_s - echo.delay_s) < _LIKE_S
    is_forgiven = echo.state == HEARD and echo.state_beats > _TEST_BEATS and not echo.has_missed
    echo.has_missed = not is_like
    if is_like and echo.run_beats and abs(echo.delay_s) > _LEAST_DELAY_S:
        echo.run_beats += 1
        echo.delay_s += (delay_s - echo.delay_s) / min(echo.run_beats, 8)
    elif not is_forgiven:
        clear_echo(echo)
        echo.run_beats, echo.delay_s = int(has_attack), delay_s
        echo.first_period_s, echo.first_power = period_s, echo.usual_power
        echo.is_from_usual = abs(period_s / usual_period_s - 1) < _USUAL_TEMPO
    echo.run_power += (power - echo.run_power) / min(max(echo.run_beats, 1), 8)
    echo.is_quiet = echo.run_power < _QUIETER * echo.first_power
    echo.usual_power += _POWER_RATE * (power - echo.usual_power)

    state, drag = echo.state, (period_s / echo.first_period_s - 1) * np.sign(echo.delay_s)
    if state == CLEAR and echo.state_beats > 0:
        is_quiet_run = echo.is_quiet and echo.run_beats >= _QUIET_RUN_BEATS and drag > _QUIET_DRAG
        is_loud_run = (
            echo.run_beats >= _LOUD_RUN_BEATS
            and drag > _LOUD_DRAG
            and abs(echo.delay_s) > _LOUD_DELAY_S
            and echo.is_from_usual
        )
        if is_quiet_run or is_loud_run:
            echo.state, echo.state_beats = SUSPECTED, 0
    elif state == SUSPECTED and echo.state_beats >= _TEST_BEATS:
        echo.state, echo.state_beats = HEARD, 0
    elif state == HEARD and not echo.is_quiet and echo.state_beats >= _LOUD_HOLD_BEATS:
        echo.state, echo.state_beats, echo.run_beats = CLEAR, 0, 0
