"""The causal network: dilated convolutions over the features, one step at a time.

The near blocks span single sounds, and give an embedding of each step. Its self-similarity by lag
is evidence about tempo, and a running mean of that feeds the far blocks, which span whole bars.
"""

from collections.abc import Sequence

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.lanes import load, rectify, store, zeros
from rtcue.core.model.filter import EVIDENCE, TEMPI, TEMPO_EVIDENCE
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

RUN = 32
"""Outputs are computed this many at a time, so a network's width is a multiple of it."""
MAX_WIDTH = 128
MAX_BLOCKS = 16
MAX_WEIGHTS = 1 << 19
MAX_PAST = 1 << 16
_MAX_LAYERS = 2 * MAX_BLOCKS + 4
_MAX_OUTPUTS = 256

_LAYER = layout(
    scale=(f32, _MAX_OUTPUTS),
    bias=(f32, _MAX_OUTPUTS),
    inputs=np.int64,
    outputs=np.int64,
    first_weight=np.int64,
)
NETWORK = layout(
    weights=(np.int16, MAX_WEIGHTS),  # As float32 they would not stay in a core's own cache.
    past=(f32, MAX_PAST),
    stream=(f32, MAX_WIDTH),
    taps=(f32, 3 * MAX_WIDTH),
    hidden=(f32, _MAX_OUTPUTS),
    past_embeddings=(
        f32,
        (EMBEDDING_SIZE, 2 * LAGS),
    ),  # Twice over, so that any LAGS in a row are contiguous.
    similarity=(f32, LAGS),
    by_lag=(f32, _MAX_OUTPUTS),
    memory=(f32, MAX_WIDTH),
    out=(f32, _MAX_OUTPUTS),
    layers=(_LAYER, _MAX_LAYERS),
    dilations=(np.int64, MAX_BLOCKS),
    first_past=(np.int64, MAX_BLOCKS),
    blocks=np.int64,
    near_blocks=np.int64,
    width=np.int64,
    steps=np.int64,
    accent=f32,  # The logit that the sound just heard is a downbeat, whatever the metre.
)


def prepare_network(
    network: Record, layers: Sequence[Floats], dilations: Floats, near_blocks: int
) -> None:
    """Each layer is (input, output) with its bias as a last row.

    Their order: first, two for each block, middle, by lag, last.
    """
    at = 0
    for layer, matrix in zip(network["layers"], layers, strict=False):
        padded = np.pad(matrix.astype(f32), ((0, 0), (0, -matrix.shape[1] % RUN)))
        weights, outputs = padded[:-1], padded.shape[1]
        scale = np.maximum(np.abs(weights).max(axis=0), 1e-6) / 32767
        runs = np.rint(weights / scale).reshape(len(weights), -1, RUN).swapaxes(0, 1)
        network["weights"][at : at + runs.size] = runs.ravel()
        layer["scale"][:outputs], layer["bias"][:outputs] = scale, padded[-1]
        layer["inputs"], layer["outputs"], layer["first_weight"] = len(weights), outputs, at
        at += runs.size
    width, blocks = layers[0].shape[1], len(dilations)
    network["width"], network["blocks"], network["near_blocks"] = width, blocks, near_blocks
    network["dilations"][:blocks] = dilations
    network["first_past"][1:blocks] = np.cumsum(2 * dilations * width)[:-1]


@inner_kernel
def _apply(network: Record, index: int, x: Floats, out: Floats) -> None:
    layer = network.layers[index]
    at = layer.first_weight
    for first in range(0, layer.outputs, RUN):
        # Two sums, so that each multiplication need not wait for the one before.
        even, odd = zeros(RUN), zeros(RUN)
        for i in range(0, layer.inputs, 2):
            even += load(network.weights, at, RUN) * x[np.uint32(i)]
            odd += load(network.weights, at + RUN, RUN) * x[np.uint32(i + 1)]
            at += 2 * RUN
        scaled = (even + odd) * load(layer.scale, first, RUN)
        store(out, first, scaled + load(layer.bias, first, RUN))


@inner_kernel
def _run_block(network: Record, block: int) -> None:
    width, dilation = network.width, network.dilations[block]
    oldest = network.first_past[block] + network.steps % (2 * dilation) * width
    older = network.first_past[block] + (network.steps + dilation) % (2 * dilation) * width
    for i in range(0, width, RUN):
        now = load(network.stream, i, RUN)
        store(network.taps, i, now)
        store(network.taps, width + i, load(network.past, older + i, RUN))
        store(network.taps, 2 * width + i, load(network.past, oldest + i, RUN))
        store(network.past, oldest + i, now)
    _apply(network, 2 * block + 1, network.taps, network.hidden)
    for i in range(0, width, RUN):
        store(network.taps, i, rectify(load(network.hidden, i, RUN)))
    _apply(network, 2 * block + 2, network.taps, network.hidden)
    for i in range(0, width, RUN):
        store(network.stream, i, load(network.stream, i, RUN) + load(network.hidden, i, RUN))


@inner_kernel
def _compare_with_past(network: Record) -> None:
    embedding = network.hidden
    _apply(network, 2 * network.blocks + 1, network.stream, embedding)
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
    _apply(network, 2 * network.blocks + 2, network.similarity, network.by_lag)
    for i in range(0, network.width, RUN):
        memory = load(network.memory, i, RUN)
        memory += MEMORY_RATE * (load(network.by_lag, TEMPI + i, RUN) - memory)
        store(network.memory, i, memory)
        store(network.stream, i, load(network.stream, i, RUN) + memory)


@kernel
def run_network(network: Record, features: Floats) -> None:
    """Fill `out` and `accent`."""
    _apply(network, np.int64(0), features, network.stream)
    for block in range(network.blocks):
        if block == network.near_blocks:
            _compare_with_past(network)
        _run_block(network, block)
    _apply(network, 2 * network.blocks + 3, network.stream, network.out)
    for row in range(TEMPI):
        network.out[TEMPO_EVIDENCE + row] += network.by_lag[row]
    network.steps += 1
