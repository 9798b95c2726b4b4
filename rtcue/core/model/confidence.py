"""The probability that a beat is right: a logistic model of the predictors that the engine has."""

import numpy as np

from rtcue.core.kernel import Floats, Record, inner_kernel, layout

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
    selection: Record,
    timing_error_s: float,
    since_jump_s: float,
    period_s: float,
) -> None:
    predictors: Floats = confidence.predictors
    predictors[0] = _logit(posterior)
    predictors[1] += _RECENT_RATE * (predictors[0] - predictors[1])
    predictors[2] = _logit(support)
    predictors[3], predictors[4], predictors[5] = (
        selection.agreement,
        selection.salience,
        selection.regularity,
    )
    predictors[6] = np.log(timing_error_s / 0.01)
    predictors[7] = np.log(1 + min(since_jump_s, 20.0))
    predictors[8] = np.log(0.5 / period_s)
    logit = confidence.coefficients[_COUNT]
    for i in range(_COUNT):
        logit += confidence.coefficients[i] * predictors[i]
    confidence.value = 1 / (1 + np.exp(-logit))
