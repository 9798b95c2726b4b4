"""The port that MIDI clock and MIDI notes go out by."""

import time
from typing import Any

from rtcue.clock.schedule import Schedule
from rtcue.devices.midi import VIRTUAL, close_midi, is_listed, is_virtual, open_midi
from rtcue.errors import RtcueError
from rtcue.outputs.base import Port

# A port that is closed at once can take its last message, the Stop, with it.
_DRAIN_S = 0.1


class MidiPort(Port):
    def __init__(self, to: str) -> None:
        super().__init__(to or VIRTUAL)
        self._is_virtual = is_virtual(self.name)
        self._wanted, self._was_open = self.name, False
        self._client: Any = None

    def open(self) -> None:
        self._client, self.name = open_midi(self._wanted, again=self._was_open)
        if not self._is_virtual:
            self._wanted, self._was_open = self.name, True

    def check(self, schedule: Schedule) -> None:
        # RtMidi sends to an unplugged port without complaint.
        if self._was_open and not is_listed(self._client, self.name):
            raise RtcueError("the port has gone")

    def send(self, message: bytes, at_s: float) -> None:
        self._client.send_message(list(message))

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            time.sleep(_DRAIN_S)
            close_midi(client)
