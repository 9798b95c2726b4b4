import numpy as np
import pytest

from rtcue.evaluation.scores import heard_times
from tools.peers.lead import with_lead

TIMES_S = np.arange(1, 10, 0.5)
REPORTED = [(time_s, time_s + 0.01) for time_s in TIMES_S]


def test_without_a_lead_a_beat_is_heard_when_it_is_reported():
    assert heard_times(with_lead(REPORTED, 0)) == pytest.approx(TIMES_S + 0.01)


@pytest.mark.parametrize(("lead_s", "beats_ahead"), [(0.05, 1), (0.5, 2)])
def test_a_steady_peer_loses_nothing_to_a_lead(lead_s, beats_ahead):
    heard_s = heard_times(with_lead(REPORTED, lead_s), lead_s)
    assert heard_s == pytest.approx(TIMES_S[1:] + 0.5 * beats_ahead)


def test_one_missed_beat_does_not_change_the_period():
    beats = with_lead(REPORTED[:8] + REPORTED[9:], 0.05)
    assert {beat.bpm for beat in beats} == {120}
