"""The likeliest states of a small hidden Markov model."""

import numpy as np

from rtcue.core.kernel import Floats, kernel


@kernel
def _decode(scores: Floats, moves: Floats, sources: Floats, states: Floats) -> None:
    count, size = scores.shape
    for i in range(1, count):
        for state in range(size):
            best = -np.inf
            for source in range(size):
                if scores[i - 1, source] + moves[source, state] > best:
                    best, sources[i, state] = scores[i - 1, source] + moves[source, state], source
            scores[i, state] += best
    for state in range(size):
        if scores[count - 1, state] > scores[count - 1, states[count - 1]]:
            states[count - 1] = state
    for i in range(count - 1, 0, -1):
        states[i - 1] = sources[i, states[i]]


def likeliest_states(log_likelihoods: np.ndarray, log_transitions: np.ndarray) -> np.ndarray:
    """Likelihoods are by (time, state), and transitions by (from, to)."""
    scores = np.array(log_likelihoods, float, order="C")
    states = np.zeros(len(scores), np.int64)
    if len(scores):
        _decode(scores, log_transitions.astype(float), np.zeros(scores.shape, np.uint8), states)
    return states
