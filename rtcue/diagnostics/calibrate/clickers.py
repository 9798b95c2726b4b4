"""Two ways to make a click, each noting when it did."""

import time
from typing import Any, Protocol, Self

import numpy as np

from rtcue.devices.audio import find_audio_device, import_sounddevice
from rtcue.devices.midi import close_midi, open_midi
from rtcue.devices.output_latency import output_latency_s
from rtcue.devices.quiet import quiet_libraries
from rtcue.errors import RtcueError

_CLICK_PEAK = 0.3
_CLICK_HZ = 2500
_CLICK_S = 0.003


class Clicker(Protocol):
    name: str
    sent_s: list[float]
    """When each click left, in `time.perf_counter()` seconds."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...

    def click(self) -> None: ...

    def release(self) -> None: ...


class AudioClicker:
    """A click has left when the driver says that it reaches the output's converter."""

    def __init__(self, part: str) -> None:
        self._device = find_audio_device(part, "output")
        self.name = self._device.name
        self.sent_s: list[float] = []
        times_s = np.arange(round(_CLICK_S * self._device.rate_hz)) / self._device.rate_hz
        self._sound = (
            _CLICK_PEAK * np.cos(2 * np.pi * _CLICK_HZ * times_s) * (1 - times_s / _CLICK_S)
        )
        self._played_frames = len(self._sound)

    def __enter__(self) -> Self:
        sounddevice = import_sounddevice()
        try:
            with quiet_libraries():
                self._stream = sounddevice.OutputStream(
                    device=self._device.number,
                    samplerate=self._device.rate_hz,
                    channels=min(2, self._device.channels),
                    latency="low",
                    callback=self._fill,
                )
                self._stream.start()
        except sounddevice.PortAudioError as error:
            raise RtcueError(f"audio output {self.name!r} will not open: {error}") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def click(self) -> None:
        self._played_frames = 0

    def release(self) -> None:
        """The click ends by itself."""

    def _fill(self, block: np.ndarray, frames: int, times: Any, _: object) -> None:
        now_s = time.perf_counter()
        played = self._played_frames
        part = self._sound[played : played + frames]
        block[:] = 0
        if not len(part):
            return
        block[: len(part)] = part[:, None]
        self._played_frames = played + len(part)
        if played == 0:
            self.sent_s.append(now_s + output_latency_s(self._stream, times))


class MidiClicker:
    """A note has left when it is handed to the port, just as a clock tick has."""

    def __init__(self, part: str, note: int, channel: int) -> None:
        self._port, self.name = open_midi(part, "output")
        self.sent_s: list[float] = []
        self._note, self._channel = note, channel

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()
        time.sleep(0.05)  # JACK discards what has not left when the port closes.
        close_midi(self._port)

    def click(self) -> None:
        self.sent_s.append(time.perf_counter())
        self._port.send_message(bytes([0x90 + self._channel - 1, self._note, 127]))

    def release(self) -> None:
        self._port.send_message(bytes([0x80 + self._channel - 1, self._note, 0]))
