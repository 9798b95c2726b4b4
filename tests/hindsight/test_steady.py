import numpy as np
import pytest

from rtcue.hindsight.steady import Tolerance, steadied

TOLERANCE = Tolerance(0.025, 0.005)


def steady(times_s, tolerance=TOLERANCE):
    return steadied(times_s, np.ones(len(times_s)), tolerance)


@pytest.mark.parametrize("seed", range(10))
def test_a_click_is_recovered_from_jitter_and_mistakes(seed):
    rng = np.random.default_rng(seed)
    true_s = rng.random() + rng.uniform(0.35, 0.9) * np.arange(300)
    heard_s = true_s + rng.normal(0, 0.006, 300)
    heard_s[100:120] += (true_s[1] - true_s[0]) / 2
    heard_s = np.delete(heard_s, [120, *range(200, 240, 2), *range(260, 280)])
    assert steady(heard_s) == pytest.approx(true_s, abs=0.003)


@pytest.mark.parametrize("seed", range(10))
def test_a_human_tempo_is_left_alone(seed):
    rng = np.random.default_rng(seed)
    times_s = np.cumsum(0.5 + np.cumsum(rng.normal(0, 0.002, 300)))
    assert steady(times_s) == pytest.approx(times_s, abs=0.03)


def test_a_section_at_another_tempo_is_kept_though_the_first_resumes_in_phase():
    times_s = np.cumsum(np.repeat([0.5, 2 / 3, 0.5], [100, 48, 100]))
    assert steady(times_s) == pytest.approx(times_s, abs=1e-6)


def test_final_beats_are_neither_added_nor_dropped():
    times_s = np.delete(0.5 * np.arange(200), range(80, 120, 2))
    times_s[30] += 0.1
    assert steady(times_s, TOLERANCE._replace(forgives=False)) == pytest.approx(times_s, abs=1e-6)
