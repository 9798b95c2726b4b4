import numba
import numpy as np
import pytest

from rtcue.core.decision import grid
from rtcue.core.kernel import new_record


@numba.njit
def predict(state, attacks_s, first_period_s):
    """The time that the grid gives for each attack before it hears it."""
    predicted_s = attacks_s.copy()
    grid.start_grid(state, 0, attacks_s[0], first_period_s, 0.02, 0.02, 1.0)
    for index in range(1, len(attacks_s)):
        grid.advance_grid(state, 1.0)
        predicted_s[index] = state.beat_s
        grid.observe(state, float(index), attacks_s[index], 0.0, 0.8, 0.11)
    return predicted_s


@pytest.mark.parametrize("seed", range(4))
def test_a_machine_is_predicted_closely_in_spite_of_jitter_and_false_attacks(seed):
    rng, true_s = np.random.default_rng(seed), 3 + 0.47 * np.arange(200)
    attacks_s = true_s + rng.normal(0, 0.003, 200)
    attacks_s[13::9] += rng.uniform(-0.05, 0.05, 21)
    errors_s = predict(new_record(grid.GRID), attacks_s, 0.475) - true_s
    assert np.percentile(np.abs(errors_s[50:]), 90) < 0.003


@pytest.mark.parametrize("seed", range(4))
def test_a_wandering_tempo_is_followed(seed):
    true_s = np.cumsum(0.5 + np.cumsum(np.random.default_rng(seed).normal(0, 0.002, 200)))
    errors_s = predict(new_record(grid.GRID), true_s, 0.5) - true_s
    assert np.abs(errors_s).max() < 0.05
