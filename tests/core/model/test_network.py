import numpy as np
import pytest
from scipy import signal

from rtcue.core.kernel import new_record
from rtcue.core.model import network
from rtcue.core.model.filter import TEMPI, TEMPO_EVIDENCE
from rtcue.core.model.weights import load_weights


def delayed(x, steps):
    return np.pad(x, ((steps, 0), (0, 0)))[: len(x)]


def dense(x, layer):
    return x @ layer[:-1].astype(float) + layer[-1]


def reference(weights, features):
    first, *blocks, middle, by_lag, last = weights.layers
    x = dense(features, first)
    for block, dilation in enumerate(weights.dilations):
        if block == weights.near_blocks:
            near = dense(x, middle)
            embedding, accent = np.tanh(near[:, :-1]), near[:, -1]
            similarity = [
                (embedding * delayed(embedding, lag + 1)).sum(1) for lag in range(network.LAGS)
            ]
            by_tempo, recalled = np.split(dense(np.transpose(similarity), by_lag), [TEMPI], 1)
            x = x + signal.lfilter([network.MEMORY_RATE], [1, network.MEMORY_RATE - 1], recalled, 0)
        taps = np.hstack([delayed(x, tap * dilation) for tap in range(3)])
        x = x + dense(np.maximum(dense(taps, blocks[2 * block]), 0), blocks[2 * block + 1])
    out = dense(x, last)
    out[:, TEMPO_EVIDENCE : TEMPO_EVIDENCE + TEMPI] += by_tempo
    return np.column_stack([out, accent])


@pytest.mark.parametrize("name", ["full", "small"])
def test_the_kernel_matches_plain_numpy(name):
    weights, state = load_weights(name), new_record(network.NETWORK)
    network.prepare_network(state, weights.layers, weights.dilations, weights.near_blocks)
    shape = 450, len(weights.layers[0]) - 1
    features = np.random.default_rng(0).normal(0.3, 0.6, shape).astype(np.float32)
    outputs = []
    for step in features:
        network.run_network(state, step)
        outputs.append([*state["out"][: network.BEAT_OUTPUT + 1], state["accent"]])
    np.testing.assert_allclose(outputs, reference(weights, features), atol=0.01)
