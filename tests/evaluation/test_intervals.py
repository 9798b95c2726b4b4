import numpy as np
import pytest
from scipy import stats

from rtcue.evaluation.intervals import mean_interval, paired_interval

SCORES = np.random.default_rng(1).normal(0.7, 0.2, 200)


def test_agrees_with_the_t_interval_on_normal_data():
    low, high = stats.ttest_1samp(SCORES, 0).confidence_interval()
    assert mean_interval(SCORES) == pytest.approx((SCORES.mean(), low, high), abs=0.003)


def test_pairing_removes_what_the_clips_share():
    assert paired_interval(SCORES + 0.01, SCORES) == pytest.approx((0.01, 0.01, 0.01))


def test_clips_without_a_value_are_left_out():
    assert mean_interval([np.nan, 0.5]) == (0.5, 0.5, 0.5)
    assert np.isnan(mean_interval([np.nan])).all()
