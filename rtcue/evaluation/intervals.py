"""95% percentile bootstrap intervals over clips. They are seeded, so a run repeats exactly."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000
# Resamples are drawn in batches, which is quick for few clips and bounds memory for many.
_BATCHES = 10
_BATCH = RESAMPLES // _BATCHES


class Interval(NamedTuple):
    """An estimate and its bounds. All are NaN when there is nothing to estimate from."""

    mean: float
    low: float
    high: float


def _interval(statistics: Callable[[np.ndarray], ArrayLike], count: int) -> Interval:
    """`statistics` gives a value for each row of indices."""
    if count == 0:
        return Interval(np.nan, np.nan, np.nan)
    draws = np.random.default_rng(0)
    shape = (_BATCH, count)
    values = np.ravel([statistics(draws.integers(count, size=shape)) for _ in range(_BATCHES)])
    values = values[~np.isnan(values)]
    low, high = (
        np.percentile(values, [2.5, 97.5], method="nearest") if len(values) else (np.nan, np.nan)
    )
    return Interval(float(np.ravel(statistics(np.arange(count)[None]))[0]), float(low), float(high))


def _known(values: ArrayLike) -> np.ndarray:
    values = np.asarray(values, float)
    return values[~np.isnan(values)]


def bootstrap(statistic: Callable[[np.ndarray], float], count: int) -> Interval:
    """The interval of any statistic of `count` clips, which is given the indices of those drawn."""
    return _interval(lambda rows: [statistic(drawn) for drawn in rows], count)


def mean_interval(values: ArrayLike) -> Interval:
    """The mean of one value a clip. NaN marks a clip that has none."""
    known = _known(values)
    return _interval(lambda rows: known[rows].mean(axis=1), len(known))


def median_interval(values: ArrayLike) -> Interval:
    """The median of one value a clip. NaN marks a clip that has none."""
    known = _known(values)
    return _interval(lambda rows: np.median(known[rows], axis=1), len(known))


def paired_interval(first: ArrayLike, second: ArrayLike) -> Interval:
    """The mean of `first - second`, for two systems scored on the same clips in the same order."""
    if np.shape(first) != np.shape(second):
        raise ValueError("a paired interval needs both systems' scores on the same clips")
    return mean_interval(np.subtract(first, second))
