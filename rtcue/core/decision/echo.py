"""Noticing that the only beat in the room is our own, played back by a follower.

Each attack then comes the same time after our beat however we move it, so following would slow the
tempo without end. A band that slows evenly is also late by the same time on each beat. The two are
told apart by experiment: when the count stops giving way, and then takes up a tempo of its own, a
band drifts away from it and an echo does not.
"""

import numpy as np

from rtcue.core.kernel import Record, inner_kernel, layout

CLEAR, SUSPECTED, HEARD = range(3)

PROBE = 0.002
"""An echo is played this much faster than the usual tempo, so that even a machine would drift."""

# Delays are alike if they differ by less than this, which allows for a follower's jitter.
_LIKE_S = 0.0065
_LEAST_DELAY_S = 0.0015
# A test needs a run of like delays that has dragged the tempo. Where the room has gone quieter,
# less of each will do.
_QUIET_RUN_BEATS = 4
_QUIET_DRAG = 0.001
_LOUD_RUN_BEATS = 8
_LOUD_DRAG = 0.015
_LOUD_DELAY_S = 0.008
# An echo begins all at once, from the usual tempo. A band that slows has left that tempo already.
_USUAL_TEMPO = 0.006
_TEST_BEATS = 2
_REST_BEATS = 8
# In a room that is as loud as ever, the band may be playing on under the follower. The belief is
# asked, once it has had this long to recover from being dragged.
_RECOVERY_BEATS = 12
_QUIETER = 0.55
_POWER_RATE = 0.1

_RUN = layout(
    beats=np.int64,  # How many beats in a row have had like delays.
    delay_s=np.float64,  # Their mean delay.
    power=np.float64,  # Their mean power.
    first_period_s=np.float64,  # The period and the usual power when the run began.
    first_power=np.float64,
    has_missed=np.bool_,  # In a test, whether the last delay was unlike the others.
    is_from_usual=np.bool_,  # Whether the run began at the usual tempo.
)
ECHO = layout(
    state=np.int64,
    state_beats=np.int64,
    runs=(_RUN, 2),  # A follower plays either the beats themselves, or the clock's ticks.
    suspect=np.int64,  # The run that raised the suspicion.
    is_quiet=np.bool_,
    usual_power=np.float64,
    energy=np.float64,  # This and `steps` are summed since the last beat.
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
    for run in echo.runs:
        run.beats = 0


@inner_kernel
def _is_quiet(run: Record) -> bool:
    return run.power < _QUIETER * run.first_power


@inner_kernel
def _is_suspect(run: Record, period_s: float) -> bool:
    drag = (period_s / run.first_period_s - 1) * np.sign(run.delay_s)
    if _is_quiet(run):
        return run.beats >= _QUIET_RUN_BEATS and drag > _QUIET_DRAG
    is_plain = run.is_from_usual and abs(run.delay_s) > _LOUD_DELAY_S
    return is_plain and run.beats >= _LOUD_RUN_BEATS and drag > _LOUD_DRAG


@inner_kernel
def _test(echo: Record, delays_s: tuple[float, float], power: float, belief_agrees: bool) -> None:
    run = echo.runs[echo.suspect]
    run.power += _POWER_RATE * (power - run.power)
    echo.is_quiet = _is_quiet(run)
    # While the tempo is dragged steadily, both runs may be steady. Either may pass the test.
    is_passing = False
    for which in range(len(delays_s)):
        run = echo.runs[which]
        is_forgiven = echo.state == HEARD and echo.state_beats > _TEST_BEATS and not run.has_missed
        run.has_missed = abs(delays_s[which] - run.delay_s) > _LIKE_S
        if run.has_missed and not is_forgiven:
            run.beats = 0
        is_passing |= run.beats >= _QUIET_RUN_BEATS
    may_be_band = not (echo.is_quiet or belief_agrees) and echo.state_beats > _RECOVERY_BEATS
    if may_be_band or not is_passing:
        clear_echo(echo)
    elif echo.state == SUSPECTED and echo.state_beats >= _TEST_BEATS:
        echo.state, echo.state_beats = HEARD, 0


@inner_kernel
def hear_delays(
    echo: Record,
    delays_s: tuple[float, float],
    period_s: float,
    usual_period_s: float,
    belief_agrees: bool,
) -> None:
    """Take how long after a beat, and after its tick, the attack came. Both are 1 if none did."""
    power = echo.energy / max(echo.steps, 1)
    echo.energy, echo.steps = 0.0, 0
    echo.state_beats += 1
    if echo.state != CLEAR:
        _test(echo, delays_s, power, belief_agrees)
        return
    for which in range(len(delays_s)):
        run, delay_s = echo.runs[which], delays_s[which]
        if abs(delay_s - run.delay_s) > _LIKE_S or not _LEAST_DELAY_S < abs(run.delay_s) < 1:
            run.beats = 0
        if not run.beats:
            run.first_period_s, run.first_power = period_s, echo.usual_power
            run.is_from_usual = abs(period_s / usual_period_s - 1) < _USUAL_TEMPO
        run.beats += 1
        rate = 1 / min(run.beats, _LOUD_RUN_BEATS)
        run.delay_s = (1 - rate) * run.delay_s + rate * delay_s
        run.power += rate * (power - run.power)
        if echo.state_beats > 0 and _is_suspect(run, period_s):
            echo.state, echo.state_beats, echo.suspect = SUSPECTED, 0, which
    echo.usual_power += _POWER_RATE * (power - echo.usual_power)
