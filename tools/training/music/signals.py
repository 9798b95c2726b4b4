"""Small signal tools shared by the generators."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.linalg.blas import saxpy
from scipy.signal import butter, lfilter

from tools.training.music.piece import RATE_HZ, Random


def seconds(length_s: float) -> np.ndarray:
    return np.arange(max(round(length_s * RATE_HZ), 2), dtype=np.float32) / RATE_HZ


def hiss(rng: Random, count: int) -> np.ndarray:
    return rng.standard_normal(count, dtype=np.float32)


def band_pass(sound: np.ndarray, low_hz: float, high_hz: float, order: int = 1) -> np.ndarray:
    edges_hz = [low_hz, min(high_hz, 0.48 * RATE_HZ)]
    return lfilter(*butter(order, edges_hz, "bandpass", fs=RATE_HZ), sound).astype(np.float32)


def unit_peak(sound: np.ndarray) -> np.ndarray:
    return (sound / max(float(np.abs(sound).max()), 1e-6)).astype(np.float32, copy=False)


def unit_level(sound: np.ndarray) -> np.ndarray:
    """Scaled so that the stretches in which it sounds have a root mean square of about 1."""
    blocks = sound[: len(sound) // 8192 * 8192].reshape(-1, 8192)
    powers = np.einsum("ij,ij->i", blocks, blocks) / 8192
    if powers.max() == 0:
        return sound
    return sound / np.float32(np.sqrt(powers[powers > 0.02 * powers.max()].mean()))


def played_at(sound: np.ndarray, speed: float) -> np.ndarray:
    """As from a tape running at another speed."""
    at = np.arange(0, len(sound) - 1, speed)
    return np.interp(at, np.arange(len(sound)), sound).astype(np.float32)


def wander(rng: Random, count: int, turns: int) -> np.ndarray:
    """A slow random curve of unit spread."""
    knots = rng.standard_normal(turns + 1)
    return np.interp(np.linspace(0, turns, count), np.arange(turns + 1), knots)


def add(track: np.ndarray, sound: np.ndarray, at: int, level: float) -> None:
    """Mix a float32 sound into a float32 track, in place; it may overhang either end."""
    skip = max(-at, 0)
    count = min(len(sound), len(track) - at) - skip
    if count > 0:
        saxpy(sound, track, n=count, a=level, offx=skip, offy=at + skip)


def add_note(
    track: np.ndarray, sound: np.ndarray, at: int, level: float, held: int, release: np.ndarray
) -> None:
    """Mix in the first `held` samples of a sound, and then its release."""
    add(track, sound[:held], at, level)
    tail = sound[held : held + len(release)]
    add(track, tail * release[: len(tail)], at + held, level)


def fade_out(length_s: float) -> np.ndarray:
    return np.linspace(1, 0, round(length_s * RATE_HZ), dtype=np.float32) ** 3


def read_sound(path: Path, longest_s: float, speed: float = 1.0) -> np.ndarray:
    """The start of a file, in mono at the generators' rate."""
    with soundfile.SoundFile(path) as file:
        frames = file.read(round(longest_s * file.samplerate), "float32", always_2d=True)
        return soxr.resample(frames.mean(axis=1), file.samplerate * speed, RATE_HZ, "MQ")
