"""The auditory front end (section 2): loudness in mel bands, and its changes in six wide ones."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from rtcue.core.bands import triangles

RATE_HZ = 22_050
# 210 frames a second hold modulations up to 105 Hz. The window is short so as not to smear them.
HOP_SAMPLES = 105
FRAME_RATE_HZ = RATE_HZ / HOP_SAMPLES
WINDOW_SAMPLES = 256
BANDS = 24
# The upper limit stays below the resampler's roll-off.
RANGE_HZ = (20, 10_000)
LISTENING_LEVEL_DB = 75
MIN_INTER_ONSET_S = 0.075
WIDE_BAND_EDGES_HZ = (200, 400, 800, 1600, 3200)
"""Scheirer's six octave bands."""


def _mel_edges_hz(bands: int) -> np.ndarray:
    low, high = np.log1p(np.divide(RANGE_HZ, 700))
    return 700 * np.expm1(np.linspace(low, high, bands + 2))


@cache
def _mel_bank(window_samples: int, bands: int) -> np.ndarray:
    bins_hz = fft.rfftfreq(window_samples, 1 / RATE_HZ)
    return triangles(_mel_edges_hz(bands), bins_hz).T.astype(np.float32)


def power_spectra(audio: np.ndarray, window_samples: int, hop_samples: int) -> np.ndarray:
    """Mean square by (frame, bin), from Hann windows centred on each hop."""
    window = np.hanning(window_samples + 1)[:-1].astype(np.float32)
    window *= np.sqrt(2 / window_samples / np.sum(window**2))
    frames = sliding_window_view(np.pad(audio, window_samples // 2), window_samples)[::hop_samples]
    spectra = fft.rfft(frames * window, overwrite_x=True)
    return np.square(np.abs(spectra))


def mel_bands(spectra: np.ndarray, bands: int) -> np.ndarray:
    return spectra @ _mel_bank(2 * (spectra.shape[1] - 1), bands)


def cepstra(spectra: np.ndarray, bands: int, count: int, floor: float) -> np.ndarray:
    """The first MFCCs of each frame, starting with the energy coefficient."""
    return fft.dct(np.log(mel_bands(spectra, bands) + floor), norm="ortho")[:, :count]


@cache
def _excitation_weights(bands: int) -> np.ndarray:
    """A matrix of the outer and middle ear's response (Terhardt) and masking (Schroeder et al.)."""
    khz = _mel_edges_hz(bands)[1:-1] / 1000
    response_db = -3.64 * khz**-0.8 + 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) - 1e-3 * khz**4
    barks = 13 * np.arctan(0.76 * khz) + 3.5 * np.arctan((khz / 7.5) ** 2)
    above = barks - barks[:, None] + 0.474
    spread_db = 15.81 + 7.5 * above - 17.5 * np.sqrt(1 + above**2)
    return (10 ** ((response_db[:, None] + spread_db) / 10)).astype(np.float32)


def sones(level_db: np.ndarray) -> np.ndarray:
    """Bladon and Lindblom: 1 sone at 40 dB, doubling with every 10 dB above."""
    return np.where(level_db >= 40, np.exp2((level_db - 40) / 10), (level_db / 40) ** 2.642)


def loudness(audio: np.ndarray) -> np.ndarray:
    """Sones by (frame, band), for audio whose root mean square is 1."""
    excitation = mel_bands(
        power_spectra(audio, WINDOW_SAMPLES, HOP_SAMPLES), BANDS
    ) @ _excitation_weights(BANDS)
    return sones(10 * np.log10(np.maximum(excitation * 10 ** (LISTENING_LEVEL_DB / 10), 1)))


def loudness_changes(loudness_sones: np.ndarray) -> np.ndarray:
    """Smoothed and differentiated loudness, in sones a second, by (frame, wide band)."""
    wide_band = np.digitize(_mel_edges_hz(BANDS)[1:-1], WIDE_BAND_EDGES_HZ)
    # All three steps are linear, so merging first gives the paper's result for less work.
    merged = loudness_sones @ np.eye(wide_band.max() + 1, dtype=np.float32)[wide_band]
    kernel = np.hanning(2 * round(MIN_INTER_ONSET_S * FRAME_RATE_HZ / 2) + 3)
    smooth = ndimage.convolve1d(merged, kernel / kernel.sum(), axis=0, mode="nearest")
    return np.gradient(smooth, axis=0) * FRAME_RATE_HZ
