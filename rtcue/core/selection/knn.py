"""The k = 3 Euclidean nearest-neighbour vote, shared by the engine and the studies."""

import numpy as np

from rtcue.core.kernel import Floats, f32, kernel

NEIGHBOURS = 3


@kernel
def vote(
    examples: Floats, labels: Floats, count: int, query: Floats, scale: Floats, distances: Floats
) -> int:
    """How many of the three examples nearest to `query` have label 1.

    `examples` is (dimension, capacity), of which the first `count` columns are used. `scale`
    multiplies each dimension, and 0 skips it. Of equally near examples the earlier wins.
    `distances` is scratch.
    """
    for i in range(count):
        distances[i] = 0
    for d in range(len(scale)):
        factor = scale[d]
        if factor != 0:
            target = query[d]
            for i in range(count):
                gap = (examples[d, i] - target) * factor
                distances[i] += gap * gap
    first = second = third = f32(np.inf)
    first_vote = second_vote = third_vote = False
    for i in range(count):
        distance = distances[i]
        if distance < third:
            third, third_vote = distance, labels[i] == 1
            if third < second:
                second, third, second_vote, third_vote = third, second, third_vote, second_vote
                if second < first:
                    first, second, first_vote, second_vote = second, first, second_vote, first_vote
    return int(first_vote) + int(second_vote) + int(third_vote)
