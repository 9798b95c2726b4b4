"""The count: the beat that the follower plays.

Two listeners run side by side. The rival follows the belief's best guess, and starts afresh
whenever that jumps. The count's own listener only bends. It takes the rival's place when the
evidence for the rival has paid a price, which grows with how long the count has been right.
"""

import numpy as np

from rtcue.core.decision.echo import CLEAR, ECHO, HEARD, clear_echo, hear_delay
from rtcue.core.decision.grid import FREE, beats_at, copy_grid, start_grid, time_at
from rtcue.core.decision.listener import LISTENER, listen, restart_listener
from rtcue.core.decision.presence import PRESENCE
from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.units import STEP_S

WAITING, FOLLOWING, COASTING, HOLDING = range(4)

# The rival starts afresh when the belief's best guess is further from it than this.
_JUMP_BEATS = 0.23
_JUMP_TEMPO = 0.059
_GUESS_SPREAD_S = 0.027
_GUESS_TEMPO_SPREAD = 0.033
# The count and the rival agree when they are closer than this.
_AGREED_BEATS = 0.15
_AGREED_TEMPO = 0.033
# A test for an echo leaves the count behind a real band, by up to this many times as much.
_REFUTED_LATITUDE = 3.5

# Looseness multiplies the chance that the tempo is changing. A young count is looser than one
# that has been right for `_YOUNG_S`, and one that the musician set is the least loose.
_RIVAL_LOOSENESS = 2.4
_YOUNG_LOOSENESS = 2.5
_YOUNG_S = 19.0
_COUNTED_LOOSENESS = 0.5
_COUNTED_FIRST = 0.041
# The count trusts the belief and the attacks by these powers of the probability of a pulse.
_PULSE_POWER = 1.3
_ATTACK_POWER = 0.66
# A belief that keeps changing its mind should not drag the count.
_BELIEF_SETTLES_S = 0.5
# After a count-in, a belief on the off-beat is taken to be the belief's mistake. That stops once
# the count has been shaken by free playing or a jump, and may itself have slipped.
_COUNTED_DOUBT = 0.074
_SHAKEN_DOUBT = 1.6
_SHAKE_RATE = 0.21
# In a breakdown, a filter sweep or a slowing flutter can look like a pulse. It has no attacks and
# its tempo slides, so a count that has been as steady as a machine pays it little heed.
_SLOW_SWEEP = 0.006
_SWEEP_MEMORY_S = 2.0
_LARGEST_SLIDE = 0.03
_STEADINESS_RATE = 0.25
_WARY_DISTRUST = 0.8
_SOFT_PRICE = 2.0
_SOFT_POWER = 3.0

# The proof for the rival, and its price, are in seconds of log odds.
_LEAST_MASS = 0.13
_FIT_WEIGHT = 0.8
_OWN_FIT_WEIGHT = 0.6
_PROOF_PULSE_POWER = 1.4
_PROOF_MARGIN = 0.11
_PROOF_KEPT = 0.31
_LEAST_PRICE = 0.03
_PRICE_GROWTH = 0.65
_PRICE_AFTER_S = 10.0
_COUNTED_PRICE = 2.2
_CREDIT_KEPT = 0.071
_OCTAVE_SETTLES_S = 14.0
# The count is sure once the belief has confirmed it for a while. The belief is late in noticing
# a change of tempo, so what it confirms is the count of a moment ago.
_SURE_MASS = 0.38
_SURE_AFTER_S = 1.1
_BELIEF_LAG_S = 1.4

# A song shorter than this was probably not one, and earns no coasting.
_EARNED_AFTER_S = 2.5
# A passage that might still be music uses up the coasting time more slowly than silence or talk.
_DOUBTFUL_LOGIT = 1.5
_SLOWEST_COUNTDOWN = 0.2
# An echo sounds like music until the follower has stopped and the network has noticed.
_DEAF_S = 3.0
_USUAL_BEATS = 24

