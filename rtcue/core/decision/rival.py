"""When the count jumps.

A second listener, the rival, follows the belief's best guess, and starts afresh whenever that
jumps. The count takes the rival's place when the evidence for the rival has paid a price, which
grows with how long the count has been right.
"""

import numpy as np

from rtcue.core.decision.count import is_counted, is_in_range, is_octave_chosen, mark_sure
from rtcue.core.decision.grid import beats_at, copy_grid, start_grid, time_at
from rtcue.core.decision.listener import restart_listener
from rtcue.core.kernel import Record, inner_kernel
from rtcue.core.units import STEP_S

# The rival starts afresh when the belief's best guess is further from it than this.
_JUMP_BEATS = 0.17
_JUMP_TEMPO = 0.059
_GUESS_SPREAD_S = 0.027
_GUESS_TEMPO_SPREAD = 0.033
# The count and the rival agree when they are closer than this.
_AGREED_BEATS = 0.15
_AGREED_TEMPO = 0.033

# The proof for the rival is in seconds of log odds. It compares the belief in each grid, and how
# well each has predicted the attacks. Only part of it outlasts a fresh start of the rival.
_LEAST_MASS = 0.13
_FIT_WEIGHT = 0.8
_OWN_FIT_WEIGHT = 0.6
_PROOF_PULSE_POWER = 1.4
_PROOF_MARGIN = 0.11
_PROOF_KEPT = 0.31
# The price grows with the logarithm of the time for which the count has been right. Only a small
# part of that time still counts after a jump.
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

# In a breakdown, a filter sweep or a slowing flutter can look like a pulse. It has no attacks and
# its tempo slides, so a count that has been as steady as a machine pays it little heed.
_SLOW_SWEEP = 0.004
_SWEEP_MEMORY_S = 2.0
_LARGEST_SLIDE = 0.03
_SOFT_PRICE = 2.0
_SOFT_POWER = 0.5
_SOFT_AFTER_S = 1.2


@inner_kernel
def follow_best_guess(count: Record, estimate: Record, now_s: float) -> None:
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
def take_rival(count: Record, period_s: float, now_s: float) -> None:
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
def note_jump(count: Record, now_s: float) -> None:
    count.jumps += 1
    count.jumped_s, count.period_count = now_s, 0


@inner_kernel
def agrees(count: Record, now_s: float, latitude: float) -> bool:
    own, rival = count.own.grid, count.rival.grid
    off_beats = abs((beats_at(rival, now_s) - beats_at(own, now_s) + 0.5) % 1.0 - 0.5)
    off_tempo = abs(rival.period_s / own.period_s - 1)
    return off_beats < latitude * _AGREED_BEATS and off_tempo < latitude * _AGREED_TEMPO


@inner_kernel
def wariness(count: Record) -> float:
    """From 0 to 1: how far the count is an established machine, and the sound without attacks."""
    softness = (1 - max(count.own.attack_share, count.rival.attack_share)) ** _SOFT_POWER
    softness *= 1 - 1 / (1 + (count.since_sharp_s / _SOFT_AFTER_S) ** 6)
    settled = min(count.right_s / _OCTAVE_SETTLES_S, 1.0) ** 2
    return count.steadiness * softness * settled


@inner_kernel
def heed(count: Record) -> float:
    """The share of the belief's evidence that is heeded, which falls as its tempo slides."""
    return 1 / (1 + wariness(count) * (count.sweep / _SLOW_SWEEP) ** 2)


@inner_kernel
def weigh_rival(count: Record, intent: Record, support: float, now_s: float) -> None:
    own, pulse = count.own, count.presence.pulse
    is_confirmed = pulse * max(own.own_mass, own.octave_mass) > _SURE_MASS
    count.confirmed_s = (count.confirmed_s + STEP_S) * is_confirmed
    if count.confirmed_s > _SURE_AFTER_S:
        mark_sure(count, now_s - _BELIEF_LAG_S)
        count.shaken = 0.0
    if agrees(count, now_s, 1.0):
        count.right_s += STEP_S * support * pulse
        count.proof = 0.0
        return

    # Belief at a related level speaks for the count, as far as the count's octave is settled.
    is_chosen = is_octave_chosen(count, intent)
    settled = min(count.right_s / _OCTAVE_SETTLES_S, 1.0) ** 2 * is_in_range(count, intent)
    if is_chosen or intent.phase_song == count.song:
        settled = 1.0
    count.right_s += STEP_S * own.octave_mass * pulse * is_chosen
    related_mass = max(own.octave_mass, own.related_mass)
    mass = max(own.own_mass, settled * related_mass)
    odds = np.log((support + _LEAST_MASS) / (mass + _LEAST_MASS))
    odds += (1 - mass) * (_FIT_WEIGHT * count.rival.fit - _OWN_FIT_WEIGHT * own.fit)
    gain = pulse**_PROOF_PULSE_POWER * heed(count) * odds - _PROOF_MARGIN
    count.proof = max(count.proof + STEP_S * gain, 0.0)

    price = _LEAST_PRICE + _PRICE_GROWTH * np.log1p(count.right_s / _PRICE_AFTER_S)
    price *= (1 + _SOFT_PRICE * wariness(count)) / np.sqrt(intent.looseness)
    if count.proof > price + _COUNTED_PRICE * is_counted(count, intent):
        is_by_hand = intent.octave_song == count.song
        chosen_s = intent.chosen_period_s if is_by_hand else intent.expected_period_s
        # Going by the count's period alone, a run of jumps could wander to another octave.
        take_rival(count, np.sqrt(chosen_s * own.grid.period_s) * is_chosen, now_s)
        note_jump(count, now_s)
        count.right_s, count.shaken = _CREDIT_KEPT * count.right_s, 1.0
