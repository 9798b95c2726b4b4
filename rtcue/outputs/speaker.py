"""An audio output that plays each sound from the very sample on which it is due."""

import time
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from rtcue.clock.schedule import Schedule
from rtcue.devices.audio import find_audio_device, import_sounddevice, stream_settings
from rtcue.devices.output_latency import output_latency_s
from rtcue.devices.quiet import quiet_libraries
from rtcue.errors import RtcueError
from rtcue.outputs.base import Port
from rtcue.outputs.frame_clock import FrameClock

DEFAULT = "default"

# The buffer is filled from Python, so it is given a little more time than a driver's least.
_BUFFER_S = 0.02
_MARGIN_S = 0.01
_MEASURE_S = 0.3
_CHECKS_TO_GIVE_UP = 5


class Speaker(Port):
    """`to` is part of an audio output's name. With none, or `default`, it is the system's."""

    usual_ahead_s = 0.06
    _stream: Any = None

    def __init__(self, to: str) -> None:
        super().__init__(to or DEFAULT)
        self._part = "" if self.name.strip().casefold() == DEFAULT else to
        self._has_looked = False
        self.channels: set[int] = set()
        """Those that its outputs have named, from 1. They add theirs before it opens."""

    def open(self) -> None:
        sounddevice = import_sounddevice()
        with quiet_libraries():
            if self._has_looked:
                # PortAudio lists the devices only as it starts.
                sounddevice._terminate()
                sounddevice._initialize()
            self._has_looked = True
            device = find_audio_device(self._part, "output")
            if max(self.channels, default=0) > device.channels:
                raise RtcueError(
                    f"{device.name!r} has no channel {max(self.channels)}; "
                    f"choose from 1 to {device.channels}"
                )
            self.frames = FrameClock(device.rate_hz)
            self.width = max([min(2, device.channels), *self.channels])
            self._waiting: deque[tuple[int, np.ndarray]] = deque()
            self._sounding: list[tuple[int, np.ndarray]] = []
            self._frame = self._silent_checks = 0
            self._reach_s = 0.0
            self._stream = sounddevice.OutputStream(
                device.rate_hz,
                device=device.number,
                channels=self.width,
                latency=_BUFFER_S,
                extra_settings=stream_settings(device),
                callback=self._fill,
            )
            self._stream.start()
        time.sleep(_MEASURE_S)
        self.name, self.ahead_s = device.name, self._reach_s + _MARGIN_S

    def _fill(self, block: np.ndarray, frames: int, times: Any, _: object) -> None:
        host_s, start = time.perf_counter(), self._frame
        latency_s = output_latency_s(self._stream, times)
        self.frames.note(start, host_s + latency_s)
        self._reach_s = max(self._reach_s, latency_s + frames / self.frames.rate_hz)
        self._frame = end = start + frames
        block.fill(0)
        while self._waiting:
            self._sounding.append(self._waiting.popleft())
        for first, sound in self._sounding:
            if first < end and first + len(sound) > start:
                part = sound[max(start - first, 0) : end - first]
                block[max(first - start, 0) :][: len(part)] += part
        self._sounding = [each for each in self._sounding if each[0] + len(each[1]) > end]

    def check(self, schedule: Schedule) -> None:
        self._silent_checks = 0 if self.frames.follow(schedule) else self._silent_checks + 1
        if self._silent_checks >= _CHECKS_TO_GIVE_UP or not self.frames.is_set:
            raise RtcueError("the output takes no sound")

    def play(self, sound: np.ndarray, channels: tuple[int, ...], at_s: float, whole: bool) -> None:
        """Play mono samples. If they come too late, `whole` delays them, or else they are cut."""
        spread = np.zeros((len(sound), self.width), np.float32)
        spread[:, [channel - 1 for channel in channels] or slice(2)] = sound[:, None]
        frame = self.frames.frame_at(at_s)
        self._waiting.append((max(frame, self._frame) if whole else frame, spread))

    def close(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            with suppress(Exception):
                stream.close()