COUNT = layout(
    mode=np.int64,
    song=np.int64,  # Goes up by one as each song begins.
    presence=PRESENCE,
    echo=ECHO,
    own=LISTENER,
    rival=LISTENER,
    rival_age_s=np.float64,
    guess_period_s=np.float64,
    sweep=np.float64,  # How fast the best guess's period is sliding, as a share each second.
    proof=np.float64,
    right_s=np.float64,  # How long the belief has agreed with the count.
    confirmed_s=np.float64,  # How long it has done so without a pause, in any octave.
    shaken=np.float64,
    steadiness=np.float64,  # The weight of the steady models, when attacks were last heard.
    jumps=np.int64,
    jumped_s=np.float64,
    sure_s=np.float64,  # The last time at which the count was surely right,
    sure_beats=np.float64,  # and its position then.
    periods_s=(np.float64, _USUAL_BEATS),  # Those of the last beats that were followed.
    period_count=np.int64,
    followed_s=np.float64,  # How much of this song has been followed.
    coast_is_earned=np.bool_,
    coast_left_s=np.float64,
    adrift_s=np.float64,  # The last time at which no music was being followed.
    deaf_until_s=np.float64,  # Until then, a pulse is only the trace of clicks or of an echo.
)


@inner_kernel
def is_counted(count: Record, intent: Record) -> bool:
    """Whether the count belongs to the band."""
    return intent.counted_song == count.song and not intent.is_movable


@inner_kernel
def _is_in_range(count: Record, intent: Record) -> bool:
    period_s = count.own.grid.period_s
    return 0.97 * intent.shortest_period_s < period_s < 1.03 * intent.longest_period_s


@inner_kernel
def is_octave_chosen(count: Record, intent: Record) -> bool:
    if intent.octave_song == count.song:
        return True
    is_ruled_out = intent.range_song == count.song and not _is_in_range(count, intent)
    return intent.expected_period_s > 0 and not is_ruled_out


@inner_kernel
def _mark_sure(count: Record, time_s: float) -> None:
    count.sure_s, count.sure_beats = time_s, beats_at(count.own.grid, time_s)


@inner_kernel
def begin_song(count: Record, coast_s: float) -> None:
    count.song += 1
    count.followed_s, count.coast_is_earned, count.coast_left_s = 0.0, False, coast_s
    count.right_s, count.period_count, count.deaf_until_s = 0.0, 0, 0.0


@inner_kernel
def place_count(
    count: Record, index: int, beat_s: float, period_s: float, spread_s: float, slack_s: float
) -> None:
    """Put the count where the musician says, give or take a spread of time and slack of period."""
    grid = count.own.grid
    start_grid(grid, index, beat_s, period_s, spread_s, slack_s / period_s, _COUNTED_FIRST)
    restart_listener(count.own)
    # The musician is right until the belief has been read at the new place.
    count.own.has_checked, count.own.own_mass = True, 1.0
    count.proof, count.shaken, count.confirmed_s, count.period_count = 0.0, 0.0, 0.0, 0
    clear_echo(count.echo)
    _mark_sure(count, beat_s)


@inner_kernel
def scale_count(count: Record, kept_index: int, factor: float, now_s: float) -> None:
    """Multiply the period. The beat numbered `kept_index` keeps its time and its number."""
    grid = count.own.grid
    steps = np.floor((beats_at(grid, now_s) - kept_index) / factor)
    copy_grid(grid, grid, kept_index + steps * factor, factor, kept_index + int(steps))
    count.own.has_checked, count.period_count = True, 0
    clear_echo(count.echo)
    _mark_sure(count, now_s)


@inner_kernel
def _usual_period_s(count: Record) -> float:
    """The median of the recent periods, which a passing dip does not move."""
    kept = min(count.period_count, _USUAL_BEATS)
    for candidate_s in count.periods_s[:kept]:
        shorter = equal = 0
        for period_s in count.periods_s[:kept]:
            shorter += period_s < candidate_s
            equal += period_s == candidate_s
        if shorter <= kept // 2 < shorter + equal:
            return candidate_s
    return count.own.grid.period_s


@inner_kernel
def keep_usual_tempo(count: Record) -> None:
    grid = count.own.grid
    start_grid(grid, grid.index, grid.beat_s, _usual_period_s(count), 0.01, 0.002, 1.0)


