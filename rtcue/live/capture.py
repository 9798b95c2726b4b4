"""A sound card as a source. When it vanishes, zeros stand in until it comes back by name."""

import time
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import Any, Self

import numpy as np

from rtcue.errors import RtcueError
from rtcue.live.capture_process import HURRIED_POLL_S, OPENING_S, Audio, Found, Order
from rtcue.live.gaps import GapFiller
from rtcue.live.source import Source
from rtcue.live.worker import Worker

_WAIT_S = 0.04
_WAITS_TO_GIVE_UP = 75
# On Windows a process has no alarm with which to end itself, so one that hangs is ended from here.
_WAITS_TO_OPEN = round((OPENING_S + 1) / _WAIT_S)
_QUEUED_BLOCKS = 1000
_WARM_UP_S = 0.15
_RETRY_EVERY_S = 0.5
_ZEROS_S = 2.0
_CRASHED = "the sound driver crashed or hung"


class Capture(Source):
    def __init__(self, part: str = "", channels: Sequence[int] = ()) -> None:
        self._spawn(Order(part, tuple(channels)))
        try:
            found: Found = self._await_message()
        except BaseException:
            self.worker.close()
            raise
        # This ends the process even if the source is never entered.
        weakref.finalize(self, self.worker.dismiss)
        self.name, self.rate_hz, self.channels = found.name, found.rate_hz, len(found.channels)
        self._order = Order(found.name, found.channels, found.rate_hz, found.twins)
        self._filler = GapFiller(self.rate_hz, self.channels)
        self._ready: deque[np.ndarray] = deque()
        self._latency_s = self._retry_s = 0.0
        self._zero_frames = 0

    def hurry(self) -> None:
        self._order = self._order._replace(poll_s=HURRIED_POLL_S)

    def _spawn(self, order: Order) -> None:
        messages: Queue[Any] = Queue(_QUEUED_BLOCKS)

        def keep(message: object) -> None:
            # What is dropped here shows as a gap, and is filled like any other.
            with suppress(Full):
                messages.put_nowait(message)

        self._messages, self._empty_waits = messages, 0
        self.worker = Worker("rtcue.live.capture_process", order, keep)

    def _await_message(self) -> Any:
        for _ in range(_WAITS_TO_OPEN):
            if self.worker.has_ended and self._messages.empty():
                break
            with suppress(Empty):
                message = self._messages.get(timeout=_WAIT_S)
                if isinstance(message, str):
                    raise RtcueError(message)
                return message
        raise RtcueError(f"{_CRASHED}; run rtcue doctor")

    def __enter__(self) -> Self:
        self.worker.send(self._order)
        try:
            first: list[Audio] = [self._await_message()]
            while first[-1].host_s < first[0].host_s + _WARM_UP_S:
                first.append(self._await_message())
        except BaseException:
            self.worker.close()
            raise
        self._latency_s = first[0].latency_s
        for audio in first:
            self._take(audio)
        burst_s = float(np.quantile(np.diff([audio.host_s for audio in first]), 0.9))
        self.delay_s = self._latency_s + min(burst_s, 0.2)
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.close(patience_s=1.0)

    def read(self) -> np.ndarray:
        with suppress(Empty):
            message = self._messages.get(block=not self._ready, timeout=_WAIT_S)
            while True:
                if isinstance(message, Audio):
                    self._take(message)
                else:
                    self._lose(message)
                message = self._messages.get_nowait()
        if not self._ready:
            self._watch()
        blocks, frames = [np.zeros((0, self.channels), np.float32)], 0
        while self._ready and frames < self.rate_hz:
            blocks.append(self._ready.popleft())
            frames += len(blocks[-1])
        return blocks[1] if len(blocks) == 2 else np.concatenate(blocks)

    def _take(self, audio: Audio) -> None:
        block = np.frombuffer(bytearray(audio.samples), np.float32).reshape(-1, self.channels)
        self._ready += self._filler.take(block, audio.host_s, audio.follows_loss)
        self.origin_s, self.gaps = self._filler.origin_s - self._latency_s, self._filler.gaps
        self._zero_frames = 0 if np.count_nonzero(block) else self._zero_frames + len(block)
        self.is_away, self._empty_waits, self.trouble = False, 0, ""
        if self._zero_frames > _ZEROS_S * self.rate_hz:
            self.trouble = (
                "gives exact zeros: access to the microphone may be denied (see the system's "
                "privacy settings), or the input is muted"
            )

    def _lose(self, cause: str) -> None:
        if not self.is_away:
            self.is_away, self._zero_frames = True, 0
            self.trouble = f"input lost ({cause}); the clock coasts until it is back"

    def _watch(self) -> None:
        # Waits are counted, not timed, so that a stall of this process is not blamed on the input.
        self._empty_waits += 1
        if self._empty_waits > (_WAITS_TO_OPEN if self.is_away else _WAITS_TO_GIVE_UP):
            self._lose(_CRASHED)
            self.worker.close(patience_s=0)
        if self.worker.has_ended and self._messages.empty():
            if self.worker.was_killed:
                raise RtcueError("the capture process was killed")
            self._lose(_CRASHED)
            self._retry_s = self._retry_s or time.perf_counter() + _RETRY_EVERY_S
            if time.perf_counter() > self._retry_s:
                self._retry_s = 0.0
                self.worker.close()
                self._spawn(self._order)
        if self.is_away:
            # Zeros stop a little short of the present, to leave room for samples that return.
            self._ready += self._filler.fill_until(time.perf_counter() - _WAIT_S)
            self.origin_s = self._filler.origin_s - self._latency_s
