"""Temporal patterns (TRAPs, section 2): one row for each onset or beat of a passage."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from rtcue.similar.auditory import FRAME_RATE_HZ, HOP_SAMPLES, RATE_HZ, cepstra, power_spectra
from rtcue.similar.beat_grid import STEPS_PER_BEAT, beat_grid
from rtcue.similar.passages import Passage

TIMBRE_S, TIMBRE_MODULATIONS_HZ = 0.25, (4, 100)
RHYTHM_S, RHYTHM_MODULATIONS_HZ = 2.0, (1, 4)

TEXTURE_S, TEXTURE_MODULATION_EDGES_HZ = 1.0, (0.5, 4, 8, 16, 32, 64, 100)
DETAIL_WINDOW_SAMPLES, DETAIL_HOP_FRAMES = 1024, 4
FLATNESS_EDGES_HZ = (40, 200, 400, 800, 1600, 3200, 6000, 10_000)

PATTERN_BEATS, CYCLES_PER_BEAT, CYCLES_PER_BAR = 4, 6, 4


def _around(series: np.ndarray, frames: np.ndarray, length: int, share_before: float) -> np.ndarray:
    """Windows (pattern, band, time) of a series (time, band)."""
    padded = np.pad(series, ((round(length * share_before), length), (0, 0)), mode="reflect")
    return sliding_window_view(padded, length, axis=0)[frames]


def _cosines(
    series: np.ndarray, frames: np.ndarray, length_s: float, share_before: float
) -> np.ndarray:
    """The cosine transform of each window. Coefficient k has k / (2 length_s) Hz."""
    windows = _around(series, frames, int(length_s * FRAME_RATE_HZ), share_before)
    return fft.dct(windows, norm="ortho", overwrite_x=True)


def _between(cosines: np.ndarray, length_s: float, range_hz: tuple[float, float]) -> np.ndarray:
    low, high = (round(2 * length_s * hz) for hz in range_hz)
    return cosines[:, :, low : high + 1].reshape(len(cosines), -1)


def timbre_trap(passage: Passage) -> np.ndarray:
    cosines = _cosines(passage.loudness, passage.onset_frames, TIMBRE_S, 0.25)
    return _between(cosines, TIMBRE_S, TIMBRE_MODULATIONS_HZ)


def _flatness(spectra: np.ndarray) -> np.ndarray:
    """How tonal each octave is: the log of its arithmetic over its geometric mean."""
    edges = np.multiply(FLATNESS_EDGES_HZ, DETAIL_WINDOW_SAMPLES / RATE_HZ).round().astype(int)
    power = spectra[:, : edges[-1]] + 5e-10
    mean, mean_log = (
        np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges).astype(np.float32)
        for values in (power, np.log(power))
    )
    return np.log(mean) - mean_log


def texture(passage: Passage) -> np.ndarray:
    """The paper's pattern over a longer window, with what it leaves out.

    Signed cosines of a fast modulation depend on its phase, which says nothing about timbre, so
    they are pooled into log energies. The band's mean, the cepstrum and the flatness are added.
    """
    cosines = _cosines(passage.loudness, passage.onset_frames, TEXTURE_S, 0.25)
    edges = np.multiply(TEXTURE_MODULATION_EDGES_HZ, 2 * TEXTURE_S).astype(int)
    energies = np.add.reduceat(cosines[:, :, : edges[-1]] ** 2, edges[:-1], axis=2)
    spectra = power_spectra(passage.audio, DETAIL_WINDOW_SAMPLES, DETAIL_HOP_FRAMES * HOP_SAMPLES)
    detail = _around(
        np.hstack([cepstra(spectra, bands=48, count=24, floor=1e-7), _flatness(spectra)]),
        passage.onset_frames // DETAIL_HOP_FRAMES,
        int(TEXTURE_S * FRAME_RATE_HZ / DETAIL_HOP_FRAMES),
        0.25,
    )
    sizes = [
        cosines[:, :, 0] + 1,
        energies.reshape(len(energies), -1) + 0.01,
        detail.std(axis=2) + 0.01,
        np.abs(np.diff(detail)).mean(axis=2) + 0.01,
    ]
    return np.hstack([detail.mean(axis=2), *map(np.log, sizes)])


def rhythm_trap(passage: Passage) -> np.ndarray:
    cosines = _cosines(passage.changes, passage.onset_frames, RHYTHM_S, 0.5)
    return _between(cosines, RHYTHM_S, RHYTHM_MODULATIONS_HZ)


def _balanced(windows: np.ndarray) -> np.ndarray:
    """Normalise each band of (pattern, band, step), so that the mix's balance matters little."""
    sizes = np.linalg.norm(windows, axis=2, keepdims=True)
    return windows / (sizes + 0.1 * sizes.mean(axis=1, keepdims=True) + 1e-6)


def bar(passage: Passage) -> np.ndarray:
    """Patterns on a grid of beats, which leaves out the tempo (section 3.2). One for each beat.

    The cosines of the next beats say how a beat is divided, and those of its bar, from the
    downbeat, where the accents lie. The magnitudes hold even when the beats found are off-beats.
    """
    grid, beat_in_bar = beat_grid(passage)
    windows = sliding_window_view(grid, PATTERN_BEATS * STEPS_PER_BEAT, axis=0)[::STEPS_PER_BEAT]
    windows, beats = _balanced(windows), np.arange(len(windows))
    cosines = fft.dct(windows, norm="ortho")
    downbeats = np.maximum(beats - np.maximum(beat_in_bar[beats] - 1, 0), 0)
    cycles = PATTERN_BEATS * CYCLES_PER_BEAT
    parts = (
        cosines[:, :, : 2 * cycles + 1],
        cosines[downbeats, :, 1 : 2 * CYCLES_PER_BAR + 1],
        np.abs(fft.rfft(windows, norm="ortho")[:, :, : cycles + 1]),
    )
    return np.concatenate(parts, axis=2).reshape(len(beats), -1)


PATTERNS: dict[str, Callable[[Passage], np.ndarray]] = {
    make.__name__: make for make in (timbre_trap, texture, rhythm_trap, bar)
}
