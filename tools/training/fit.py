"""The losses and the training loop."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.training.batches import UNKNOWN, Batch
from tools.training.filter_loss import FilterLoss
from tools.training.model import Network

_LOSS_WEIGHTS = {"filter": 0.8, "phase": 1, "tempo": 0.1, "bar": 0.8, "accent": 0.7, "pulse": 0.5}
_WARM_UP_BATCHES = 60


def _negative_log_likelihood(logits: torch.Tensor, target: np.ndarray) -> torch.Tensor:
    return -torch.log((logits.softmax(-1) * torch.from_numpy(target)).sum(-1) + 1e-3)


def losses(network: Network, batch: Batch) -> dict[str, torch.Tensor]:
    """Each is a mean over the steps where its truth is known."""
    out = network(torch.from_numpy(batch.features))
    beats, bpm, beats_per_bar, pulse = map(torch.from_numpy, batch.truth)
    has_beat, has_bar = bpm > 0, (beats_per_bar == 3) | (beats_per_bar == 4)
    place = (beats.long() + 4 * (beats_per_bar == 3)).clamp(0, 6)

    def mean(values: torch.Tensor, where: torch.Tensor) -> torch.Tensor:
        return (values * where).sum() / where.sum().clamp(min=1)

    def binary(logits: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(logits, target.float(), reduction="none")

    weight = (has_beat / has_beat.sum().clamp(min=1)).numpy()
    targets = batch.tempo_target, batch.phase_target
    # A beat's accent is judged once its sound has arrived, and before the next one has.
    just_after = (beats_per_bar > 1) & (beats % 1 > 0.15) & (beats % 1 < 0.5)
    return {
        "filter": FilterLoss.apply(out["evidence"], *targets, weight, batch.ranges_bpm),
        "phase": mean(_negative_log_likelihood(out["own_phase"], batch.phase_target), has_beat),
        "tempo": mean(_negative_log_likelihood(out["own_tempo"], batch.tempo_target), has_beat),
        "bar": mean(-out["bar"].log_softmax(-1).gather(-1, place[..., None])[..., 0], has_bar),
        "accent": mean(binary(out["accent"], beats < 1), just_after),
        "pulse": mean(binary(out["pulse"], pulse == 1), pulse != UNKNOWN),
    }


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal (Jordan et al. 2024). Torch's always uses bfloat16."""

    def __init__(self, matrices: list[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            by_shape[matrix.shape].append(matrix)
        for matrices in by_shape.values():
            gradient = torch.stack([matrix.grad for matrix in matrices])
            momentum = self.state[matrices[0]].setdefault("momentum", torch.zeros_like(gradient))
            update = gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95)
            update /= update.norm(dim=(1, 2), keepdim=True) + 1e-12
            for _ in range(5):
                gram = update.mT @ update
                update = 3.4445 * update + update @ (2.0315 * gram @ gram - 4.775 * gram)
            for matrix, change in zip(matrices, update, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(change, alpha=group["lr"])


def _report(title: str, records: list[dict[str, torch.Tensor]]) -> str:
    means = (f"{name} {np.mean([r[name].item() for r in records]):.3f}" for name in _LOSS_WEIGHTS)
    return f"  {title:<10}" + "  ".join(means)


def fit(
    network: Network,
    draw: Callable[[np.random.Generator], Batch],
    validation: dict[str, list[Batch]],
    batches: int,
    checkpoint: Path,
    seed: int,
    rate: float = 0.008,
    weight_decay: float = 0.03,
    reports: int = 10,
) -> Network:
    """Train, from the checkpoint if there is one, and return the running average of the weights."""
    torch.set_flush_denormal(True)
    matrices = [p for block in (*network.near, *network.far) for p in (block.taps, block.out)]
    matrices += [network.first.weight, network.recall]
    rest = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
    optimisers = [
        Muon(matrices, rate, weight_decay),
        torch.optim.AdamW(rest, rate / 3, (0.9, 0.98), weight_decay=weight_decay / 2),
    ]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(1 - 15 / batches))
    parts, done = [network, average, *optimisers], 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    recent, started_s = [], time.monotonic()
    for number in range(done, batches):
        rng = np.random.default_rng([seed, number])
        torch.manual_seed(rng.integers(2**31))
        terms = losses(network.train(), draw(rng))
        network.zero_grad()
        # The filter's gradient is the noisiest, and would drown the others early on.
        weights = _LOSS_WEIGHTS | {
            "filter": _LOSS_WEIGHTS["filter"] * (0.2 + 0.8 * number / batches)
        }
        sum(weights[name] * term for name, term in terms.items()).backward()
        if not torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0).isfinite():
            print(f"batch {number + 1} is left out: its gradient is not finite", terms, flush=True)
            continue
        pace = min((number + 1) / _WARM_UP_BATCHES, 1, 0.03 + 1.5 * (1 - number / batches))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * pace
            optimiser.step()
        average.update_parameters(network)
        recent.append({name: term.detach() for name, term in terms.items()})
        if (batches - 1 - number) % (batches // reports) == 0:
            print(f"batch {number + 1} of {batches}, {time.monotonic() - started_s:.0f} s")
            print(_report("training", recent))
            recent.clear()
            with torch.no_grad():
                for name, held_out in validation.items():
                    results = [losses(average.module.eval(), batch) for batch in held_out]
                    print(_report(name, results), flush=True)
            partial = checkpoint.with_suffix(".part")
            torch.save((number + 1, [part.state_dict() for part in parts]), partial)
            partial.replace(checkpoint)
    return average.module.eval()
