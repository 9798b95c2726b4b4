"""The capture and its process, on a stand-in for PortAudio."""

import math
import sys
from itertools import islice

import pytest

from rtcue.clock.sample_clock import SampleClock
from rtcue.devices.clock import SimulatedClock
from rtcue.errors import RtcueError
from rtcue.live import capture
from rtcue.live.capture_process import HURRIED_POLL_S, POLL_S, polls
from rtcue.live.worker import Worker
from tools.rig.programs import wait_for

# The file `card` says how the card fares: "in", or "hangs" the next process that opens it.
SOUNDDEVICE = """
import pathlib, signal, time, types
card = pathlib.Path(__file__).with_name("card")
signal.alarm = lambda _: 0  # As on Windows.
if card.read_text() == "hangs":
    card.write_text("hung")
    time.sleep(600)
default = types.SimpleNamespace(device={"input": 0})
query_hostapis = lambda: [{"name": "Core Audio"}]

def query_devices(index=None):
    device = dict(index=0, hostapi=0, name="Uno", max_input_channels=1, default_samplerate=8000,
                  default_low_input_latency=0.01)
    return device if index == 0 else [device] * (card.read_text() == "in")
"""
RTMIXER = """
import time, types
from sounddevice import card

class Recorder:
    device, latency, samplerate = 0, 0.01, 8000
    stats = types.SimpleNamespace(max_blocksize=80, input_overflows=0)
    def __init__(self, **_): self.actions = [self]
    def record_ringbuffer(self, *_): return self
    def start(self): pass

class RingBuffer:
    write_available = 1
    def __init__(self, *_): self.read_s = time.perf_counter()
    @property
    def read_available(self):
        return int(8000 * (time.perf_counter() - self.read_s)) * (card.read_text() == "in")
    def read(self, frames):
        self.read_s += frames / 8000
        return b"\\x00\\x00\\x80\\x3f" * frames
"""


@pytest.fixture
def card(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text(SOUNDDEVICE)
    (tmp_path / "rtmixer.py").write_text(RTMIXER)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    (tmp_path / "card").write_text("in")
    return tmp_path / "card"


def read_until(source, condition):
    wait_for(lambda: source.read() is not None and condition(), "the capture")


def test_a_retry_that_hangs_is_ended_and_the_card_is_heard_again(card, monkeypatch):
    with capture.Capture("uno") as source:
        card.write_text("hangs")
        read_until(source, lambda: card.read_text() == "hung")
        hung = source.worker
        assert source.is_away
        with monkeypatch.context() as impatient:
            impatient.setattr(capture, "_WAITS_TO_OPEN", 5)
            card.write_text("in")
            read_until(source, lambda: hung.has_ended)
        read_until(source, lambda: not source.is_away)


def test_a_first_opening_that_hangs_is_an_error(card, monkeypatch):
    monkeypatch.setattr(capture, "_WAITS_TO_OPEN", 5)
    card.write_text("hangs")
    with pytest.raises(RtcueError, match="crashed or hung"):
        capture.Capture("uno")


def test_an_exception_in_a_process_is_not_taken_for_a_kill(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text("def main(): raise ValueError")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    worker = Worker("faulty", None, print)
    wait_for(lambda: worker.has_ended, "the process to end")
    assert not worker.was_killed
    worker.close()


class CoarseClock(SimulatedClock):
    """Windows' timers fire on a tick of the system's, half a millisecond or a whole one apart."""

    def __init__(self, tick_s):
        super().__init__()
        self._tick_s = tick_s

    def sleep_until(self, time_s):
        return super().sleep_until(math.ceil(time_s / self._tick_s) * self._tick_s)


@pytest.mark.parametrize("tick_s", [0.0005, 0.001])
@pytest.mark.parametrize("poll_s", [POLL_S, HURRIED_POLL_S])
def test_stamps_do_not_wander_when_a_coarse_timer_meets_10_ms_buffers(tick_s, poll_s):
    clock, samples, errors_s = CoarseClock(tick_s), SampleClock(), []
    speed = 1 + 200e-6
    for _ in islice(polls(clock, poll_s), round(60 / poll_s)):
        delivered_s = math.floor(clock.now_s() * speed / 0.01) * 0.01
        samples.observe(delivered_s, clock.now_s())
        if clock.now_s() > 3:
            errors_s.append(samples.origin_s + delivered_s - delivered_s / speed)
    assert max(map(abs, errors_s)) < 0.0012
