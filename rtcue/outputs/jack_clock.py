"""MIDI clock on JACK, with each message on its own sample."""

from collections import deque

from rtcue.clock.schedule import Schedule
from rtcue.devices.midi import is_virtual
from rtcue.devices.names import choose
from rtcue.errors import RtcueError
from rtcue.outputs.jack_port import JackPort
from rtcue.outputs.midi_clock import MidiClock

# Messages that are overdue after an xrun still go one at a time, as on a cable.
_MESSAGE_S = 0.001


class JackMidiPort(JackPort):
    """`to` is a JACK MIDI input to connect to. With none, or `virtual`, others connect to us."""

    client_name = "rtcue-clock"

    def __init__(self, to: str) -> None:
        self._is_connected_by_us = bool(to) and not is_virtual(to)
        super().__init__(to if self._is_connected_by_us else f"{self.client_name}:out")

    def prepare(self) -> None:
        self._queue: deque[tuple[int, bytes]] = deque()
        self._free_frame = 0
        self._port = self.client.midi_outports.register("out")

    def open(self) -> None:
        super().open()
        if self._is_connected_by_us:
            names = [port.name for port in self.client.get_ports(is_midi=True, is_input=True)]
            self.name = names[choose("JACK MIDI input", self.name, names, ["'virtual'"])]
            self._port.connect(self.name)

    def on_cycle(self, frames: int) -> None:
        start = self.cycle_frame
        self._port.clear_buffer()
        while self._queue:
            frame = max(self._queue[0][0], self._free_frame, start)
            if frame >= start + frames:
                break
            self._port.write_midi_event(frame - start, self._queue.popleft()[1])
            self._free_frame = frame + round(_MESSAGE_S * self.frames.rate_hz)

    @property
    def is_drained(self) -> bool:
        return not self._queue

    def check(self, schedule: Schedule) -> None:
        super().check(schedule)
        if self._is_connected_by_us and not self._port.number_of_connections:
            raise RtcueError("the port has gone")

    def send(self, message: bytes, at_s: float) -> None:
        self._queue.append((self.frames.frame_at(at_s), message))


class JackClock(MidiClock):
    port_type = JackMidiPort
