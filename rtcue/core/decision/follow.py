"""One step of the count: choose its mode, listen, and weigh the rival."""

from rtcue.core.decision.count import (
    COASTING,
    FOLLOWING,
    HOLDING,
    WAITING,
    begin_song,
    is_counted,
    is_octave_chosen,
    keep_tempo,
    mark_sure,
    usual_period_s,
)
from rtcue.core.decision.echo import CLEAR, HEARD, PROBE, clear_echo, hear_delays
from rtcue.core.decision.grid import FREE
from rtcue.core.decision.listener import listen
from rtcue.core.decision.rival import (
    agrees,
    follow_best_guess,
    heed,
    note_jump,
    take_rival,
    wariness,
    weigh_rival,
)
from rtcue.core.kernel import Record, inner_kernel
from rtcue.core.units import STEP_S

# A song shorter than this was probably not one, and earns no coasting.
_EARNED_AFTER_S = 2.5
# A passage that might still be music uses up the coasting time more slowly than silence or talk.
_DOUBTFUL_LOGIT = 1.5
_SLOWEST_COUNTDOWN = 0.2
# An echo sounds like music until the follower has stopped and the network has noticed.
_DEAF_S = 3.0
# A test for an echo leaves the count behind a real band, so the two need agree only loosely.
_REFUTED_LATITUDE = 3.5
_AGREEING_MASS = 0.3

# Looseness multiplies the chance that the tempo is changing. A young count is looser than one
# that has been right for `_YOUNG_S`, and one that was counted in is the least loose.
_RIVAL_LOOSENESS = 2.4
_YOUNG_LOOSENESS = 2.5
_YOUNG_S = 19.0
_COUNTED_LOOSENESS = 0.35
# The count trusts the belief and the attacks by these powers of the probability of a pulse.
_PULSE_POWER = 1.3
_ATTACK_POWER = 0.66
# A belief that keeps changing its mind should not drag the count, and nor should a breakdown.
_BELIEF_SETTLES_S = 0.5
_WARY_DISTRUST = 0.95
_STEADINESS_RATE = 0.25
# After a count-in, a belief on the off-beat is taken to be the belief's mistake. That stops once
# the count has been shaken by free playing or a jump, and may itself have slipped.
_COUNTED_DOUBT = 0.074
_SHAKEN_DOUBT = 1.6
_SHAKE_RATE = 0.21


@inner_kernel
def check_for_echo(
    count: Record, given_s: float, ticked_s: float, period_s: float, now_s: float
) -> None:
    """Take the times and period that went out for the beat that has just been checked."""
    echo, attack_s, before = count.echo, count.own.attack_s, count.echo.state
    if count.mode == HOLDING:
        return
    has_attack = attack_s > 0 and count.presence.has_music
    delays_s = (attack_s - given_s, attack_s - ticked_s) if has_attack else (1.0, 1.0)
    belief_agrees = max(count.own.own_mass, count.own.octave_mass) > _AGREEING_MASS
    hear_delays(echo, delays_s, period_s, usual_period_s(count), belief_agrees)
    if echo.state == HEARD and before != HEARD:
        keep_tempo(count, usual_period_s(count) / (1 + PROBE))
    elif echo.state == CLEAR != before and agrees(count, now_s, _REFUTED_LATITUDE):
        # It was the band after all, and the rival has gone on following it.
        mark_sure(count, now_s)
        take_rival(count, 0.0, now_s)
    if echo.state == CLEAR and count.mode == FOLLOWING:
        count.periods_s[count.period_count % len(count.periods_s)] = count.own.grid.period_s
        count.period_count += 1


@inner_kernel
def _change_mode(count: Record, intent: Record, now_s: float) -> None:
    presence, is_echo = count.presence, count.echo.state == HEARD and count.echo.is_quiet
    is_fooled = is_echo or now_s < count.deaf_until_s
    if count.mode == WAITING:
        if presence.has_music and not is_fooled:
            begin_song(count, 0.0)
            count.mode = FOLLOWING
    elif intent.held_song == count.song:
        count.mode, count.coast_left_s = HOLDING, max(count.coast_left_s, 2.0)
    elif presence.has_music and not is_fooled:
        count.mode = FOLLOWING
        count.followed_s += STEP_S
        count.coast_is_earned = count.followed_s > _EARNED_AFTER_S
        if count.coast_is_earned:
            count.coast_left_s = intent.coast_s
    else:
        certainty = min(max(-presence.logit / _DOUBTFUL_LOGIT, _SLOWEST_COUNTDOWN), 1.0)
        count.coast_left_s -= STEP_S * (1.0 if is_fooled else certainty)
        count.mode = COASTING if count.coast_left_s > 0 else WAITING
        if count.mode == WAITING and is_echo:
            count.deaf_until_s = now_s + _DEAF_S
            clear_echo(count.echo)
    if count.mode != FOLLOWING:
        count.adrift_s = now_s


@inner_kernel
def _listen(
    count: Record,
    intent: Record,
    belief: Record,
    estimate: Record,
    envelope: Record,
    now_s: float,
    pulse: float,
) -> bool:
    """Let the count's own grid bend to what is heard, as far as that is to be trusted."""
    trust = pulse**_PULSE_POWER * count.rival_age_s / (count.rival_age_s + _BELIEF_SETTLES_S)
    trust *= heed(count) * (1 - _WARY_DISTRUST * wariness(count))
    attack_trust = pulse**_ATTACK_POWER * heed(count)
    looseness, doubt = 1 + _YOUNG_LOOSENESS / (1 + count.right_s / _YOUNG_S), 1.0
    if is_counted(count, intent):
        count.shaken += STEP_S * _SHAKE_RATE * count.own.grid.models[FREE].weight
        looseness, doubt = _COUNTED_LOOSENESS, min(_COUNTED_DOUBT + count.shaken, _SHAKEN_DOUBT)
    if intent.phase_song == count.song:
        doubt = 0.0
    looseness *= intent.looseness
    count.own.keeps_octave = is_octave_chosen(count, intent)
    has_checked = listen(
        count.own, belief, estimate, envelope, now_s, trust, attack_trust, looseness, doubt
    )
    if has_checked and count.own.attack_s:
        models = count.own.grid.models
        weight = models[0].weight + models[1].weight
        count.steadiness += _STEADINESS_RATE * (weight - count.steadiness)
    return has_checked


@inner_kernel
def advance_count(
    count: Record, intent: Record, belief: Record, estimate: Record, envelope: Record, now_s: float
) -> bool:
    """Take one step. Returns whether one of the count's beats has just been checked."""
    count.since_sharp_s = now_s - envelope.sharp_s
    _change_mode(count, intent, now_s)
    follow_best_guess(count, estimate, now_s)
    looseness = intent.looseness * _RIVAL_LOOSENESS
    listen(count.rival, belief, estimate, envelope, now_s, 1.0, 1.0, looseness, 1.0)
    if count.mode == WAITING:
        # The count shadows the rival, so that it is ready when the music is found.
        mark_sure(count, now_s)
        take_rival(count, intent.expected_period_s, now_s)
        if count.rival_age_s == 0:
            note_jump(count, now_s)
        return False

    is_deaf = count.mode == HOLDING or count.echo.state != CLEAR
    pulse = 0.0 if is_deaf else count.presence.pulse
    has_checked = _listen(count, intent, belief, estimate, envelope, now_s, pulse)
    if count.mode == HOLDING:
        mark_sure(count, now_s)
    elif count.mode == FOLLOWING and not is_deaf:
        weigh_rival(count, intent, estimate.support, now_s)
    return has_checked
