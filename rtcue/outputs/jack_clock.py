"""MIDI clock on JACK, with each message on its own sample."""

import math
import time
from collections import deque
from contextlib import suppress
from typing import Any

from rtcue.clock.sample_clock import SampleClock
from rtcue.clock.schedule import Schedule
from rtcue.devices.jack import jack_client
from rtcue.devices.midi import is_virtual
from rtcue.devices.names import choose
from rtcue.errors import RtcueError
from rtcue.outputs.base import Port
from rtcue.outputs.midi_clock import MidiClock

_CLIENT_NAME = "rtcue-clock"
_MARGIN_S = 0.005
# While the input runs on JACK's own crystal the true distance between the two sample counts is
# constant, and only its measurement jitters. So the distance is kept until it is this far out.
_SLACK_S = 0.00075
# Messages that are overdue after an xrun still go one at a time, as on a cable.
_MESSAGE_S = 0.001
_DRAIN_S = 1.0
_FRAME_WRAP = 2**32


class JackPort(Port):
    """`to` is a JACK MIDI input to connect to. With none, or `virtual`, others connect to us."""

    _client: Any = None

    def __init__(self, to: str) -> None:
        self._is_connected_by_us = bool(to) and not is_virtual(to)
        super().__init__(to if self._is_connected_by_us else f"{_CLIENT_NAME}:out")

    def open(self) -> None:
        self._queue: deque[tuple[int, bytes]] = deque()
        self._client = jack_client(_CLIENT_NAME)
        client = self._client
        self._rate_hz = client.samplerate
        self.ahead_s = 2 * client.blocksize / self._rate_hz + _MARGIN_S
        self._port = client.midi_outports.register("out")
        self._cycles: deque[tuple[int, float]] = deque(maxlen=32)
        self._frame: int | None = None
        self._free_frame = 0
        self._clock = SampleClock(window_s=0.5)
        self._distance_s = math.nan
        self._is_down = False
        client.set_process_callback(self._process)
        client.set_shutdown_callback(lambda *_: setattr(self, "_is_down", True))
        client.activate()
        if self._is_connected_by_us:
            names = [port.name for port in client.get_ports(is_midi=True, is_input=True)]
            self.name = names[choose("JACK MIDI input", self.name, names, ["'virtual'"])]
            self._port.connect(self.name)
        time.sleep(0.1 + self.ahead_s)  # JACK's clock can be measured after a few cycles.

    def _process(self, frames: int) -> None:
        host_s, wrapped = time.perf_counter(), self._client.last_frame_time
        # JACK's count of frames wraps after a day.
        start = self._frame or wrapped
        self._frame = start = start + (wrapped - start) % _FRAME_WRAP
        # A cycle runs when the last of its input frames has come.
        self._cycles.append((start + frames, host_s))
        self._port.clear_buffer()
        while self._queue:
            frame = max(self._queue[0][0], self._free_frame, start)
            if frame >= start + frames:
                break
            self._port.write_midi_event(frame - start, self._queue.popleft()[1])
            self._free_frame = frame + round(_MESSAGE_S * self._rate_hz)

    def check(self, schedule: Schedule) -> None:
        if self._is_down:
            raise RtcueError("the JACK server has gone")
        if self._is_connected_by_us and not self._port.number_of_connections:
            raise RtcueError("the port has gone")
        while self._cycles:
            frame, host_s = self._cycles.popleft()
            self._clock.observe(frame / self._rate_hz, host_s)
        seen_s = schedule.origin_s - self._clock.origin_s
        if math.isnan(seen_s):
            raise RtcueError("the JACK server is not running its clients")
        if math.isnan(self._distance_s):
            self._distance_s = seen_s
        self._distance_s = max(seen_s - _SLACK_S, min(self._distance_s, seen_s + _SLACK_S))

    def send(self, message: bytes, at_s: float) -> None:
        self._queue.append((round((at_s + self._distance_s) * self._rate_hz), message))

    def close(self) -> None:
        if self._client is not None:
            # What is queued, the Stop last, has to go out and reach the clients after us.
            deadline_s = time.perf_counter() + _DRAIN_S
            while self._queue and not self._is_down and time.perf_counter() < deadline_s:
                time.sleep(self.ahead_s)
            time.sleep(2 * self.ahead_s)
            with suppress(Exception):
                self._client.deactivate()
                self._client.close()
            self._client = None


class JackClock(MidiClock):
    port_type = JackPort
