"""From the count to beats: each is committed at the last step that leaves the lead."""

import numpy as np

from rtcue.core.decision.attack import ENVELOPE
from rtcue.core.decision.count import (
    COASTING,
    COUNT,
    FOLLOWING,
    WAITING,
    is_counted,
    is_octave_chosen,
)
from rtcue.core.decision.easing import errors_left_s
from rtcue.core.decision.echo import hear_power
from rtcue.core.decision.follow import advance_count, check_for_echo
from rtcue.core.decision.grid import beats_at, time_at
from rtcue.core.decision.intent import INTENT
from rtcue.core.decision.presence import hear_presence
from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.model.bar import BAR, doubt_bar, forget_bar, hear_beat, is_bar_known
from rtcue.core.model.bar_evidence import RECENT_STEPS, forget_evidence, on_beat_logit, pool_row
from rtcue.core.model.confidence import CONFIDENCE, PREDICTORS, judge_beat
from rtcue.core.model.estimate import ESTIMATE, beat_probability
from rtcue.core.units import STEP_S

KEPT_BEATS = 16
# A beat that a correction has just made too late is still given, if it is no later than this.
_LATE_S = 0.06
_LEAST_GAP_BEATS = 0.55
_FADE_S = 1.5
# A beat has usually been sounding for this long before the belief settles on it.
_BELIEF_LAG_S = 2.5
# Where any song may be moved, the bar of a count-in stands until the belief has heard this much.
_MOVABLE_AFTER_S = 6.0

BEAT = layout(
    time_s=np.float64,
    bpm=np.float64,
    confidence=np.float64,
    beat_in_bar=np.int64,
    beats_per_bar=np.int64,
    decided_s=np.float64,
    number=np.int64,
    given=np.bool_,  # While waiting, the count runs on to be ready, but gives no beats.
    judged=np.bool_,  # A coasting beat only carries on the last confidence.
    index=np.int64,
    ticked_s=np.float64,  # When the MIDI clock, which eases towards the beats, will play this one.
    predictors=(np.float64, len(PREDICTORS)),
)
DECISION = layout(
    estimate=ESTIMATE,
    envelope=ENVELOPE,
    bar=BAR,
    intent=INTENT,
    count=COUNT,
    confidence=CONFIDENCE,
    beats=(BEAT, KEPT_BEATS),
    decided=np.int64,
    last_s=np.float64,  # The last beat that was decided, without the nudge.
    next_tick_s=np.float64,  # When that clock will play the next beat, and its period.
    clock_period_s=np.float64,
    fade=np.float64,  # Multiplies the confidence, and falls from 1 while no music is heard.
)


@inner_kernel
def place_in_bar(d: Record, index: int) -> tuple[int, int]:
    """A beat's place, from 1, and the length of its bar. Each is 0 while it is unknown."""
    bar, intent = d.bar, d.intent
    has_lapsed = intent.is_movable and bar.heard_s > _MOVABLE_AFTER_S
    if intent.bar_song == d.count.song or (intent.counted_song == d.count.song and not has_lapsed):
        return (index - intent.downbeat) % bar.metre + 1, bar.metre
    if is_bar_known(bar):
        return (index - bar.first) % bar.length + 1, bar.length
    return 0, intent.beats_per_bar


_errors_left_s = inner_kernel(errors_left_s)


@inner_kernel
def _model_clock(d: Record, beat: Record) -> None:
    period_s = 60 / beat.bpm
    late_s, slow_s = beat.time_s - d.next_tick_s, period_s - d.clock_period_s
    beat.ticked_s = d.next_tick_s
    late_s, slow_s = _errors_left_s(late_s, slow_s, d.intent.tightness)
    d.clock_period_s = period_s - slow_s
    d.next_tick_s = beat.time_s - late_s + d.clock_period_s


@inner_kernel
def _commit(
    d: Record,
    belief: Record,
    selection: Record,
    bar_evidence: Record,
    index: int,
    now_s: float,
    heard_s: float,
) -> None:
    count, intent, beat = d.count, d.intent, d.beats[d.decided % KEPT_BEATS]
    own, period_s = count.own, count.own.grid.period_s
    beat_s, support = time_at(own.grid, index), d.estimate.support
    beat.given, beat.judged = count.mode != WAITING, count.mode != COASTING
    if beat.judged:
        posterior = beat_probability(belief, beat_s - now_s)
        if d.estimate.period_s > 1.5 * period_s or intent.phase_song == count.song:
            # Some of these beats lie between the belief's own, and are meant to.
            posterior = max(posterior, own.octave_mass, own.related_mass)
        on_beat = on_beat_logit(bar_evidence, index)
        judge_beat(d.confidence, posterior, support, on_beat, selection, count, now_s)
    if not is_octave_chosen(count, intent):
        period_s = min(max(period_s, intent.shortest_period_s), intent.longest_period_s)
    # The smallest of margins keeps rounding from making the lead look short.
    beat.time_s = max(beat_s + intent.nudge_s, heard_s + intent.lead_s + 1e-9)
    beat.bpm, beat.decided_s, beat.index = 60 / period_s, heard_s, index
    beat.confidence = d.confidence.value * d.fade
    beat.beat_in_bar, beat.beats_per_bar = place_in_bar(d, index)
    beat.number = beat_number(d, index)
    for i in range(len(beat.predictors)):
        beat.predictors[i] = d.confidence.predictors[i]
    _model_clock(d, beat)
    d.decided += 1
    d.last_s = beat.time_s - intent.nudge_s


