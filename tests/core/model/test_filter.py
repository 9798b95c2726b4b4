import numpy as np
import pytest
from scipy.special import expit

from rtcue.core.kernel import new_record
from rtcue.core.model import filter as grid
from rtcue.core.units import STEP_S


def reference_step(belief, evidence, step, allowed):
    drift, wander, tempo_jump, phase_jump, restart = expit(evidence[grid.TRANSITION_EVIDENCE :])
    padded = np.pad(belief, ((1, 1), (0, 0)))
    prior = belief + drift * (padded[:-2] + padded[2:]) + restart / belief.size
    prior += tempo_jump * belief.mean(0) + phase_jump * belief.mean(1, keepdims=True)
    bins = grid.PHASES * STEP_S * grid.TEMPI_BPM / 60
    turns = (np.floor((step + 1) * bins + 0.5) - np.floor(step * bins + 0.5)).astype(int)
    turned = np.array([np.roll(row, turn) for row, turn in zip(prior, turns, strict=True)])
    turned += wander * (np.roll(turned, 1, 1) + np.roll(turned, -1, 1))
    anchors = np.exp(evidence[: grid.TEMPO_EVIDENCE]).reshape(grid.ANCHORS, grid.PHASES)
    by_phase = [np.interp(np.log(grid.TEMPI_BPM), np.log(grid.ANCHORS_BPM), a) for a in anchors.T]
    by_tempo = np.exp(evidence[grid.TEMPO_EVIDENCE : grid.TRANSITION_EVIDENCE]) * allowed
    weighed = turned * np.transpose(by_phase) * by_tempo[:, None]
    return weighed / weighed.sum()


@pytest.mark.parametrize("range_bpm", [(40, 280), (60, 200), (165, 180)])
def test_the_filter_matches_plain_numpy(range_bpm):
    rng, state = np.random.default_rng(0), new_record(grid.FILTER)
    grid.set_tempo_range(state, *range_bpm)
    allowed = np.isin(range(grid.TEMPI), range(state["first_row"], state["end_row"]))
    assert grid.TEMPI_BPM[allowed][0] <= range_bpm[0] < range_bpm[1] <= grid.TEMPI_BPM[allowed][-1]
    expected = np.zeros((grid.TEMPI, grid.PHASES))
    for step in range(60):
        evidence = rng.normal(0, 0.5, grid.EVIDENCE).astype(np.float32)
        evidence[grid.TRANSITION_EVIDENCE :] -= 4
        grid.advance_filter(state, evidence)
        expected = reference_step(expected, evidence, step, allowed)
        np.testing.assert_allclose(state["belief"][1:-1] / state["total"], expected, rtol=2e-3)
    np.testing.assert_allclose(state["by_tempo"] / state["total"], expected.sum(1), rtol=2e-3)
