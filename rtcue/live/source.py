"""Where live audio comes from, and the simplest such place: samples played at their real speed."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from rtcue.errors import RtcueError
from rtcue.outputs.extras import Music

PLAYBACK_BLOCK_S = 0.02
_HURRIED_BLOCK_S = 0.005
# Schedules are published at least every 0.7 s, and the music between them must not run out.
_COMING_S = 1.6


class Source:
    """Frame `n` of all that `read` returns sounded at `origin_s + n / rate_hz` on the host."""

    name: str
    rate_hz: int
    channels: int
    origin_s = 0.0
    delay_s = 0.0
    """How long after it sounded a frame may be read."""
    trouble = ""
    is_away = False
    has_ended = False
    gaps = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def hurry(self) -> None:
        """Called before it is entered, to have `read` return every few milliseconds."""

    def coming(self) -> Music | None:
        """The samples that have yet to sound, if they are known."""
        return None

    def read(self) -> np.ndarray:
        """Float32 (frames, channels), which may be empty. It waits a few hundredths of a second."""
        raise NotImplementedError


class Playback(Source):
    """Plays blocks of (frames, channels) at their real speed, as a microphone would give them."""

    delay_s = PLAYBACK_BLOCK_S

    def __init__(
        self, name: str, rate_hz: int, channels: int, blocks: Iterable[np.ndarray]
    ) -> None:
        self.name, self.rate_hz, self.channels = name, rate_hz, channels
        self._blocks = iter(blocks)
        self._waiting = np.zeros((0, channels), np.float32)
        self._frames = 0
        self._has_read_all = False

    def __enter__(self) -> Self:
        self._refill()
        self.origin_s = time.perf_counter()
        return self

    def hurry(self) -> None:
        self.delay_s = _HURRIED_BLOCK_S

    def coming(self) -> Music:
        wanted = round(_COMING_S * self.rate_hz)
        self._read_ahead(wanted)
        is_last = self._has_read_all and len(self._waiting) <= wanted
        return Music(self._frames, self.rate_hz, self._waiting[:wanted].mean(axis=1), is_last)

    def _read_ahead(self, frames: int) -> None:
        while len(self._waiting) < frames and not self._has_read_all:
            block = next(self._blocks, self._waiting[:0])
            self._has_read_all = not len(block)
            self._waiting = np.concatenate([self._waiting, block]) if len(self._waiting) else block

    def _refill(self) -> None:
        self._read_ahead(1)
        self.has_ended = not len(self._waiting)

    def read(self) -> np.ndarray:
        due_s = self.origin_s + self._frames / self.rate_hz + self.delay_s
        time.sleep(max(due_s - time.perf_counter(), 0))
        self._refill()
        frames = max(int((time.perf_counter() - self.origin_s) * self.rate_hz) - self._frames, 0)
        block, self._waiting = self._waiting[:frames], self._waiting[frames:]
        self._frames += len(block)
        return block


class FilePlayback(Playback):
    def __init__(self, path: Path, channels: Sequence[int] = ()) -> None:
        from rtcue.files.audio import AudioFile

        self._audio = audio = AudioFile(path)
        if max(channels, default=0) > audio.channels:
            audio.close()
            raise RtcueError(
                f"{path} has no channel {max(channels)}; choose from 1 to {audio.channels}"
            )
        columns = [channel - 1 for channel in channels or range(1, audio.channels + 1)]
        blocks = (np.ascontiguousarray(block[:, columns]) for block in audio.blocks(8192))
        super().__init__(path.name, audio.rate_hz, len(columns), blocks)

    def __exit__(self, *_: object) -> None:
        self._audio.close()
