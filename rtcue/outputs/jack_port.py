"""A JACK client that knows which of the server's frames each of the schedule's times falls on."""

import time
from contextlib import suppress
from typing import Any, ClassVar

from rtcue.clock.schedule import Schedule
from rtcue.devices.jack import jack_client
from rtcue.errors import RtcueError
from rtcue.outputs.base import Port
from rtcue.outputs.frame_clock import FrameClock

_MARGIN_S = 0.005
_DRAIN_S = 1.0
_FRAME_WRAP = 2**32


class JackPort(Port):
    """A subclass prepares the client, and acts on its queue in each cycle."""

    client_name: ClassVar[str]
    ahead_cycles: ClassVar[int] = 2
    usual_ahead_s = 0.05
    client: Any = None

    def open(self) -> None:
        self.client = client = jack_client(self.client_name)
        self.frames = FrameClock(client.samplerate)
        self.ahead_s = self.ahead_cycles * client.blocksize / client.samplerate + _MARGIN_S
        self.cycle_frame = 0
        self._is_down = False
        self.prepare()
        client.set_process_callback(self._process)
        client.set_shutdown_callback(lambda *_: setattr(self, "_is_down", True))
        client.activate()
        time.sleep(0.1 + self.ahead_s)  # JACK's clock can be measured after a few cycles.

    def prepare(self) -> None:
        """Called before the client is activated."""

    def on_cycle(self, frames: int) -> None:
        """Called on JACK's thread, for the cycle that begins at `cycle_frame`."""

    @property
    def is_drained(self) -> bool:
        """Whether all that was handed over has gone out."""
        raise NotImplementedError

    def _process(self, frames: int) -> None:
        host_s, wrapped = time.perf_counter(), self.client.last_frame_time
        # JACK's count of frames wraps after a day.
        start = self.cycle_frame or wrapped
        self.cycle_frame = start + (wrapped - start) % _FRAME_WRAP
        # A cycle runs when the last of its input frames has come.
        self.frames.note(self.cycle_frame + frames, host_s)
        self.on_cycle(frames)

    def check(self, schedule: Schedule) -> None:
        if self._is_down:
            raise RtcueError("the JACK server has gone")
        if not self.frames.follow(schedule) and not self.frames.is_set:
            raise RtcueError("the JACK server is not running its clients")

    def close(self) -> None:
        if self.client is not None:
            # What is queued, the Stop last, has to go out and reach the clients after us.
            deadline_s = time.perf_counter() + _DRAIN_S
            while not (self.is_drained or self._is_down) and time.perf_counter() < deadline_s:
                time.sleep(self.ahead_s)
            time.sleep(2 * self.ahead_s)
            with suppress(Exception):
                self.client.deactivate()
                self.client.close()
            self.client = None