@inner_kernel
def _follow_best_guess(count: Record, estimate: Record, now_s: float) -> None:
    grid = count.rival.grid
    beats = beats_at(grid, now_s)
    off_beats = abs((estimate.phase - beats + 0.5) % 1.0 - 0.5)
    count.rival_age_s += STEP_S
    change = np.log(estimate.period_s / (count.guess_period_s or estimate.period_s))
    count.guess_period_s = estimate.period_s
    if abs(change) < _LARGEST_SLIDE:
        count.sweep += (change - STEP_S * count.sweep) / _SWEEP_MEMORY_S
    if off_beats < _JUMP_BEATS and abs(estimate.period_s / grid.period_s - 1) < _JUMP_TEMPO:
        return
    ahead_beats = np.rint(estimate.phase) - estimate.phase
    beat_s, index = now_s + ahead_beats * estimate.period_s, int(np.rint(beats + ahead_beats))
    start_grid(grid, index, beat_s, estimate.period_s, _GUESS_SPREAD_S, _GUESS_TEMPO_SPREAD, 1.0)
    restart_listener(count.rival)
    count.rival_age_s = 0.0
    count.proof *= _PROOF_KEPT


@inner_kernel
def _take_rival(count: Record, period_s: float, now_s: float) -> None:
    """Move to the rival's grid, at the octave nearest to a period. 0 keeps the rival's octave."""
    own, rival = count.own, count.rival
    factor = 2 ** np.rint(np.log2(period_s / rival.grid.period_s)) if period_s else 1.0
    # Of the beats that the new grid could have, keep the one nearest to the count's.
    part = min(factor, 1.0)
    near_s = time_at(own.grid, np.rint(beats_at(own.grid, now_s)))
    beats = np.rint(beats_at(rival.grid, near_s) / part) * part
    # Number the beats as if the new tempo had begun when the count was last sure.
    since_sure = (time_at(rival.grid, beats) - count.sure_s) / (factor * rival.grid.period_s)
    copy_grid(rival.grid, own.grid, beats, factor, int(np.rint(count.sure_beats + since_sure)))
    own.has_checked = rival.has_checked and beats <= rival.grid.index
    own.fit, own.log_error = rival.fit, rival.log_error
    own.own_mass, own.octave_mass, own.related_mass = rival.own_mass, 0.0, 0.0
    count.proof, count.confirmed_s = 0.0, 0.0


@inner_kernel
def _note_jump(count: Record, now_s: float) -> None:
    count.jumps += 1
    count.jumped_s, count.period_count = now_s, 0


@inner_kernel
def check_for_echo(count: Record, given_s: float, period_s: float, now_s: float) -> None:
    """Take the time and period that were given out for the beat that has just been checked."""
    echo, attack_s, before = count.echo, count.own.attack_s, count.echo.state
    if count.mode == HOLDING:
        return
    has_attack = attack_s > 0 and count.presence.has_music
    hear_delay(echo, has_attack, attack_s - given_s, period_s, _usual_period_s(count))
    if echo.state == HEARD and before != HEARD:
        keep_usual_tempo(count)
    elif echo.state == CLEAR != before and _agrees(count, now_s, _REFUTED_LATITUDE):
        # It was the band after all, and the rival has gone on following it.
        _mark_sure(count, now_s)
        _take_rival(count, 0.0, now_s)
    if echo.state == CLEAR and count.mode == FOLLOWING:
        count.periods_s[count.period_count % _USUAL_BEATS] = count.own.grid.period_s
        count.period_count += 1


@inner_kernel
def _agrees(count: Record, now_s: float, latitude: float) -> bool:
    own, rival = count.own.grid, count.rival.grid
    off_beats = abs((beats_at(rival, now_s) - beats_at(own, now_s) + 0.5) % 1.0 - 0.5)
    off_tempo = abs(rival.period_s / own.period_s - 1)
    return off_beats < latitude * _AGREED_BEATS and off_tempo < latitude * _AGREED_TEMPO


@inner_kernel
def _wariness(count: Record) -> float:
    """From 0 to 1: how far the count is an established machine, and the sound without attacks."""
    softness = (1 - max(count.own.attack_share, count.rival.attack_share)) ** _SOFT_POWER
    settled = min(count.right_s / _OCTAVE_SETTLES_S, 1.0) ** 2
    return count.steadiness * softness * settled


@inner_kernel
def _heed(count: Record) -> float:
    """The share of the belief's evidence that is heeded, which falls as its tempo slides."""
    return 1 / (1 + _wariness(count) * (count.sweep / _SLOW_SWEEP) ** 2)


