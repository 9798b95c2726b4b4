"""Reading the sound of audio and video files, whole or block by block."""

import os
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from rtcue.config.tracker import MAX_CHANNELS, RATE_LIMITS_HZ
from rtcue.errors import RtcueError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".au", ".snd"}
    | {".flac", ".alac", ".ape", ".wv", ".ogg", ".oga", ".opus", ".mp3", ".mp2", ".aac", ".wma"}
    | {".m4a", ".m4b", ".m4r", ".mka", ".weba", ".ac3", ".amr"}
    | {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv", ".mpg"}
    | {".mts", ".m2ts"}
)
BLOCK_FRAMES = 65536


class AudioFile:
    """An open audio file. Every fault is an RtcueError that names the file and the cause."""

    def __init__(self, path: Path | str) -> None:
        # FFmpeg is slow to load, and a show that listens to a device does not need it.
        from rtcue.files.decoder import Decoder

        self.path = Path(path)
        self._decoder = Decoder(self.path)
        self.rate_hz, self.channels = self._decoder.rate_hz, self._decoder.channels
        low_hz, high_hz = RATE_LIMITS_HZ
        if not low_hz <= self.rate_hz <= high_hz or self.channels > MAX_CHANNELS:
            self.close()
            raise RtcueError(
                f"{self.path}: {self.channels} channels at {self.rate_hz} Hz; the limits are "
                f"{MAX_CHANNELS} channels and {low_hz} to {high_hz} Hz"
            )

    @property
    def estimated_frames(self) -> int:
        """A guess that costs nothing, for showing progress. It is 0 if the file gives no hint."""
        return self._decoder.estimated_frames

    @cached_property
    def frames(self) -> int:
        """The length that the file states. A file that states none is decoded to count it."""
        if self._decoder.states_length:
            return self.estimated_frames
        with AudioFile(self.path) as again:
            return sum(map(len, again.blocks()))

    @property
    def duration_s(self) -> float:
        return self.frames / self.rate_hz

    def blocks(self, block_frames: int = BLOCK_FRAMES) -> Iterator[np.ndarray]:
        """Float32 blocks of shape (frames, channels), from start to end."""
        return self._decoder.blocks(block_frames)

    def close(self) -> None:
        self._decoder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def native_name(path: Path) -> str | bytes:
    """soundfile cannot encode a name that is not valid text, but it accepts the name's bytes."""
    return str(path) if sys.platform == "win32" else os.fsencode(path)


def to_mono(samples: np.ndarray) -> np.ndarray:
    """The finite mean of (frames, channels), mixed as the live tracker mixes its input."""
    from rtcue.core.audio.intake import mix_down

    return mix_down(samples)


def read_mono(path: Path | str, rate_hz: int | None = None) -> tuple[np.ndarray, int]:
    """A whole file as finite float32 mono, and its rate: `rate_hz` if given, else the file's."""
    with AudioFile(path) as audio:
        samples = np.concatenate([np.zeros((0, audio.channels), np.float32), *audio.blocks()])
    rate_hz = rate_hz or audio.rate_hz
    return resample(to_mono(samples), audio.rate_hz, rate_hz), rate_hz


def resample(mono: np.ndarray, from_hz: int, to_hz: int) -> np.ndarray:
    """A whole signal at another rate, with no delay."""
    if from_hz == to_hz:
        return mono
    import soxr

    return soxr.resample(mono, from_hz, to_hz)
