"""Whether there is music to follow, from the network's logit that a pulse is sounding."""

import numpy as np

from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.units import STEP_S

_PULSE_RATE = STEP_S / 0.25
# These are in seconds of log odds.
_PROOF_TO_BEGIN = 1.0
_PROOF_TO_RESUME = 0.25
_PROOF_OF_A_BREAK = 0.4
# The network's pulse lingers after a band stops dead. A room that has stayed this far below its
# usual power, for longer than the slowest beat, has no music in it.
_HUSH = 1e-3
_HUSH_S = 1.55
_POWER_RATE = STEP_S / 4.0
_LEAST_LOGIT, _MOST_LOGIT = -4.0, 5.0

PRESENCE = layout(
    has_music=np.bool_,
    pulse=np.float64,  # The probability that there is a pulse, smoothed.
    logit=np.float64,
    proof=np.float64,  # Against `has_music`.
    usual_power=np.float64,
    hushed_s=np.float64,
)


@inner_kernel
def hear_presence(
    presence: Record, pulse_logit: float, power: float, support: float, is_in_song: bool
) -> None:
    """Take one step. A new song must also show a clear tempo, which `support` measures."""
    is_hushed = power <= _HUSH * presence.usual_power
    presence.hushed_s = (presence.hushed_s + STEP_S) * is_hushed
    # The limit keeps one crash of the microphone from making the music after it seem hushed.
    power = min(power, 100 * presence.usual_power + 1e-12)
    presence.usual_power += _POWER_RATE * (power + 1e-30 - presence.usual_power)
    logit = min(max(pulse_logit, _LEAST_LOGIT), _MOST_LOGIT)
    if presence.hushed_s > _HUSH_S:
        logit = _LEAST_LOGIT
    presence.logit = logit
    presence.pulse += _PULSE_RATE * (1 / (1 + np.exp(-logit)) - presence.pulse)
    if presence.has_music:
        against, needed = -logit - 0.5, _PROOF_OF_A_BREAK
    elif is_in_song:
        against, needed = logit, _PROOF_TO_RESUME
    else:
        against, needed = logit - 1.5 + 2 * support, _PROOF_TO_BEGIN
    presence.proof = max(presence.proof + STEP_S * against, 0.0)
    if presence.proof > needed:
        presence.has_music, presence.proof = not presence.has_music, 0.0
