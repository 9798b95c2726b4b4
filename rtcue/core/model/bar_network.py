"""The bar network: dilated causal convolutions over beat-synchronous features, once a beat.

Its harmony detectors are tried in all twelve keys with the same weights, and each keeps its best
match, so that a cadence learnt in one key is known in every other.
"""

from collections.abc import Sequence

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, kernel
from rtcue.core.model.beat_features import CHROMA_ROWS, RHYTHM_FEATURES
from rtcue.core.model.layers import RUN, apply_layer, fits, network_layout, run_block
from rtcue.core.model.network import BAR_PLACES
from rtcue.core.vector import copy

HARMONY_DETECTORS = RUN

# The outputs are the log-likelihoods of the beat's place in a bar of four or of three, and then
# the logits that the next beat of the count, and the one after it, are beats of the music.
ON_BEAT_OUTPUT = BAR_PLACES
BAR_NETWORK_OUTPUTS = ON_BEAT_OUTPUT + 2

BAR_NETWORK = network_layout(
    max_weights=1 << 17,
    max_past=1 << 13,
    inputs=(f32, RHYTHM_FEATURES + HARMONY_DETECTORS),
    transposed=(f32, 12 * CHROMA_ROWS),
)


def is_bar_network(layers: Sequence[Floats], dilations: Floats) -> bool:
    """After the blocks come the layers for the harmony detectors and for the outputs."""
    inputs, width = layers[0].shape
    last = [(12 * CHROMA_ROWS + 1, HARMONY_DETECTORS), (width + 1, BAR_NETWORK_OUTPUTS)]
    has_inputs = inputs == RHYTHM_FEATURES + HARMONY_DETECTORS + 1
    return has_inputs and fits(BAR_NETWORK, layers, dilations, last)


@kernel
def run_bar_network(network: Record, rhythm: Floats, chroma: Floats) -> None:
    """Fill `out`, from the features of one beat."""
    copy(rhythm, network.inputs, RHYTHM_FEATURES)
    harmony = network.inputs[RHYTHM_FEATURES:]
    for detector in range(HARMONY_DETECTORS):
        harmony[detector] = 0
    for key in range(12):
        for row in range(CHROMA_ROWS):
            copy(chroma[row, key:], network.transposed[12 * row :], 12 - key)
            copy(chroma[row], network.transposed[12 * row + 12 - key :], key)
        apply_layer(network, 2 * network.blocks + 1, network.transposed, network.hidden)
        for detector in range(HARMONY_DETECTORS):
            harmony[detector] = max(harmony[detector], network.hidden[detector])
    apply_layer(network, np.int64(0), network.inputs, network.stream)
    for block in range(network.blocks):
        run_block(network, block)
    apply_layer(network, 2 * network.blocks + 2, network.stream, network.out)
    network.steps += 1
