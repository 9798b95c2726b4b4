"""What a poor microphone in a live room makes of a signal."""

import zlib
from dataclasses import dataclass

import numpy as np

from rtcue.files.audio import read_mono, resample
from rtcue.files.clips import Clip


@dataclass(frozen=True)
class Room:
    """The defaults are those of `rtcue evaluate --room`."""

    rt60_s: tuple[float, float] = (0.5, 1.1)
    """The reverberation time is drawn evenly from this range."""
    reverb_db: float = 3.0
    """The energy of the reverberation over that of the direct sound."""
    gap_s: float = 0.005
    """From the direct sound to the first reflection."""
    band_hz: tuple[float, float] = (150.0, 8000.0)
    noise_db: float = -15.0
    """White noise, against the RMS of the music."""
    level_dbfs: float = -40.0
    """The RMS of the result."""

    def impulse_response(self, rate_hz: int, rng: np.random.Generator) -> np.ndarray:
        """The direct sound at sample 0, so that beats keep their times, then decaying noise."""
        rt60_s = rng.uniform(*self.rt60_s)
        times_s = np.arange(round((self.gap_s + rt60_s) * rate_hz) + 2) / rate_hz
        response = rng.standard_normal(len(times_s)) * 10 ** (-3 * times_s / rt60_s)
        response[: max(1, round(self.gap_s * rate_hz))] = 0
        response *= 10 ** (self.reverb_db / 20) / np.linalg.norm(response)
        response[0] = 1
        return response.astype(np.float32)

    def apply(
        self, mono: np.ndarray, rate_hz: int, seed: str | int | np.random.Generator = 0
    ) -> np.ndarray:
        """Float32 of the same length and timing. The seed may be a clip's name."""
        from scipy import signal

        if not np.any(mono):
            return np.zeros(len(mono), np.float32)
        if isinstance(seed, str):
            seed = zlib.crc32(seed.encode(errors="surrogateescape"))
        rng = np.random.default_rng(seed)
        wet = signal.oaconvolve(mono, self.impulse_response(rate_hz, rng))[: len(mono)]
        low_hz, high_hz = self.band_hz
        band_hz = (low_hz, min(high_hz, 0.475 * rate_hz))
        heard = signal.sosfilt(signal.butter(2, band_hz, "bandpass", fs=rate_hz, output="sos"), wet)
        heard += _rms(heard) * 10 ** (self.noise_db / 20) * rng.standard_normal(len(heard))
        return (heard * (10 ** (self.level_dbfs / 20) / _rms(heard))).astype(np.float32)


def in_its_room(clip: Clip, mono: np.ndarray, rate_hz: int) -> np.ndarray:
    """The file's name is the seed, so a clip has the same room in any folder."""
    return Room().apply(mono, rate_hz, clip.audio.stem)


def clip_audio(clip: Clip, room: bool, rate_hz: int | None = None) -> tuple[np.ndarray, int]:
    """A clip as mono, clean or in its room, and its rate."""
    mono, own_hz = read_mono(clip.audio)
    if room:
        mono = in_its_room(clip, mono, own_hz)
    return resample(mono, own_hz, rate_hz or own_hz), rate_hz or own_hz


def _rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(samples))))
