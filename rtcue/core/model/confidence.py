"""The probability that a beat is right: a logistic model of what the belief and the count know."""

import numpy as np

from rtcue.core.kernel import Floats, Record, inner_kernel, layout

# Weights files hold a coefficient for each, in this order, so new ones go at the end.
PREDICTORS = (
    "posterior",
    "recent_posterior",
    "support",
    "knn_agreement",
    "salience",
    "regularity",
    "timing_error",
    "time_since_jump",
    "tempo",
    "bar_network",
    "attack_fit",
    "rival_proof",
    "time_right",
    "pulse",
    "own_level",
    "half_or_double",
    "attack_share",
    "steadiness",
)
_COUNT = len(PREDICTORS)
_RECENT_RATE = 0.25

CONFIDENCE = layout(
    coefficients=(np.float64, _COUNT + 1),
    predictors=(np.float64, _COUNT),
    value=np.float64,
)


@inner_kernel
def _logit(probability: float) -> float:
    return np.log((probability + 0.003) / (1.003 - min(probability, 1.0)))


@inner_kernel
def judge_beat(
    confidence: Record,
    posterior: float,
    support: float,
    on_beat_logit: float,
    selection: Record,
    count: Record,
    now_s: float,
) -> None:
    """`posterior` is the belief in this beat, and `support` is that in the belief's best guess."""
    predictors: Floats = confidence.predictors
    predictors[0] = _logit(posterior)
    predictors[1] += _RECENT_RATE * (predictors[0] - predictors[1])
    predictors[2] = _logit(support)
    predictors[3] = selection.agreement
    predictors[4] = selection.salience
    predictors[5] = selection.regularity
    predictors[6] = count.own.log_error - np.log(0.01)
    predictors[7] = np.log(1 + min(now_s - count.jumped_s, 20.0))
    predictors[8] = np.log(0.5 / count.own.grid.period_s)
    predictors[9] = min(max(on_beat_logit, -6.0), 6.0)
    predictors[10] = count.own.fit
    predictors[11] = np.sqrt(min(count.proof, 4.0))
    predictors[12] = np.log(1 + min(count.right_s, 30.0))
    predictors[13] = _logit(count.presence.pulse)
    predictors[14] = _logit(count.own.own_mass)
    predictors[15] = count.own.octave_mass
    predictors[16] = count.own.attack_share
    predictors[17] = count.steadiness
    logit = confidence.coefficients[_COUNT]
    for i in range(_COUNT):
        logit += confidence.coefficients[i] * predictors[i]
    confidence.value = 1 / (1 + np.exp(-logit))
