import numpy as np
import pytest

from rtcue.core.decision.taps import Taps


def run_lengths(times_s):
    taps = Taps()
    return [taps.add(at_s)[0] for at_s in times_s]


@pytest.mark.parametrize("bpm", [60, 120, 180, 205])
def test_four_taps_by_an_unsteady_hand_are_one_run(bpm):
    slips_s = np.random.default_rng(bpm).normal(0, 0.015, (300, 4))
    lengths = [run_lengths(np.arange(4) * 60 / bpm + each)[-1] for each in slips_s]
    assert lengths.count(4) >= 298


@pytest.mark.parametrize("bpm", [90, 120, 180])
def test_two_slow_taps_before_the_four_do_not_count(bpm):
    assert run_lengths(np.array([0, 2, 4, 5, 6, 7]) * 60 / bpm) == [1, 2, 3, 2, 3, 4]
