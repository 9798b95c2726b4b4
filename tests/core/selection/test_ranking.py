import numpy as np
import pytest

from rtcue.core.kernel import new_record
from rtcue.core.selection.ranking import ONSET_DELAY_S, SELECTION, prepare_selection, weigh_cues
from rtcue.core.units import STEP_S

PERIOD_STEPS = 20
ON_BEAT, OFF_BEAT, NOISE = range(3)


def weigh(values, selects=True):
    """A beat's sound falls on every twentieth step."""
    state, period_s = new_record(SELECTION), PERIOD_STEPS * STEP_S
    prepare_selection(state, values.shape[1])
    state["selects"], state["votes"] = selects, True
    votes = []
    for step, row in enumerate(values):
        state["values"][: len(row)] = row
        weigh_cues(state, step / PERIOD_STEPS + ONSET_DELAY_S / period_s, period_s, 1.0)
        votes.append(state["vote"])
    return state, np.array(votes)


@pytest.fixture
def values():
    values = np.random.default_rng(0).exponential(0.1, (3000, 8))
    values[::PERIOD_STEPS, ON_BEAT] += 2
    values[PERIOD_STEPS // 2 :: PERIOD_STEPS, OFF_BEAT] += 2
    return values


def test_periodicity_is_the_autocorrelation_at_the_beat_period(values):
    expected = [np.corrcoef(cue[PERIOD_STEPS:], cue[:-PERIOD_STEPS])[0, 1] for cue in values.T]
    np.testing.assert_allclose(weigh(values)[0]["periodicity"][:8], expected, atol=0.13)


def test_the_cue_that_marks_the_beat_earns_most_weight_but_none_loses_all(values):
    weights = weigh(values)[0]["weights"][:8]
    assert weights[ON_BEAT] > 0.7
    assert 0.02 < weights[NOISE] < weights[OFF_BEAT] < 0.1
    np.testing.assert_allclose(weigh(values, selects=False)[0]["weights"][:8], 1 / 8, rtol=1e-5)


def test_the_vote_tells_beats_from_the_rest_and_knows_when_it_cannot(values):
    state, votes = weigh(values)
    assert votes[1000::PERIOD_STEPS].mean() > 0.95
    assert votes[1010::PERIOD_STEPS].mean() < 0.05
    assert state["agreement"] > 0.8
    assert abs(weigh(values[:, NOISE:])[0]["agreement"]) < 0.4
