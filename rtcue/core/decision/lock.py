"""Whether there is music to follow: listening, locked, or coasting through a break."""

import numpy as np

from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.units import STEP_S

LISTENING, LOCKED, COASTING = range(3)

COAST_S = 9.0
"""An 8 s break, and time to hear that it is over."""
# A lock shorter than this was probably false, and earns no coasting.
_EARNED_AFTER_S = 2.5
_PULSE_RATE = STEP_S / 0.25
_PROOF_TO_LOCK = 1.0
_PROOF_TO_RESUME = 0.25
_DOUBT_TO_COAST = 0.4

LOCK = layout(
    state=np.int64,
    pulse=np.float64,  # The probability that there is one, smoothed.
    proof=np.float64,  # Seconds of log odds against the present state.
    locked_s=np.float64,
    coast_left_s=np.float64,
)


@inner_kernel
def coast(lock: Record, seconds: float) -> None:
    lock.state, lock.proof, lock.coast_left_s = COASTING, 0.0, seconds


@inner_kernel
def update_lock(lock: Record, pulse_logit: float, support: float) -> None:
    pulse_logit = min(max(pulse_logit, -4.0), 5.0)
    lock.pulse += _PULSE_RATE * (1 / (1 + np.exp(-pulse_logit)) - lock.pulse)
    if lock.state == LOCKED:
        lock.locked_s += STEP_S
        lock.proof = max(lock.proof - STEP_S * (pulse_logit + 0.5), 0.0)
        if lock.proof > _DOUBT_TO_COAST:
            coast(lock, COAST_S if lock.locked_s > _EARNED_AFTER_S else 0.0)
        return
    listening = lock.state == LISTENING
    doubt = 1.5 - 2 * support if listening else 0.0
    lock.proof = max(lock.proof + STEP_S * (pulse_logit - doubt), 0.0)
    lock.coast_left_s -= STEP_S
    if lock.proof > (_PROOF_TO_LOCK if listening else _PROOF_TO_RESUME):
        lock.state, lock.proof = LOCKED, 0.0
    elif not listening and lock.coast_left_s <= 0:
        lock.state, lock.locked_s = LISTENING, 0.0
