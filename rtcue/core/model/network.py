"""The beat network: dilated causal convolutions over the features, one step at a time.

The near blocks span single sounds, and give an embedding of each step. Its self-similarity by lag
is evidence about tempo, and a running mean of that feeds the far blocks, which span whole bars.
"""

from collections.abc import Sequence

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel
from rtcue.core.lanes import load, store, zeros
from rtcue.core.model.features import BAND_FEATURES, FEATURE_COUNT
from rtcue.core.model.filter import EVIDENCE, TEMPI, TEMPO_EVIDENCE
from rtcue.core.model.layers import (
    MAX_OUTPUTS,
    MAX_WIDTH,
    RUN,
    apply_layer,
    fits,
    network_layout,
    prepare_layers,
    run_block,
)
from rtcue.core.units import STEP_S
from rtcue.core.vector import sigmoid

LAGS = 192
EMBEDDING_SIZE = 16
MEMORY_RATE = STEP_S / 2.0

# The outputs: the filter's evidence, then logits of the place in a bar of four or of three,
# of there being a pulse at all, and of a beat having just sounded.
BAR_PLACES = 7
BAR_OUTPUT = EVIDENCE
PULSE_OUTPUT = BAR_OUTPUT + BAR_PLACES
BEAT_OUTPUT = PULSE_OUTPUT + 1

NETWORK = network_layout(
    max_weights=1 << 19,
    max_past=1 << 16,
    # Each row is there twice over, so that any LAGS in a row are contiguous.
    past_embeddings=(f32, (EMBEDDING_SIZE, 2 * LAGS)),
    similarity=(f32, LAGS),
    by_lag=(f32, MAX_OUTPUTS),
    memory=(f32, MAX_WIDTH),
    near_blocks=np.int64,
    accent=f32,  # The logit that the sound just heard is a downbeat, whatever the metre.
)


def is_network(layers: Sequence[Floats], dilations: Floats, near_blocks: int) -> bool:
    """After the blocks come the layers for the embedding, for its similarities, and the outputs."""
    inputs, width = layers[0].shape
    last = [
        (width + 1, EMBEDDING_SIZE + 1),
        (LAGS + 1, TEMPI + width),
        (width + 1, BEAT_OUTPUT + 1),
    ]
    return (
        fits(NETWORK, layers, dilations, last)
        and inputs - 1 in (BAND_FEATURES, FEATURE_COUNT)
        and 0 <= near_blocks < len(dilations)
    )


def prepare_network(
    network: Record, layers: Sequence[Floats], dilations: Floats, near_blocks: int
) -> None:
    prepare_layers(network, layers, dilations)
    network["near_blocks"] = near_blocks


@inner_kernel
def _compare_with_past(network: Record) -> None:
    embedding = network.hidden
    apply_layer(network, 2 * network.blocks + 1, network.stream, embedding)
    network.accent = embedding[EMBEDDING_SIZE]
    for channel in range(EMBEDDING_SIZE):
        embedding[channel] = f32(2) * sigmoid(f32(2) * embedding[channel]) - f32(1)
    newest = LAGS - network.steps % LAGS
    for lag in range(0, LAGS, RUN):
        similarity = zeros(RUN)
        for channel in range(EMBEDDING_SIZE):
            past = load(network.past_embeddings, channel * 2 * LAGS + newest + lag, RUN)
            similarity += past * embedding[channel]
        store(network.similarity, lag, similarity)
    for channel in range(EMBEDDING_SIZE):
        row = network.past_embeddings[channel]
        row[newest - 1] = row[newest - 1 + LAGS] = embedding[channel]
    apply_layer(network, 2 * network.blocks + 2, network.similarity, network.by_lag)
    for i in range(0, network.width, RUN):
        memory = load(network.memory, i, RUN)
        memory += MEMORY_RATE * (load(network.by_lag, TEMPI + i, RUN) - memory)
        store(network.memory, i, memory)
        store(network.stream, i, load(network.stream, i, RUN) + memory)


@kernel
def run_network(network: Record, features: Floats) -> None:
    """Fill `out` and `accent`."""
    apply_layer(network, np.int64(0), features, network.stream)
    for block in range(network.blocks):
        if block == network.near_blocks:
            _compare_with_past(network)
        run_block(network, block)
    apply_layer(network, 2 * network.blocks + 3, network.stream, network.out)
    for row in range(TEMPI):
        network.out[TEMPO_EVIDENCE + row] += network.by_lag[row]
    network.steps += 1
