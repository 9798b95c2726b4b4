import pytest

from rtcue.ui.flood import BURST, FloodGate


def admitted(gate, rate_hz, count, values=lambda number: (), from_s=0.0):
    return sum(gate.admits(values(number), from_s + number / rate_hz) for number in range(count))


def test_the_fastest_tapping_passes():
    assert admitted(FloodGate(), 12, 500) == 500


def test_a_knob_swept_in_a_flash_and_a_fader_moved_for_minutes_pass():
    assert admitted(FloodGate(), 1000, 128, lambda number: (number,)) == 128
    assert admitted(FloodGate(), 60, 10_000, lambda number: (number,)) == 10_000


@pytest.mark.parametrize("rate_hz", [30, 1000, 100_000])
def test_of_a_flood_of_one_message_only_the_first_passes(rate_hz):
    assert admitted(FloodGate(), rate_hz, 10_000) == 1


def test_a_flood_of_changing_values_is_shut_out_until_it_ends():
    gate = FloodGate()
    assert admitted(gate, 5000, 50_000, lambda number: (number,)) < 1.05 * BURST
    assert gate.admits((), 10.6)
