"""A grid that listens: on each beat it reads the belief near itself, and finds the attack."""

import numpy as np

from rtcue.core.decision.attack import REACH_S, WAIT_S, find_attack
from rtcue.core.decision.grid import GRID, advance_grid, beats_at, observe
from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.model.estimate import peak_near

# The belief may be at another metrical level and still agree with a grid. Each level has the
# belief's period over the grid's, how many phases of it agree, and how far it is trusted.
# Half the tempo is trusted more than twice it, because half-time sections are common.
_LEVEL_RATIOS = np.array([1, 2, 1 / 2, 1, 2, 3 / 2, 2 / 3, 4 / 3, 3 / 4, 3, 1 / 3, 4, 1 / 4])
_LEVEL_PHASES = np.array([1, 2, 1, 2, 4, 3, 2, 4, 3, 3, 1, 4, 1])
_LEVEL_TRUST = np.array([1.0, 0.94, 0.5, 0.3, 0.25, 0.49, 0.37, 0.28, 0.25, 0.3, 0.37, 0.55, 0.48])
_LEVELS = 13
_OCTAVE_LEVELS = 3

# The belief is read once when the beat has sounded, and again before the next is decided.
_FIRST_LOOK_BEATS = 0.25
_SECOND_LOOK_BEATS = 0.79
# A peak of the belief is a measurement whose spread grows with the peak's own width. A small peak
# is trusted less, and a false one could lie anywhere in the range.
_BELIEF_SPREAD_S = 0.01
_PEAK_WIDTH_WEIGHT = 1.0
_BELIEF_TRUST = 0.92
_HALF_TRUSTED_MASS = 0.03
_BELIEF_RANGE_BEATS = 1.0
_ATTACK_TRUST = 0.56
# An attack far from where the belief has the beat may be the follower's own sound, which would
# only confirm whatever the grid had said.
_BELIEVED_ATTACK_S = 0.02
_BELIEF_VETO = 0.5
# An attack with less than this share of the usual energy is ignored.
_FAINTEST_ATTACK = 1e-3
# The rates are the weight of each new beat in a running mean.
_ATTACK_SHARE_RATE = 0.2
_FIT_RATE = 0.66
_FIT_WITH_NO_ATTACK = 0.98
_ERROR_RATE = 0.3
_LEAST_ERROR_S = 0.001
_NEW_ERROR_S = 0.015

LISTENER = layout(
    grid=GRID,
    keeps_octave=np.bool_,  # If so, the belief is trusted in full at half or twice the tempo.
    has_checked=np.bool_,  # Whether the attack of the grid's present beat has been looked for.
    attack_s=np.float64,  # That attack, or 0 if there was none.
    attack_energy=np.float64,  # The usual energy of recent attacks.
    attack_share=np.float64,  # The share of recent beats that had one.
    fit=np.float64,  # The recent log likelihood ratio of an attack, against chance.
    log_error=np.float64,  # The recent logarithm of an attack's distance from the grid.
    own_mass=np.float64,  # The belief in this tempo and phase.
    octave_mass=np.float64,  # The trusted belief in half or twice this tempo, in step with it,
    related_mass=np.float64,  # and in any other level that agrees with it.
)


@inner_kernel
def restart_listener(listener: Record) -> None:
    """Call this when the grid has been started afresh."""
    listener.has_checked, listener.fit, listener.log_error = False, 0.0, np.log(_NEW_ERROR_S)
    listener.own_mass, listener.octave_mass, listener.related_mass = 0.5, 0.0, 0.0


@inner_kernel
def _read_belief(
    listener: Record, belief: Record, estimate: Record, now_s: float, trust: float, doubt: float
) -> float:
    """Returns the time at which the belief has the grid's present beat."""
    grid = listener.grid
    beats = beats_at(grid, now_s)
    best_mass = ahead_beats = width_s = listener.octave_mass = listener.related_mass = 0.0
    for level in range(_LEVELS):
        ratio = _LEVEL_RATIOS[level]
        period_s, phase = ratio * grid.period_s, (beats - grid.index) / ratio
        mass, ahead, width = peak_near(estimate, belief, period_s, phase, _LEVEL_PHASES[level])
        if level >= _OCTAVE_LEVELS or not listener.keeps_octave:
            mass *= _LEVEL_TRUST[level] ** doubt
        if level == 0:
            listener.own_mass = mass
        elif level < _OCTAVE_LEVELS:
            listener.octave_mass = max(listener.octave_mass, mass)
        else:
            listener.related_mass = max(listener.related_mass, mass)
        if mass > best_mass:
            best_mass, ahead_beats, width_s = mass, ahead * ratio, width * period_s
        if mass > 0.6:
            break
    trust *= _BELIEF_TRUST * best_mass / (best_mass + _HALF_TRUSTED_MASS)
    spread_s = _BELIEF_SPREAD_S + _PEAK_WIDTH_WEIGHT * width_s
    observe(grid, beats + ahead_beats, now_s, spread_s, trust, _BELIEF_RANGE_BEATS * grid.period_s)
    return now_s - (beats + ahead_beats - grid.index) * grid.period_s


@inner_kernel
def _check_attack(listener: Record, envelope: Record, believed_s: float, trust: float) -> None:
    grid = listener.grid
    attack_s, energy = find_attack(envelope, grid.beat_s)
    fit, listener.attack_s = -_FIT_WITH_NO_ATTACK, 0.0
    if energy > _FAINTEST_ATTACK * listener.attack_energy:
        log_error = np.log(abs(attack_s - grid.beat_s) + _LEAST_ERROR_S)
        listener.log_error += _ERROR_RATE * (log_error - listener.log_error)
        nearness = np.exp(-0.5 * min(((attack_s - believed_s) / _BELIEVED_ATTACK_S) ** 2, 30.0))
        trust *= 1 - _BELIEF_VETO * min(listener.own_mass, 1.0) * (1 - nearness)
        ratio = observe(grid, float(grid.index), attack_s, 0.0, trust * _ATTACK_TRUST, 2 * REACH_S)
        fit, listener.attack_s = np.log(ratio), attack_s
    listener.attack_share += _ATTACK_SHARE_RATE * ((listener.attack_s > 0) - listener.attack_share)
    listener.fit += _FIT_RATE * (fit - listener.fit)
    # One crash of the microphone must not make the attacks after it seem faint.
    energy = min(energy, 30 * listener.attack_energy + 1e-15)
    listener.attack_energy += 0.1 * (energy - listener.attack_energy) + 1e-30


@inner_kernel
def listen(
    listener: Record,
    belief: Record,
    estimate: Record,
    envelope: Record,
    now_s: float,
    trust: float,
    attack_trust: float,
    looseness: float,
    doubt: float,
) -> bool:
    """Call this on every step. Returns whether the attack of a beat has just been looked for.

    `trust` is in the belief. If that and `attack_trust` are 0, the grid only runs on.
    With a `doubt` of 0, a belief at another level is trusted as much as one at the grid's own.
    """
    grid = listener.grid
    passed_s = now_s - grid.beat_s
    if not listener.has_checked:
        if passed_s < max(WAIT_S, min(_FIRST_LOOK_BEATS * grid.period_s, 0.2)):
            return False
        believed_s = _read_belief(listener, belief, estimate, now_s, trust, doubt)
        _check_attack(listener, envelope, believed_s, attack_trust)
        listener.has_checked = True
        return True
    if passed_s >= _SECOND_LOOK_BEATS * grid.period_s:
        advance_grid(grid, looseness)
        _read_belief(listener, belief, estimate, now_s, trust, doubt)
        listener.has_checked = False
    return False
