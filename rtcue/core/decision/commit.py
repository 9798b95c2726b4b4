"""From the filter's belief to beats: follow it or hold on, and commit to each beat in time."""

import numpy as np

from rtcue.core.decision.attack import ENVELOPE, WAIT_S, find_attack
from rtcue.core.decision.echo import ECHO, hear_delay, hear_filter
from rtcue.core.decision.grid import GRID, beats_at, is_jump, move, translate
from rtcue.core.decision.lock import COASTING, LISTENING, LOCK, LOCKED, update_lock
from rtcue.core.decision.timing import TIMING, add_attack, miss_attack, refine, timing_error_s
from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.model.bar import BAR, forget_bar, place_in_bar
from rtcue.core.model.confidence import CONFIDENCE, PREDICTORS, judge_beat
from rtcue.core.model.estimate import ESTIMATE, HIT_S, beat_probability, read_estimate, suggest
from rtcue.core.units import STEP_S

KEPT_BEATS = 16
_SETTLED_BEATS = 8
_LINE_REACH_S = 0.032
_SETTLED_LINE_REACH_S = 0.05
# A beat that a correction has just made too late is still given, if it is no later than this.
_LATE_S = 0.06
_SUPPORT_TO_JUMP = 0.15
_SUPPORT_TO_LEAVE_BREAK = 0.4
_FAINTEST_ATTACK = 1e-3
_FADE_S = 1.8
# A band seldom comes back exactly on a beat, and its first sound would pass for one.
_RESUME_S = 1.2

BEAT = layout(
    time_s=np.float64,
    bpm=np.float64,
    confidence=np.float64,
    beat_in_bar=np.int64,
    beats_per_bar=np.int64,
    decided_s=np.float64,
    given=np.bool_,  # The grid runs on while listening, to be ready, but gives no beats.
    judged=np.bool_,  # A coasting beat only carries on the last confidence.
    predictors=(np.float64, len(PREDICTORS)),
)
DECISION = layout(
    estimate=ESTIMATE,
    grid=GRID,
    envelope=ENVELOPE,
    timing=TIMING,
    echo=ECHO,
    bar=BAR,
    lock=LOCK,
    confidence=CONFIDENCE,
    beats=(BEAT, KEPT_BEATS),
    decided=np.int64,
    checked=np.int64,
    attack_energy=np.float64,
    silent_beats=np.int64,  # In a row, with no attack near them.
    mean_period_s=np.float64,
    presence=np.float64,  # Falls from 1 while no music is heard.
    coasted_s=np.float64,
    lead_s=np.float64,
    nudge_s=np.float64,
    held=np.bool_,
)


@inner_kernel
def _check_last_beat(d: Record, now_s: float) -> None:
    """Once a beat has passed, see where its attack really was."""
    beat = d.beats[d.checked % KEPT_BEATS]
    beat_s = beat.time_s - d.nudge_s
    if d.checked == d.decided or now_s < beat_s + WAIT_S:
        return
    d.checked += 1
    attack_s, energy = find_attack(d.envelope, beat_s)
    if energy > _FAINTEST_ATTACK * d.attack_energy and d.lock.state != COASTING:
        if beat.given and not d.held:
            hear_delay(d.echo, attack_s - beat_s, 60 / beat.bpm)
        add_attack(d.timing, attack_s, 60 / beat.bpm)
    elif d.lock.state != COASTING:
        miss_attack(d.timing)
    d.silent_beats = (d.silent_beats + 1) * (energy <= _FAINTEST_ATTACK * d.attack_energy)
    d.attack_energy += 0.1 * (min(energy, 30 * d.attack_energy + 1e-15) - d.attack_energy) + 1e-30


