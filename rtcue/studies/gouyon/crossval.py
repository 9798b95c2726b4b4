"""Ten-fold cross-validation of the engine's k-NN, on many subsets of the features at once."""

from collections.abc import Sequence

import numpy as np

from rtcue.core.kernel import Floats, f32, kernel
from rtcue.core.selection.knn import NEIGHBOURS, vote

FOLDS = 10


def deal_folds(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random fold for each instance, with both classes spread evenly, as Weka does."""
    folds = np.empty(len(labels), int)
    folds[np.lexsort([rng.random(len(labels)), labels])] = np.arange(len(labels)) % FOLDS
    return folds


def cross_validate(
    instances: np.ndarray, labels: np.ndarray, folds: np.ndarray, subsets: Sequence[Sequence[int]]
) -> np.ndarray:
    """For each subset of the columns of `instances`, the mean accuracy of the folds in percent."""
    members = np.concatenate(subsets)
    starts = np.cumsum([0, *map(len, subsets)])
    # With each subset's columns side by side, the kernel takes a subset as a slice.
    instances, labels = instances.astype(f32)[:, members], labels.astype(np.uint8)
    right = np.zeros((FOLDS, len(subsets)), np.int64)
    for fold in range(FOLDS):
        training, is_test = instances[folds != fold], folds == fold
        span = np.ptp(training, axis=0)
        scale = np.divide(1, span, out=np.zeros_like(span), where=span > np.finfo(f32).tiny)
        _count_right(
            np.ascontiguousarray(training.T),
            labels[~is_test],
            np.ascontiguousarray(instances[is_test]),
            labels[is_test],
            scale,
            starts,
            np.empty(len(training), f32),
            right[fold],
        )
    # The result is rounded, so that equal accuracies tie exactly.
    return np.round(100 * np.mean(right / np.bincount(folds)[:, None], axis=0), 9)


@kernel
def _count_right(
    examples: Floats,
    labels: Floats,
    queries: Floats,
    answers: Floats,
    scale: Floats,
    starts: Floats,
    distances: Floats,
    right: Floats,
) -> None:
    for subset in range(len(right)):
        start, end = starts[subset], starts[subset + 1]
        for i in range(len(queries)):
            query = queries[i, start:end]
            votes = vote(
                examples[start:end], labels, len(labels), query, scale[start:end], distances
            )
            right[subset] += (2 * votes > NEIGHBOURS) == (answers[i] == 1)