@inner_kernel
def _weigh_rival(count: Record, intent: Record, support: float, now_s: float) -> None:
    own, pulse = count.own, count.presence.pulse
    is_confirmed = pulse * max(own.own_mass, own.octave_mass) > _SURE_MASS
    count.confirmed_s = (count.confirmed_s + STEP_S) * is_confirmed
    if count.confirmed_s > _SURE_AFTER_S:
        _mark_sure(count, now_s - _BELIEF_LAG_S)
        count.shaken = 0.0
    if _agrees(count, now_s, 1.0):
        count.right_s += STEP_S * support * pulse
        count.proof = 0.0
        return

    # Belief at a related level speaks for the count, as far as the count's octave is settled.
    is_chosen = is_octave_chosen(count, intent)
    settled = min(count.right_s / _OCTAVE_SETTLES_S, 1.0) ** 2 * _is_in_range(count, intent)
    if is_chosen or intent.phase_song == count.song:
        settled = 1.0
    related_mass = max(own.octave_mass, own.related_mass)
    mass = max(own.own_mass, settled * related_mass)
    odds = np.log((support + _LEAST_MASS) / (mass + _LEAST_MASS))
    odds += (1 - mass) * (_FIT_WEIGHT * count.rival.fit - _OWN_FIT_WEIGHT * own.fit)
    gain = pulse**_PROOF_PULSE_POWER * _heed(count) * odds - _PROOF_MARGIN
    count.proof = max(count.proof + STEP_S * gain, 0.0)

    price = _LEAST_PRICE + _PRICE_GROWTH * np.log1p(count.right_s / _PRICE_AFTER_S)
    price *= (1 + _SOFT_PRICE * _wariness(count)) / np.sqrt(intent.looseness)
    if count.proof > price + _COUNTED_PRICE * is_counted(count, intent):
        is_by_hand = intent.octave_song == count.song
        chosen_s = intent.chosen_period_s if is_by_hand else intent.expected_period_s
        # Going by the count's period alone, a run of jumps could wander to another octave.
        _take_rival(count, np.sqrt(chosen_s * own.grid.period_s) * is_chosen, now_s)
        _note_jump(count, now_s)
        count.right_s, count.shaken = _CREDIT_KEPT * count.right_s, 1.0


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
def advance_count(
    count: Record, intent: Record, belief: Record, estimate: Record, envelope: Record, now_s: float
) -> bool:
    """Take one step. Returns whether one of the count's beats has just been checked."""
    _change_mode(count, intent, now_s)
    _follow_best_guess(count, estimate, now_s)
    looseness = intent.looseness * _RIVAL_LOOSENESS
    listen(count.rival, belief, estimate, envelope, now_s, 1.0, 1.0, looseness, 1.0)
    if count.mode == WAITING:
        # The count shadows the rival, so that it is ready when the music is found.
        _mark_sure(count, now_s)
        _take_rival(count, intent.expected_period_s, now_s)
        if count.rival_age_s == 0:
            _note_jump(count, now_s)
        return False

    is_deaf = count.mode == HOLDING or count.echo.state != CLEAR
    pulse = 0.0 if is_deaf else count.presence.pulse
    trust = pulse**_PULSE_POWER * count.rival_age_s / (count.rival_age_s + _BELIEF_SETTLES_S)
    trust *= _heed(count) * (1 - _WARY_DISTRUST * _wariness(count))
    attack_trust = pulse**_ATTACK_POWER
    looseness, doubt = 1 + _YOUNG_LOOSENESS / (1 + count.right_s / _YOUNG_S), 1.0
    if is_counted(count, intent):
        count.shaken += STEP_S * _SHAKE_RATE * count.own.grid.models[FREE].weight
        looseness, doubt = _COUNTED_LOOSENESS, min(_COUNTED_DOUBT + count.shaken, _SHAKEN_DOUBT)
    if intent.phase_song == count.song:
        doubt = 0.0
    looseness *= intent.looseness
    has_checked = listen(
        count.own, belief, estimate, envelope, now_s, trust, attack_trust, looseness, doubt
    )
    if has_checked and count.own.attack_s:
        models = count.own.grid.models
        weight = models[0].weight + models[1].weight
        count.steadiness += _STEADINESS_RATE * (weight - count.steadiness)
    if count.mode == HOLDING:
        _mark_sure(count, now_s)
    elif count.mode == FOLLOWING and not is_deaf:
        _weigh_rival(count, intent, estimate.support, now_s)
    return has_checked
