"""MIDI in: one port, read all the time and opened again if it is unplugged."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from rtcue.devices.midi import close_midi, is_listed, is_virtual, open_midi
from rtcue.errors import RtcueError
from rtcue.ui.desk import Desk
from rtcue.ui.listener import Listener
from rtcue.ui.midi_map import MidiMap, read_gesture

WAY = "MIDI"
_POLL_S = 0.004
_PRESENCE_S = 0.5
# CoreMIDI tells of a replug only on the thread that made the process's first client, and RtMidi
# takes that news only while it lists ports. So one thread opens, lists and closes for all inputs.
_PORTS_THREAD = ThreadPoolExecutor(1, "rtcue MIDI ports")


class MidiIn(Listener):
    """Shows what it hears but has no mapping for, which is how to learn what a switch sends."""

    def __init__(
        self, desk: Desk, port: str, midi_map: MidiMap, may_be_absent: bool = False
    ) -> None:
        super().__init__(WAY, desk)
        self._map = midi_map
        self._is_virtual = is_virtual(port)
        self._name, self._was_open = port, False
        self._client: Any = None
        with suppress(*[RtcueError] * (may_be_absent and not self._is_virtual)):
            self._open()
        # This stays the same, so that the trouble of an absent port is cleared when it comes.
        self._label = f"MIDI input {self._name}"

    def _open(self) -> None:
        opening = _PORTS_THREAD.submit(open_midi, self._name, "input", again=self._was_open)
        self._client, self._name = opening.result()
        self._was_open = True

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
        if self._client and not _PORTS_THREAD.submit(is_listed, self._client, self._name).result():
            self.close()
        if not self._client:
            with suppress(RtcueError):
                self._open()
        absence = "it has gone; waiting for it to come back" if self._was_open else "waiting for it"
        self.desk.set_trouble(self._label, "" if self._client else absence)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            _PORTS_THREAD.submit(close_midi, client).result()
