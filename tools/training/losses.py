"""What each network is trained to do."""

import numpy as np
import torch
from torch.nn import functional

from rtcue.core.model.bar_network import ON_BEAT_OUTPUT
from tools.training.bar_data import Beats
from tools.training.bar_model import BarNetwork, filter_bar
from tools.training.batches import Batch
from tools.training.filter_loss import FilterLoss
from tools.training.model import Network
from tools.training.passages import UNKNOWN

_BEAT_WEIGHTS = {"filter": 1, "phase": 0.8, "tempo": 0.1, "bar": 0.8, "accent": 0.7, "pulse": 0.5}
_BAR_WEIGHTS = {"filtered": 1, "alone": 0.3, "on_beat": 0.7}
_FILTER_WARM_UP_BATCHES = 500


def loss_weights(network: Network | BarNetwork, batch_number: int) -> dict[str, float]:
    if isinstance(network, BarNetwork):
        return _BAR_WEIGHTS
    # The filter's gradient is the noisiest, and would drown the others early on.
    return _BEAT_WEIGHTS | {"filter": min(0.2 + batch_number / _FILTER_WARM_UP_BATCHES, 1)}


def _mean(values: torch.Tensor, where: torch.Tensor) -> torch.Tensor:
    return (values * where).sum() / where.sum().clamp(min=1)


def _binary(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(logits, target.float(), reduction="none")


def _negative_log_likelihood(logits: torch.Tensor, target: np.ndarray) -> torch.Tensor:
    return -torch.log((logits.softmax(-1) * torch.from_numpy(target)).sum(-1) + 1e-3)


def beat_losses(network: Network, batch: Batch) -> dict[str, torch.Tensor]:
    """Each is a mean over the steps where its truth is known."""
    out = network(torch.from_numpy(batch.features))
    beats, bpm, beats_per_bar, pulse = map(torch.from_numpy, batch.truth)
    has_beat, has_bar = bpm > 0, (beats_per_bar == 3) | (beats_per_bar == 4)
    place = (beats.long() + 4 * (beats_per_bar == 3)).clamp(0, 6)

    weight = (has_beat / has_beat.sum().clamp(min=1)).numpy()
    targets = batch.tempo_target, batch.phase_target
    # A beat's accent is judged once its sound has arrived, and before the next one has.
    just_after = (beats_per_bar > 1) & (beats % 1 > 0.15) & (beats % 1 < 0.5)
    return {
        "filter": FilterLoss.apply(out["evidence"], *targets, weight, batch.ranges_bpm),
        "phase": _mean(_negative_log_likelihood(out["own_phase"], batch.phase_target), has_beat),
        "tempo": _mean(_negative_log_likelihood(out["own_tempo"], batch.tempo_target), has_beat),
        "bar": _mean(-out["bar"].log_softmax(-1).gather(-1, place[..., None])[..., 0], has_bar),
        "accent": _mean(_binary(out["accent"], beats < 1), just_after),
        "pulse": _mean(_binary(out["pulse"], pulse == 1), pulse != UNKNOWN),
    }


def bar_losses(network: BarNetwork, batch: Beats) -> dict[str, torch.Tensor]:
    """Each is a mean over the beats where its truth is known."""
    features, places, on_beat = map(torch.from_numpy, batch)
    evidence, on_beat_logits = network(features.float()).tensor_split([ON_BEAT_OUTPUT], -1)

    def place_loss(probabilities: torch.Tensor) -> torch.Tensor:
        # The floor keeps a song whose bars are mislabelled from dominating a batch.
        right = probabilities.gather(-1, places.clamp(min=0)[..., None])[..., 0] + 0.01
        return _mean(-right.log(), places != UNKNOWN)

    return {
        "filtered": place_loss(filter_bar(evidence)),
        # One beat's evidence is meant to be weak, so it is sharpened to be judged alone.
        "alone": place_loss((3 * evidence).softmax(-1)),
        "on_beat": _mean(_binary(on_beat_logits, on_beat == 1), on_beat != UNKNOWN),
    }
