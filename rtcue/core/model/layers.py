"""Dense layers and residual blocks of dilated causal convolutions, run one step at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.lanes import load, rectify, store, zeros

RUN = 32
"""Outputs are computed this many at a time, so a network's width is a multiple of it."""
MAX_WIDTH = 128
MAX_OUTPUTS = 256
_MAX_BLOCKS = 16
_MAX_LAYERS = 2 * _MAX_BLOCKS + 4

_LAYER = layout(
    scale=(f32, MAX_OUTPUTS),
    bias=(f32, MAX_OUTPUTS),
    inputs=np.int64,
    outputs=np.int64,
    first_weight=np.int64,
)


def network_layout(max_weights: int, max_past: int, **fields: Any) -> np.dtype:
    """The record of a network of at most this size, with fields of its own."""
    return layout(
        weights=(np.int16, max_weights),  # As float32 they would not stay in a core's own cache.
        past=(f32, max_past),
        stream=(f32, MAX_WIDTH),
        taps=(f32, 3 * MAX_WIDTH),
        hidden=(f32, MAX_OUTPUTS),
        out=(f32, MAX_OUTPUTS),
        **fields,
        layers=(_LAYER, _MAX_LAYERS),
        dilations=(np.int64, _MAX_BLOCKS),
        first_past=(np.int64, _MAX_BLOCKS),
        blocks=np.int64,
        width=np.int64,
        steps=np.int64,
    )


def fits(
    kind: np.dtype, layers: Sequence[Floats], dilations: Floats, last_shapes: list[tuple[int, int]]
) -> bool:
    """Whether these are a first layer, blocks and the last layers, and a record can hold them."""
    (inputs, width), blocks = layers[0].shape, len(dilations)
    shapes = [(inputs, width), *[(3 * width + 1, width), (width + 1, width)] * blocks, *last_shapes]
    return (
        [layer.shape for layer in layers] == shapes
        and all(np.isfinite(layer).all() for layer in layers)
        and width in range(RUN, MAX_WIDTH + 1, RUN)
        and 0 < blocks <= _MAX_BLOCKS
        and dilations.min() > 0
        and 2 * width * dilations.sum(dtype=float) <= kind["past"].shape[0]
        and sum(rows * (n + -n % RUN) for rows, n in shapes) <= kind["weights"].shape[0]
    )


def prepare_layers(network: Record, layers: Sequence[Floats], dilations: Floats) -> None:
    """Each layer is (input, output) with its bias as a last row.

    The first layer comes first, then two for each block, and then the network's own.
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
    network["width"], network["blocks"] = width, blocks
    network["dilations"][:blocks] = dilations
    network["first_past"][1:blocks] = np.cumsum(2 * dilations * width)[:-1]


@inner_kernel
def apply_layer(network: Record, index: int, x: Floats, out: Floats) -> None:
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
def run_block(network: Record, block: int) -> None:
    width, dilation = network.width, network.dilations[block]
    oldest = network.first_past[block] + network.steps % (2 * dilation) * width
    older = network.first_past[block] + (network.steps + dilation) % (2 * dilation) * width
    for i in range(0, width, RUN):
        now = load(network.stream, i, RUN)
        store(network.taps, i, now)
        store(network.taps, width + i, load(network.past, older + i, RUN))
        store(network.taps, 2 * width + i, load(network.past, oldest + i, RUN))
        store(network.past, oldest + i, now)
    apply_layer(network, 2 * block + 1, network.taps, network.hidden)
    for i in range(0, width, RUN):
        store(network.taps, i, rectify(load(network.hidden, i, RUN)))
    apply_layer(network, 2 * block + 2, network.taps, network.hidden)
    for i in range(0, width, RUN):
        store(network.stream, i, load(network.stream, i, RUN) + load(network.hidden, i, RUN))


@inner_kernel
def forget_past(network: Record) -> None:
    for i in range(0, len(network.past), RUN):
        store(network.past, i, zeros(RUN))