@inner_kernel
def beat_number(d: Record, index: int) -> int:
    return max(index - d.intent.downbeat + 1, 0) if is_counted(d.count, d.intent) else 0


@inner_kernel
def _check_given_beat(d: Record, index: int, now_s: float) -> None:
    """Compare the attack that was just found with the time that was given out for its beat."""
    for age in range(1, min(d.decided, KEPT_BEATS // 2) + 1):
        beat = d.beats[(d.decided - age) % KEPT_BEATS]
        if beat.given and beat.index == index:
            given_s, ticked_s = beat.time_s - d.intent.nudge_s, beat.ticked_s - d.intent.nudge_s
            check_for_echo(d.count, given_s, ticked_s, 60 / beat.bpm, now_s)
            return


@inner_kernel
def _fade(d: Record) -> None:
    pulse = d.count.presence.pulse
    if d.count.mode == FOLLOWING or (d.count.mode != COASTING and d.count.presence.has_music):
        d.fade += 0.1 * (min(2 * pulse, 1.0) - d.fade)
    else:
        d.fade = d.fade * (1 - STEP_S / _FADE_S) + 1e-9
        if d.count.followed_s > 0:
            d.fade = min(d.fade, 0.15 + pulse)


@inner_kernel
def _hear_bar(d: Record, evidence: Record, steps: int, has_places: bool, now_s: float) -> None:
    """Pool this many of the newest steps on the count's beats."""
    grid, level_agrees = d.count.own.grid, has_places and d.count.own.own_mass > 0.2
    has_places = level_agrees or evidence.network.blocks > 0
    for age in range(min(steps, evidence.steps, RECENT_STEPS) - 1, -1, -1):
        row = evidence.recent[(evidence.steps - 1 - age) % RECENT_STEPS]
        beats = beats_at(grid, now_s - age * STEP_S)
        if pool_row(evidence, row, beats, grid.period_s, level_agrees):
            hear_beat(d.bar, evidence, grid.period_s, has_places)


@inner_kernel
def advance(
    d: Record,
    belief: Record,
    bar_evidence: Record,
    pulse_logit: float,
    power: float,
    has_places: bool,
    now_s: float,
) -> None:
    """Take one step's belief and evidence into the count and the bar."""
    count, mode, jumps = d.count, d.count.mode, d.count.jumps
    hear_presence(count.presence, pulse_logit, power, d.estimate.support, mode != WAITING)
    hear_power(count.echo, power)
    if advance_count(count, d.intent, belief, d.estimate, d.envelope, now_s):
        _check_given_beat(d, count.own.grid.index, now_s)
    if count.mode == WAITING:
        forget_bar(d.bar, d.intent.beats_per_bar)
    elif mode == WAITING or count.jumps != jumps:
        doubt_bar(d.bar)
        forget_evidence(bar_evidence)
        steps = int((count.rival_age_s + _BELIEF_LAG_S) / STEP_S)
        _hear_bar(d, bar_evidence, steps, has_places, now_s)
    else:
        _hear_bar(d, bar_evidence, np.int64(1), has_places, now_s)
    _fade(d)


@inner_kernel
def due_beat(d: Record, heard_s: float) -> tuple[bool, int]:
    """Whether a beat must be decided on this step, and the number of the next undecided one."""
    grid = d.count.own.grid
    due_s = heard_s + d.intent.lead_s - d.intent.nudge_s
    earliest_s = max(due_s - _LATE_S, d.last_s + _LEAST_GAP_BEATS * grid.period_s)
    index = int(np.ceil(beats_at(grid, earliest_s)))
    # The next step would be too late. One input sample of rounding is allowed for.
    return time_at(grid, index) < due_s + STEP_S + 2e-4, index


@inner_kernel
def commit_due_beat(
    d: Record, belief: Record, selection: Record, bar_evidence: Record, now_s: float, heard_s: float
) -> None:
    """`now_s` is where the analysis stands, and `heard_s` is how much input that took."""
    is_due, index = due_beat(d, heard_s)
    if is_due:
        _commit(d, belief, selection, bar_evidence, index, now_s, heard_s)
