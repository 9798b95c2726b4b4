import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from rtcue.core.selection.knn import vote


def votes(examples, labels, count, query, scale):
    examples, query, scale = (np.array(x, np.float32) for x in (examples, query, scale))
    scratch = np.full(examples.shape[1], np.nan, np.float32)
    return vote(examples, np.array(labels, np.uint8), count, query, scale, scratch)


@pytest.mark.parametrize(("dimensions", "count"), [(1, 7), (3, 33), (24, 128), (100, 125)])
def test_vote_equals_scikit_learn(dimensions, count):
    rng = np.random.default_rng(dimensions)
    examples = rng.normal(size=(dimensions, 128)).astype(np.float32)
    queries = rng.normal(size=(100, dimensions)).astype(np.float32)
    labels = np.arange(128) % 2
    scale = rng.uniform(0.1, 10, dimensions) * (np.arange(dimensions) % 3 != 1)
    reference = KNeighborsClassifier(3).fit(examples.T[:count] * scale, labels[:count])
    expected = np.rint(3 * reference.predict_proba(queries * scale)[:, 1])
    assert [votes(examples, labels, count, query, scale) for query in queries] == list(expected)


def test_a_skipped_dimension_is_not_read():
    examples = [[0, 1, 2, 9], [np.nan] * 4]
    assert votes(examples, [1, 1, 0, 1], 4, [0, np.nan], [1, 0]) == 2


def test_the_earlier_of_equally_near_examples_wins():
    assert votes([[5] * 6], [1, 1, 1, 0, 0, 0], 6, [4], [1]) == 3
    assert votes([[5] * 6], [0, 0, 0, 1, 1, 1], 6, [4], [1]) == 0


@pytest.mark.parametrize("count", [0, 1, 2])
def test_fewer_than_three_examples_all_vote(count):
    assert votes([[0, 1, 2]], [1, 1, 1], count, [0], [1]) == count
