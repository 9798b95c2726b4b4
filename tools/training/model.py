"""The beat network in torch. Tensors are (step, passage, channel), so a delay is a slice."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from rtcue.core.model.filter import (
    ANCHORS,
    PHASES,
    TEMPI,
    TEMPI_BPM,
    TEMPO_EVIDENCE,
    TRANSITION_EVIDENCE,
)
from rtcue.core.model.network import BAR_PLACES, EMBEDDING_SIZE, LAGS, MEMORY_RATE
from rtcue.core.model.weights import Weights
from rtcue.core.units import STEP_S
from rtcue.errors import RtcueError

_HARMONICS = 8
_TEMPO_KNOTS = 20
# Evidence adds up over many steps, so each gives little.
_PHASE_SCALE, _TEMPO_SCALE = 0.2, 0.08
_COMB_SCALE = 0.2
_LAG_KNOTS = 64
_CHUNK_STEPS = 64
_PERIOD_MULTIPLES = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 5 / 4, 4 / 3, 3 / 2, 2, 3, 4, 6, 8)
_INITIAL_TRANSITION_LOGITS = (-3.5, -3.0, -7.0, -7.0, -7.0)


@dataclass(frozen=True)
class Shape:
    inputs: int
    width: int
    near_dilations: tuple[int, ...]
    """The blocks that hear single sounds. Their output is compared with its own past."""
    far_dilations: tuple[int, ...]


def _tents(places: np.ndarray, knots: np.ndarray) -> torch.Tensor:
    """(knot, place): linear interpolation from values at the knots."""
    return torch.tensor(np.array([np.interp(places, knots, row) for row in np.eye(len(knots))]))


def _phase_basis() -> torch.Tensor:
    harmonics = np.arange(1, _HARMONICS + 1)[:, None]
    angles = 2 * np.pi * harmonics * np.arange(PHASES) / PHASES
    return torch.tensor(np.vstack(np.array([np.cos(angles), np.sin(angles)]) / np.sqrt(harmonics)))


def _combs() -> torch.Tensor:
    """(multiple, lag, tempo): where each multiple of each beat period falls among the lags."""
    centres = np.multiply.outer(_PERIOD_MULTIPLES, 60 / TEMPI_BPM / STEP_S)[:, None, :]
    distances = np.abs(np.arange(1, LAGS + 1)[:, None] - centres)
    widths = np.maximum(1, 0.025 * centres)
    return torch.tensor(np.maximum(0, 1 - distances / widths) / widths**0.5)


class _Residual(torch.autograd.Function):
    """x + out(relu(conv(x))). By hand, since torch would copy x for each delayed tap."""

    @staticmethod
    def forward(ctx, x, taps, bias, out, keep, dilation):
        rows, delay = x.reshape(-1, x.shape[2]), dilation * x.shape[1]
        weights = taps.chunk(3)
        hidden = torch.addmm(bias, rows, weights[0])
        for tap in (1, 2):
            hidden[tap * delay :].addmm_(rows[: -tap * delay], weights[tap])
        hidden.relu_().view(*x.shape[:2], -1).mul_(keep)
        ctx.save_for_backward(rows, hidden, taps, out, keep)
        ctx.delay = delay
        return torch.addmm(rows, hidden, out).view_as(x)

    @staticmethod
    def backward(ctx, on_result):
        rows, hidden, taps, out, keep = ctx.saved_tensors
        on_rows, weights = on_result.reshape(rows.shape), taps.chunk(3)
        on_out = hidden.T @ on_rows
        on_hidden = torch.ops.aten.threshold_backward(on_rows @ out.T, hidden, 0)
        on_hidden.view(*on_result.shape[:2], -1).mul_(keep)
        on_x = torch.addmm(on_rows, on_hidden, weights[0].T)
        on_taps = [rows.T @ on_hidden]
        for tap in (1, 2):
            delay = tap * ctx.delay
            on_x[:-delay].addmm_(on_hidden[delay:], weights[tap].T)
            on_taps.append(rows[:-delay].T @ on_hidden[delay:])
        return on_x.view_as(on_result), torch.cat(on_taps), on_hidden.sum(0), on_out, None, None


def with_bias(weights: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """A layer as the kernels take it."""
    return torch.vstack([weights, torch.zeros(weights.shape[1]) if bias is None else bias])


class Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Parameter(torch.randn(3 * width, width) / (3 * width) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(width))
        self.out = nn.Parameter(torch.randn(width, width) * 0.3 / width**0.5)

    def export(self) -> list[torch.Tensor]:
        return [with_bias(self.taps, self.bias), with_bias(self.out)]

    def forward(self, x: torch.Tensor, dropout: float) -> torch.Tensor:
        keep = functional.dropout(torch.ones(x.shape[1:]), dropout, self.training)
        parts = (part.to(x.dtype) for part in (self.taps, self.bias, self.out, keep))
        return _Residual.apply(x, *parts, self.dilation)


def _self_similarity(embedding: torch.Tensor) -> torch.Tensor:
    """(step, passage, lag): each step's embedding times those 1 to LAGS steps before."""
    steps, passages, _ = embedding.shape
    padded = functional.pad(embedding.transpose(0, 1), (0, 0, LAGS, -steps % _CHUNK_STEPS))
    reach = LAGS + _CHUNK_STEPS
    now = padded[:, LAGS:].reshape(passages, -1, _CHUNK_STEPS, EMBEDDING_SIZE)
    products = now @ padded.unfold(1, reach, _CHUNK_STEPS)
    # Row i needs columns i to i + LAGS: reading rows one longer than they are lines those up.
    skewed = functional.pad(products.flatten(2), (0, _CHUNK_STEPS)).view(passages, -1, reach + 1)
    return skewed[:, :steps, :LAGS]