@inner_kernel
def _wanted_grid(d: Record, now_s: float) -> tuple[float, float]:
    grid, estimate, state = d.grid, d.estimate, d.lock.state
    is_resuming = 0 < d.coasted_s > now_s - _RESUME_S
    if state == COASTING or (state == LOCKED and (d.held or is_resuming)):
        return grid.next_s, grid.period_s
    settled = state == LOCKED and d.timing.precise_beats >= _SETTLED_BEATS
    beat_s = now_s - estimate.phase * estimate.period_s
    beat_s, period_s = translate(grid, beat_s, estimate.period_s, settled)
    hear_filter(d.echo, beat_s - grid.next_s)
    if d.echo.heard:
        return grid.last_s + d.echo.period_s, d.echo.period_s
    after_break = now_s - d.coasted_s < 2.5
    if is_jump(grid, beat_s, period_s):
        needed = _SUPPORT_TO_LEAVE_BREAK if after_break else _SUPPORT_TO_JUMP
        if state == LOCKED and (estimate.support < needed or d.lock.pulse < 0.6):
            return grid.next_s, grid.period_s
        grid.jumped_s, grid.phase_chosen, d.mean_period_s = now_s, False, period_s
        d.timing.precise_beats = 0
        forget_bar(d.bar)
    d.mean_period_s += STEP_S / 0.5 * (period_s - d.mean_period_s)
    reach_s = _SETTLED_LINE_REACH_S if settled else _LINE_REACH_S
    if after_break or d.silent_beats > 1:
        reach_s = 2 * HIT_S  # The filter has had little to go on.
    beat_s, period_s = refine(d.timing, beat_s, d.mean_period_s, reach_s)
    if not grid.octave_chosen:
        period_s = min(max(period_s, grid.shortest_period_s), grid.longest_period_s)
    return beat_s, period_s


@inner_kernel
def _commit(d: Record, belief: Record, selection: Record, now_s: float, heard_s: float) -> None:
    grid, beat = d.grid, d.beats[d.decided % KEPT_BEATS]
    ahead_s = grid.next_s - now_s
    posterior = beat_probability(belief, ahead_s)
    if grid.level < 1 or grid.phase_chosen:
        posterior = max(posterior, d.estimate.support)
    error_s, since_jump_s = timing_error_s(d.timing), now_s - grid.jumped_s
    if d.lock.state != COASTING:
        support = d.estimate.support
        judge_beat(
            d.confidence, posterior, support, selection, error_s, since_jump_s, grid.period_s
        )
    # The smallest of margins, so that rounding never makes the lead look short.
    beat.time_s = max(grid.next_s + d.nudge_s, heard_s + d.lead_s + 1e-9)
    beat.bpm, beat.decided_s = 60 / grid.period_s, heard_s
    beat.confidence = d.confidence.value * d.presence
    beat.beat_in_bar, beat.beats_per_bar = place_in_bar(d.bar, grid.next_index)
    beat.given, beat.judged = d.lock.state != LISTENING, d.lock.state != COASTING
    for i in range(len(beat.predictors)):
        beat.predictors[i] = d.confidence.predictors[i]
    d.decided += 1
    grid.last_s = beat.time_s - d.nudge_s
    grid.next_s += grid.period_s
    grid.next_index += 1


@inner_kernel
def _change_lock(d: Record, belief: Record, pulse_logit: float, now_s: float) -> None:
    grid, before = d.grid, d.lock.state
    if d.held and before == COASTING:
        d.lock.coast_left_s = max(d.lock.coast_left_s, 1.0)
    update_lock(d.lock, pulse_logit, d.estimate.support)
    if d.lock.state == COASTING:
        if before == LOCKED and not d.held and not d.echo.heard:
            # The filter has had nothing to go on for a moment, but the lines were not fooled.
            grid.next_s, grid.period_s = refine(d.timing, grid.next_s, grid.period_s, 2 * HIT_S)
        d.coasted_s, d.presence = now_s, d.presence * (1 - STEP_S / _FADE_S) + 1e-9
        d.presence = min(d.presence, 0.2 + d.lock.pulse)
        suggest(belief, grid.period_s, beats_at(grid, now_s), 0.03)
    else:
        d.presence += 0.1 * (min(2 * d.lock.pulse, 1.0) - d.presence)
    if before != LISTENING and d.lock.state == LISTENING:
        grid.octave_chosen = grid.phase_chosen = d.echo.heard = False
        forget_bar(d.bar)


@inner_kernel
def decide(
    d: Record, belief: Record, selection: Record, pulse_logit: float, now_s: float, heard_s: float
) -> None:
    """One step. `now_s` is where the analysis stands, `heard_s` how much input that took."""
    read_estimate(d.estimate, belief)
    _change_lock(d, belief, pulse_logit, now_s)
    _check_last_beat(d, now_s)
    beat_s, period_s = _wanted_grid(d, now_s)
    due_s = heard_s + d.lead_s - d.nudge_s
    move(d.grid, beat_s, period_s, due_s - _LATE_S)
    # The next step would be too late. One input sample of rounding is allowed for.
    if d.grid.next_s < due_s + STEP_S + 2e-4:
        _commit(d, belief, selection, now_s, heard_s)
