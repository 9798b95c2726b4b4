"""The training loop, for either network."""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from tools.training.bar_model import BarNetwork
from tools.training.losses import loss_weights
from tools.training.model import Network

_WARM_UP_BATCHES = 150
_BATCHES_PER_REPORT = 500


class Recipe(NamedTuple):
    batches: int
    rate: float
    weight_decay: float
    dropout: float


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
    means = (f"{name} {np.mean([r[name].item() for r in records]):.3f}" for name in records[0])
    return f"  {title:<10}" + "  ".join(means)


def fit(
    network: Network | BarNetwork,
    losses: Callable[[Any, Any], dict[str, torch.Tensor]],
    draw: Callable[[np.random.Generator], Any],
    validation: dict[str, list],
    recipe: Recipe,
    checkpoint: Path,
    seed: int,
) -> Any:
    """Train, from the checkpoint if there is one, and return the running average of the weights."""
    torch.set_flush_denormal(True)
    batches, rate, weight_decay, network.dropout = recipe
    matrices = network.matrices()
    rest = [p for p in network.parameters() if not any(p is matrix for matrix in matrices)]
    optimisers = [
        Muon(matrices, rate, weight_decay),
        torch.optim.AdamW(rest, rate / 3, (0.9, 0.98), weight_decay=weight_decay / 2),
    ]
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(max(1 - 15 / batches, 0)))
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
        weights = loss_weights(network, number)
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
        if (batches - 1 - number) % _BATCHES_PER_REPORT == 0:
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
