"""What each beat says about its place in the bar, pooled from steps on the count's beats.

The last few seconds of steps are kept. When the count finds the beat, or jumps to another, they are
pooled again on the new beats, so that the bar need not be learnt from nothing.
"""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.model.bar_network import BAR_NETWORK, ON_BEAT_OUTPUT, run_bar_network
from rtcue.core.model.beat_features import BEAT_FEATURES, SUMMARY, forget_beats, pool_step
from rtcue.core.model.layers import forget_past
from rtcue.core.model.network import BAR_PLACES

# A step's row is its summary, then the beat network's logits: of each place in the bar, of the last
# sound being a downbeat, and of there being a pulse.
PLACES, ACCENT, PULSE = SUMMARY, SUMMARY + BAR_PLACES, SUMMARY + BAR_PLACES + 1
STEP_COLUMNS = PULSE + 1
RECENT_STEPS = 256

# Both networks are surer than they should be of music that they have not heard. The beat network
# also repeats what it said on earlier beats.
_BAR_NETWORK_TRUST = 0.6
_BEAT_NETWORK_TRUST, _BEAT_NETWORK_TRUST_ALONE = 0.12, 0.3
_LEAST_PROBABILITY = 0.01
# Near a beat it is unclear which of two beats the beat network's outputs speak of.
_EDGE_BEATS = 0.15

BAR_EVIDENCE = layout(
    network=BAR_NETWORK,
    features=BEAT_FEATURES,
    recent=(f32, (RECENT_STEPS, STEP_COLUMNS)),
    steps=np.int64,
    sums=(f32, STEP_COLUMNS - SUMMARY),
    weights=(f32, 2),  # The steps in the sums of the places and the pulse, and of the accent.
    # The rest is of the last complete beat, whose number is `features.index`.
    places=(f32, BAR_PLACES),  # Log-likelihoods.
    accent=f32,  # The logit that it is a downbeat, whatever the metre.
    pulse=f32,  # The probability that it was music.
)


@inner_kernel
def _clear_sums(e: Record) -> None:
    for i in range(len(e.sums)):
        e.sums[i] = 0
    e.weights[0] = e.weights[1] = 0


@kernel
def forget_evidence(e: Record) -> None:
    """Forget the beats that were pooled, but not the recent steps."""
    forget_beats(e.features)
    forget_past(e.network)
    _clear_sums(e)


@inner_kernel
def _judge_places(e: Record, level_agrees: bool) -> None:
    steps, has_network = max(e.weights[0], f32(1)), e.network.blocks > 0
    e.accent = e.sums[ACCENT - SUMMARY] / max(e.weights[1], f32(1))
    e.pulse = 1 / (1 + np.exp(-e.sums[PULSE - SUMMARY] / steps))
    total = 1e-30
    for place in range(BAR_PLACES):
        e.places[place] = np.exp(min(e.sums[place] / steps, 60.0))
        total += e.places[place]
    if has_network:
        run_bar_network(e.network, e.features.rhythm, e.features.chroma)
    trust = (_BEAT_NETWORK_TRUST if has_network else _BEAT_NETWORK_TRUST_ALONE) * level_agrees
    for place in range(BAR_PLACES):
        e.places[place] = trust * np.log(e.places[place] / total + _LEAST_PROBABILITY)
        e.places[place] += _BAR_NETWORK_TRUST * e.network.out[place]
    _clear_sums(e)


@kernel
def pool_row(e: Record, row: Floats, beats: float, period_s: float, level_agrees: bool) -> bool:
    """Add a step that ended this many beats into the count. True if that completed a beat.

    The beat network's places count only if it hears the beat at the count's own metrical level.
    """
    is_complete = pool_step(e.features, beats, period_s, row)
    if is_complete:
        _judge_places(e, level_agrees)
    if _EDGE_BEATS < beats % 1.0 < 1 - _EDGE_BEATS:
        is_early = beats % 1.0 < 0.5
        for column in range(SUMMARY, STEP_COLUMNS):
            e.sums[column - SUMMARY] += row[column] * (is_early or column != ACCENT)
        e.weights[0] += 1
        e.weights[1] += is_early
    return is_complete


@inner_kernel
def on_beat_logit(e: Record, index: int) -> float:
    """The bar network's logit that a coming beat of the count is a beat of the music, or 0."""
    ahead = index - e.features.index
    return e.network.out[ON_BEAT_OUTPUT + ahead - 1] if e.features.beats and 0 < ahead <= 2 else 0.0
