"""The networks in torch against the engine's kernels, and the hand-written gradients."""

import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from rtcue.core.kernel import new_record
from rtcue.core.model import network as kernels
from rtcue.core.model.bar_network import BAR_NETWORK, BAR_NETWORK_OUTPUTS, run_bar_network
from rtcue.core.model.beat_features import CHROMA_ROWS, RHYTHM_FEATURES
from rtcue.core.model.confidence import PREDICTORS
from rtcue.core.model.features import FEATURE_COUNT
from rtcue.core.model.filter import EVIDENCE, PHASES, TEMPI, TEMPO_EVIDENCE, TRANSITION_EVIDENCE
from rtcue.core.model.layers import prepare_layers
from rtcue.core.model.weights import Weights, load_weights
from rtcue.errors import RtcueError
from tools.training.bar_data import COLUMNS
from tools.training.bar_model import DILATIONS, BarNetwork
from tools.training.filter_loss import FilterLoss
from tools.training.model import Network, Shape, _Residual

pytestmark = pytest.mark.training

SHAPE = Shape(FEATURE_COUNT, 32, (1, 3), (2, 9))


def shaken(network):
    """With no weight left at a starting value of zero, which would hide a mistake."""
    with torch.no_grad():
        for weights in network.parameters():
            weights += 0.07 * torch.randn_like(weights)
    return network.eval()


@pytest.fixture
def exported(tmp_path):
    """Both networks, and their weights as read back from a file."""
    torch.manual_seed(0)
    beat, bar = shaken(Network(SHAPE)), shaken(BarNetwork())
    confidence, dilations = np.zeros(len(PREDICTORS) + 1), np.array([1, 3, 2, 9])
    weights = Weights(beat.export(), dilations, 2, confidence, bar.export(), np.array(DILATIONS))
    weights.save(tmp_path / "weights.npz")
    return beat, bar, load_weights(str(tmp_path / "weights.npz"))


def test_the_beat_kernel_matches_torch(exported):
    beat, _, weights = exported
    features, state, given = torch.randn(300, FEATURE_COUNT), new_record(kernels.NETWORK), []
    kernels.prepare_network(state, weights.layers, weights.dilations, weights.near_blocks)
    for step in features.numpy():
        kernels.run_network(state, step)
        given.append([*state["out"][: kernels.BEAT_OUTPUT], state["accent"]])
    out = beat(features[None])
    wanted = torch.column_stack([out[name][0] for name in ("evidence", "bar", "pulse", "accent")])
    assert wanted.std(0).min() > 0.05
    np.testing.assert_allclose(given, wanted.detach(), atol=0.01)


def test_the_bar_kernel_matches_torch(exported):
    _, bar, weights = exported
    features, state, given = torch.randn(60, COLUMNS), new_record(BAR_NETWORK), []
    prepare_layers(state, weights.bar_layers, weights.bar_dilations)
    for beat in features.numpy():
        chroma = beat[RHYTHM_FEATURES:].reshape(CHROMA_ROWS, 12)
        run_bar_network(state, beat[:RHYTHM_FEATURES], chroma)
        given.append(state["out"][:BAR_NETWORK_OUTPUTS].copy())
    np.testing.assert_allclose(given, bar(features[:, None])[:, 0].detach(), atol=0.02)


def test_training_can_start_from_exported_weights_and_add_blocks(exported):
    beat, _, weights = exported
    deeper = Network(Shape(FEATURE_COUNT, 32, (1, 3), (2, 9, 40))).eval()
    deeper.start_from(weights)
    features = torch.randn(1, 300, FEATURE_COUNT)
    for name in ("evidence", "bar", "pulse", "accent"):
        torch.testing.assert_close(deeper(features)[name], beat(features)[name], atol=0.01, rtol=0)
    with pytest.raises(RtcueError, match="another shape"):
        Network(Shape(FEATURE_COUNT, 64, (1, 3), (2, 9))).start_from(weights)


@pytest.mark.parametrize("dilation", [1, 3])
def test_the_gradient_of_a_block_matches_finite_differences(dilation):
    torch.manual_seed(dilation)
    shapes = (9, 2, 4), (12, 4), (4,), (4, 4)
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]
    keep = 2.0 * (torch.rand(2, 4, dtype=torch.float64) > 0.3)
    assert torch.autograd.gradcheck(_Residual.apply, (*inputs, keep, dilation))


@pytest.mark.parametrize("range_bpm", [(40, 280), (90, 150)])
@pytest.mark.parametrize(
    "columns",
    [slice(TEMPO_EVIDENCE), slice(TEMPO_EVIDENCE, TRANSITION_EVIDENCE)]
    + [slice(at, at + 1) for at in range(TRANSITION_EVIDENCE, EVIDENCE)],
)
def test_the_gradient_through_the_filter_matches_finite_differences(range_bpm, columns):
    rng, steps = np.random.default_rng(0), 12
    evidence = torch.tensor(rng.normal(0, 1.5, (1, steps, EVIDENCE)), dtype=torch.float32)
    evidence[..., TRANSITION_EVIDENCE:] = evidence[..., TRANSITION_EVIDENCE:] / 3 - 1
    targets = [rng.random((1, steps, n), np.float32) ** 8 for n in (TEMPI, PHASES)]

    def loss(values):
        return FilterLoss.apply(values, *targets, np.ones((1, steps), np.float32), [range_bpm])

    loss(evidence.requires_grad_()).backward()
    # Along the gradient's own signs nothing cancels, so that float32 is precise enough.
    direction = torch.zeros_like(evidence)
    direction[..., columns] = evidence.grad[..., columns].sign()
    direction *= torch.tensor(rng.uniform(0.01, 0.03, direction.shape))
    measured = (loss(evidence + direction) - loss(evidence - direction)).item() / 2
    assert measured > 5e-4
    assert (evidence.grad * direction).sum().item() == pytest.approx(measured, rel=0.02)
