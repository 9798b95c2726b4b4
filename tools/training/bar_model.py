"""The bar network in torch, and the forward filter over the bar that it is trained through."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rtcue.core.model.bar_network import BAR_NETWORK_OUTPUTS, HARMONY_DETECTORS
from rtcue.core.model.beat_features import CHROMA_ROWS, RHYTHM_FEATURES
from rtcue.core.model.network import BAR_PLACES
from tools.training.model import Block, with_bias

DILATIONS = (1, 2, 4, 3, 8)
_WIDTH = 64
_NEXT_PLACE = [1, 2, 3, 0, 5, 6, 4]
_PRIOR = torch.tensor([0.22] * 4 + [0.04] * 3)
# The chances on each beat that a bar ends early, and of a move to any other place.
_SHORT_BAR_CHANCE, _ANY_MOVE_CHANCE = 0.004, 0.0005


class BarNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = 0.0
        self.harmony = nn.Linear(12 * CHROMA_ROWS, HARMONY_DETECTORS)
        self.first = nn.Linear(RHYTHM_FEATURES + HARMONY_DETECTORS, _WIDTH)
        self.blocks = nn.ModuleList(Block(_WIDTH, dilation) for dilation in DILATIONS)
        self.last = nn.Linear(_WIDTH, BAR_NETWORK_OUTPUTS)
        with torch.no_grad():
            self.last.weight *= 0.1

    def matrices(self) -> list[torch.Tensor]:
        """The weights that mix channels, which are optimised as matrices."""
        blocks = (p for block in self.blocks for p in (block.taps, block.out))
        return [*blocks, self.first.weight, self.harmony.weight]

    @torch.no_grad()
    def export(self) -> tuple[np.ndarray, ...]:
        """The layers as the engine's kernel takes them."""
        first, *own = (with_bias(x.weight.T, x.bias) for x in (self.first, self.harmony, self.last))
        blocks = [layer for block in self.blocks for layer in block.export()]
        return tuple(layer.numpy() for layer in (first, *blocks, *own))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """Features and outputs are (beat, sequence, column)."""
        rhythm, chroma = features.tensor_split([RHYTHM_FEATURES], -1)
        rows = self.harmony.weight.unflatten(1, (CHROMA_ROWS, 12))
        in_each_key = torch.cat([rows.roll(key, -1).flatten(1) for key in range(12)])
        matches = (chroma @ in_each_key.T).unflatten(-1, (12, -1))
        x = torch.cat([rhythm, (matches.max(-2).values + self.harmony.bias).relu()], -1)
        x = self.first(x * functional.dropout(torch.ones(x.shape[1:]), self.dropout, self.training))
        for block in self.blocks:
            x = block(x, self.dropout)
        return self.last(x)


def filter_bar(evidence: torch.Tensor) -> torch.Tensor:
    """The probability of each place, given the log-likelihoods of this beat and all before it."""
    moves = torch.eye(BAR_PLACES)[_NEXT_PLACE] + _ANY_MOVE_CHANCE
    moves[:4, 0] += _SHORT_BAR_CHANCE
    moves[4:, 4] += _SHORT_BAR_CHANCE
    prior, beliefs = _PRIOR, []
    for likelihood in evidence.softmax(-1) + 1e-6:
        beliefs.append(functional.normalize(prior * likelihood, 1, -1))
        prior = beliefs[-1] @ moves
    return torch.stack(beliefs)
