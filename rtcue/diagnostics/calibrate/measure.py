"""Playing clicks while listening, with samples timed just as a live run times them."""

import time
from collections.abc import Callable

import numpy as np

from rtcue.diagnostics.calibrate.arrivals import RoundTrip, find_round_trip
from rtcue.diagnostics.calibrate.clickers import Clicker
from rtcue.errors import RtcueError
from rtcue.live.capture import Capture

_SETTLE_S = 1.5
_NOTE_S = 0.1
_LONGEST_READ_S = 0.015
_LONGEST_BUFFER_S = 0.043
# The gaps are uneven so that a metronome or music in the room cannot be taken for the clicks.
# Nor can the previous click be, when the delay is too long.
_GAPS_S = (0.62, 0.91, 0.71, 0.83, 0.66, 0.97, 0.75)


class _Take:
    """All that the input has given, and when."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self.blocks: list[np.ndarray] = []
        self.ends_frames = [0]
        self.ends_s: list[float] = []

    def record(self, until_s: float) -> None:
        while time.perf_counter() < until_s - _LONGEST_READ_S:
            block = self._capture.read()
            if len(block):
                self.blocks.append(block.copy())
                self.ends_frames.append(self.ends_frames[-1] + len(block))
                self.ends_s.append(
                    self._capture.origin_s + self.ends_frames[-1] / self._capture.rate_hz
                )
        time.sleep(max(0, until_s - time.perf_counter()))


def click_times_s(clicks: int, rate_hz: int) -> np.ndarray:
    """When to click, and last when to stop listening.

    A follower starts its notes on its next buffer, so each waits a different time. Steps of an
    odd fraction of a power of two fall evenly over a buffer of any usual size, and the median
    wait then comes out the same at every run.
    """
    longest_buffer_s = 2 ** round(np.log2(_LONGEST_BUFFER_S * rate_hz)) / rate_hz
    gaps = np.round(np.resize(_GAPS_S, clicks) / longest_buffer_s) + 1 / (clicks | 1)
    return np.cumsum([_SETTLE_S, *gaps * longest_buffer_s])


def measure(
    capture: Capture, clicker: Clicker, clicks: int, on_click: Callable[[], None] = lambda: None
) -> RoundTrip:
    take = _Take(capture)
    with capture, clicker:
        *due_s, end_s = time.perf_counter() + click_times_s(clicks, capture.rate_hz)
        for click_s in due_s:
            take.record(click_s)
            clicker.click()
            take.record(click_s + _NOTE_S)
            clicker.release()
            on_click()
        take.record(end_s)
        trouble = capture.trouble
    if not take.blocks:
        raise RtcueError(f"audio input {capture.name!r} gave no sound: {trouble or 'check it'}")
    sent_frames = np.interp(clicker.sent_s, take.ends_s, take.ends_frames[1:])
    return find_round_trip(np.concatenate(take.blocks), capture.rate_hz, sent_frames.tolist())
