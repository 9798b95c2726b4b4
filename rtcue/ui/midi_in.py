"""MIDI in: one port, read all the time and opened again if it is unplugged."""

import time
from contextlib import suppress
from typing import Any

from rtcue.devices.midi import is_port, is_virtual, open_midi
from rtcue.errors import RtcueError
from rtcue.ui.desk import Desk
from rtcue.ui.listener import Listener
from rtcue.ui.midi_map import MidiMap, read_gesture

WAY = "MIDI"
_POLL_S = 0.004
_PRESENCE_S = 0.5


class MidiIn(Listener):
    """Shows what it hears but has no mapping for, which is how to learn what a switch sends."""

    def __init__(self, desk: Desk, port: str, midi_map: MidiMap) -> None:
        super().__init__(WAY, desk)
        self._map = midi_map
        self._is_virtual = is_virtual(port)
        self._client: Any
        self._client, self._name = open_midi(port, "input")

    def listen(self) -> None:
        until_s = time.perf_counter() + _PRESENCE_S
        while time.perf_counter() < until_s and not self.leaving.is_set():
            if self._client and (received := self._client.get_message()) and received[0]:
                self._obey(received[0])
            else:
                time.sleep(_POLL_S)
        if not self._is_virtual:
            self._follow_cable()

    def _obey(self, message: list[int]) -> None:
        try:
            gesture = read_gesture(message)
        except RtcueError as error:
            self.desk.drop(WAY, str(error))
            return
        if gesture is None:
            return
        commands = self._map.commands(gesture)
        if commands is None:
            kind, number, channel, _ = gesture
            self.desk.tell(f"MIDI: {kind} = {number}, channel = {channel} is not in [[midi_map]]")
        for name, values in commands or ():
            self.desk.send(WAY, name, values)

    def _follow_cable(self) -> None:
        if self._client and not any(is_port(self._name, each) for each in self._client.get_ports()):
            self.close()
        if not self._client:
            with suppress(RtcueError):
                self._client = open_midi(self._name, "input", again=True)[0]
        trouble = "" if self._client else "it has gone; waiting for it to come back"
        self.desk.set_trouble(f"MIDI input {self._name}", trouble)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close_port()