def _running_mean(x: torch.Tensor) -> torch.Tensor:
    """An exponential moving average along the steps, as a cumulative sum."""
    growth = (1 - MEMORY_RATE) ** -(torch.arange(len(x))[:, None, None] - len(x) / 2)
    return (x * growth).cumsum(0) * (MEMORY_RATE / growth)


class Network(nn.Module):
    """Its outputs are made from a few smooth basis functions; `export` folds those in."""

    def __init__(self, shape: Shape, bfloat16: bool = False) -> None:
        super().__init__()
        self.bfloat16 = bfloat16
        self.shape, self.dropout, width = shape, 0.0, shape.width
        self.first = nn.Linear(shape.inputs, width)
        self.near = nn.ModuleList(Block(width, dilation) for dilation in shape.near_dilations)
        self.far = nn.ModuleList(Block(width, dilation) for dilation in shape.far_dilations)
        self.middle = nn.Linear(width, EMBEDDING_SIZE + 1)
        self.comb_gains = nn.Parameter(
            0.1 * torch.tensor([m in (1, 2, 4) for m in _PERIOD_MULTIPLES])
        )
        self.recall = nn.Parameter(torch.randn(_LAG_KNOTS, width) * 0.03)
        self.sizes = {
            "phase": ANCHORS * 2 * _HARMONICS,
            "tempo": _TEMPO_KNOTS,
            "transitions": len(_INITIAL_TRANSITION_LOGITS),
            "bar": BAR_PLACES,
            "pulse": 1,
            "own_phase": 2 * _HARMONICS,
            "own_tempo": _TEMPO_KNOTS,
        }
        self.last = nn.Linear(width, sum(self.sizes.values()))
        with torch.no_grad():
            self.last.weight *= 0.1
            self.last.bias.zero_()
            self.split(self.last.bias)["transitions"].copy_(
                torch.tensor(_INITIAL_TRANSITION_LOGITS)
            )
        lags = np.log(np.arange(1, LAGS + 1))
        lag_basis = _tents(lags, np.linspace(np.log(6), lags[-1], _LAG_KNOTS)).T.float()
        self.lag_basis = lag_basis / lag_basis.sum(0).clamp(min=1).sqrt()
        self.tempo_basis = _tents(np.arange(TEMPI), np.linspace(0, TEMPI, _TEMPO_KNOTS)).float()
        self.phase_basis, self.combs = _phase_basis().float(), _combs().float()

    def matrices(self) -> list[torch.Tensor]:
        """The weights that mix channels, which are optimised as matrices."""
        blocks = (p for block in (*self.near, *self.far) for p in (block.taps, block.out))
        return [*blocks, self.first.weight, self.recall]

    def split(self, outputs: torch.Tensor) -> dict[str, torch.Tensor]:
        return dict(zip(self.sizes, outputs.split(list(self.sizes.values()), -1), strict=True))

    def lag_weights(self) -> torch.Tensor:
        """From similarity by lag to evidence by tempo, and to what the far blocks are told."""
        comb = torch.einsum("m,mlt->lt", _COMB_SCALE * self.comb_gains, self.combs)
        return torch.cat([comb, self.lag_basis @ self.recall], 1)

    @torch.no_grad()
    def export(self) -> tuple[np.ndarray, ...]:
        """The layers as the engine's kernel takes them."""
        first, middle, last = (
            with_bias(x.weight.T, x.bias) for x in (self.first, self.middle, self.last)
        )
        layers = [first]
        for block in (*self.near, *self.far):
            layers += block.export()
        out = self.split(last)
        beat = out["own_phase"] @ self.phase_basis[:, 1:2]
        last = torch.cat([self._evidence(out), out["bar"], out["pulse"], beat], 1)
        return tuple(
            layer.numpy() for layer in (*layers, middle, with_bias(self.lag_weights()), last)
        )

    @torch.no_grad()
    def start_from(self, weights: Weights) -> None:
        """Undo `export`. Blocks that the weights lack are appended, and at first change nothing."""
        blocks = (*self.near, *self.far)
        shared = [block.dilation for block in blocks[: len(weights.dilations)]]
        if shared != list(weights.dilations) or weights.layers[0].shape != (
            self.shape.inputs + 1,
            self.shape.width,
        ):
            raise RtcueError("the weights to start from are of another shape of network")
        first, *pairs, middle, by_lag, last = (torch.tensor(x).float() for x in weights.layers)
        for block in blocks:
            block.out.zero_()
        for block, taps, out in zip(blocks, pairs[::2], pairs[1::2], strict=False):
            block.taps[:], block.bias[:], block.out[:] = taps[:-1], taps[-1], out[:-1]
        by_tempo, recalled = by_lag[:-1].split([TEMPI, self.shape.width], 1)
        self.comb_gains[:] = by_tempo.flatten() @ (_COMB_SCALE * self.combs.flatten(1)).pinverse()
        self.recall[:] = self.lag_basis.pinverse(1e-4) @ recalled
        phase, tempo, rest = last.tensor_split([TEMPO_EVIDENCE, TRANSITION_EVIDENCE], 1)
        phase = phase.unflatten(1, (ANCHORS, -1)) @ (_PHASE_SCALE * self.phase_basis).pinverse()
        tempo = tempo @ (_TEMPO_SCALE * self.tempo_basis).pinverse()
        # The two heads that only training uses are not exported, so they start from the evidence.
        last = torch.cat([phase.flatten(1), tempo, rest[:, :-1], phase.mean(1), tempo], 1)
        for linear, layer in ((self.first, first), (self.middle, middle), (self.last, last)):
            linear.weight[:], linear.bias[:] = layer[:-1].T, layer[-1]

    def _evidence(self, outputs: dict[str, torch.Tensor], by_tempo=0.0) -> torch.Tensor:
        phase = outputs["phase"].unflatten(-1, (ANCHORS, -1)) @ (_PHASE_SCALE * self.phase_basis)
        tempo = outputs["tempo"] @ (_TEMPO_SCALE * self.tempo_basis) + by_tempo
        return torch.cat([phase.flatten(-2), tempo, outputs["transitions"]], -1)

    def forward(self, features: torch.Tensor) -> dict[str, torch.Tensor]:
        """Features and results are (passage, step, ...)."""
        with torch.autocast("cpu", enabled=self.bfloat16):
            return {name: values.float() for name, values in self._forward(features).items()}

    def _forward(self, features: torch.Tensor) -> dict[str, torch.Tensor]:
        features = features[..., : self.shape.inputs].transpose(0, 1)
        keep = functional.dropout(torch.ones(features.shape[1:]), self.dropout, self.training)
        x = self.first((features * keep).contiguous())
        for block in self.near:
            x = block(x, self.dropout)
        embedding, accent = self.middle(x).split(EMBEDDING_SIZE, -1)
        by_lag = _self_similarity(torch.tanh(embedding)) @ self.lag_weights().flip(0)
        by_tempo, recalled = by_lag.split([TEMPI, self.shape.width], -1)
        x = x + _running_mean(recalled.transpose(0, 1).float()).to(x.dtype)
        for block in self.far:
            x = block(x, self.dropout)
        outputs = self.split(self.last(x).transpose(0, 1))
        return {
            "evidence": self._evidence(outputs, by_tempo),
            "accent": accent[..., 0].T,
            "bar": outputs["bar"],
            "pulse": outputs["pulse"][..., 0],
            "own_phase": outputs["own_phase"] @ self.phase_basis,
            "own_tempo": outputs["own_tempo"] @ self.tempo_basis,
        }
