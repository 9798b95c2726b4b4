"""One hop of samples in, the spectra that every cue is measured from out."""

import numpy as np
from rocket_fft import r2c

from rtcue.core.audio.resample import lowpass
from rtcue.core.bands import BANK, apply_bank, prepare_bank, triangles
from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.units import HOP_SAMPLES, RATE_HZ
from rtcue.core.vector import copy, dot, log

FRAME_SAMPLES = 2 * HOP_SAMPLES
BINS = FRAME_SAMPLES // 2 + 1
BINS_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / RATE_HZ)
ERB_BANDS = 36
SEMITONES = 60
LOWEST_NOTE = 36
BASS_NOTES = 32
LOWEST_BASS_NOTE = 28

# Semitones need a 93 ms window. Decimating first makes its transform an eighth of the size.
_DECIMATION = 8
_DECIMATOR_TAPS = 64
_BASS_SAMPLES = 512
_BASS_BINS = _BASS_SAMPLES // 2 + 1
_BASS_HOP_SAMPLES = HOP_SAMPLES // _DECIMATION
_BASS_BIN_HZ = RATE_HZ / _DECIMATION / _BASS_SAMPLES
_LOWEST_BASS_BIN = 440 * 2 ** ((LOWEST_BASS_NOTE - 69) / 12) / _BASS_BIN_HZ
_END_BASS_BIN = int(_LOWEST_BASS_BIN * 2 ** (BASS_NOTES / 12)) + 1


def _window(samples: int) -> Floats:
    """Hann, scaled so that a full-scale sine has magnitude 1."""
    hann = np.hanning(samples + 1)[:-1]
    return (2 * hann / hann.sum()).astype(f32)


WINDOW = _window(FRAME_SAMPLES)
_BASS_WINDOW = _window(_BASS_SAMPLES)
_DECIMATOR = lowpass(np.arange(_DECIMATOR_TAPS) - 31.5, 0.45 / _DECIMATION, 32).astype(f32)

SPECTRUM = layout(
    samples=(f32, FRAME_SAMPLES),
    windowed=(f32, FRAME_SAMPLES),
    bins=(np.complex64, BINS),
    power=(f32, BINS),
    erb_power=(f32, ERB_BANDS),
    total_power=f32,
    erb_bank=BANK,
    wants_semitones=np.bool_,
    decimator=(f32, _DECIMATOR_TAPS),
    bass=(f32, _BASS_SAMPLES),
    bass_bins=(np.complex64, _BASS_BINS),
    bass_power=(f32, _BASS_BINS),
    semitone_power=(f32, SEMITONES),
    semitone_bank=BANK,
    bass_note_power=(f32, BASS_NOTES),
    fft_axes=(np.int64, 1),
    hops=np.int64,
)


def erb_weights() -> Floats:
    """Klapuri et al. (2006): 36 triangles, evenly spaced in ERB rate from 50 Hz to 20 kHz."""
    low, high = np.log1p(np.array([50, 20_000]) / 228.8)
    return triangles(228.8 * np.expm1(np.linspace(low, high, ERB_BANDS + 2)), BINS_HZ)


def semitone_weights() -> Floats:
    notes = LOWEST_NOTE + np.arange(-1, SEMITONES + 1)
    bins_hz = np.fft.rfftfreq(_BASS_SAMPLES, _DECIMATION / RATE_HZ)
    return triangles(440 * 2 ** ((notes - 69) / 12), bins_hz)


def prepare_spectrum(spectrum: Record) -> None:
    spectrum["decimator"] = _DECIMATOR
    prepare_bank(spectrum["erb_bank"], erb_weights())
    prepare_bank(spectrum["semitone_bank"], semitone_weights())


@kernel
def power_spectrum(
    samples: Floats, window: Floats, windowed: Floats, axes: Floats, bins: Floats, power: Floats
) -> None:
    for i in range(len(windowed)):
        windowed[i] = samples[i] * window[i]
    r2c(windowed, bins, axes, True, 1.0, 1)
    for i in range(len(power)):
        power[i] = bins[i].real * bins[i].real + bins[i].imag * bins[i].imag


@inner_kernel
def _find_bass_notes(s: Record) -> None:
    """Give the power of each low peak to the two semitones around its frequency.

    A bin is up to four semitones wide here. A bass plays one note at a time, so a parabola through
    the log power of a peak and its neighbours still finds the pitch.
    """
    for note in range(BASS_NOTES):
        s.bass_note_power[note] = 0
    for peak in range(int(_LOWEST_BASS_BIN), _END_BASS_BIN):
        below, power, above = s.bass_power[peak - 1], s.bass_power[peak], s.bass_power[peak + 1]
        if power > max(below, above, f32(1e-24)):
            rise, fall = -log(below / power + f32(1e-9)), -log(above / power + f32(1e-9))
            frequency_bins = peak + 0.5 * (rise - fall) / (rise + fall + 1e-6)
            pitch = 12 / np.log(2) * log(f32(frequency_bins / _LOWEST_BASS_BIN))
            if 0 <= pitch < BASS_NOTES - 1:
                s.bass_note_power[int(pitch)] += power * (1 - pitch % 1)
                s.bass_note_power[int(pitch) + 1] += power * (pitch % 1)


@inner_kernel
def _update_semitones(s: Record) -> None:
    """The power changes on every second hop: its window is eight hops long."""
    kept = _BASS_SAMPLES - _BASS_HOP_SAMPLES
    for i in range(kept):
        s.bass[i] = s.bass[i + _BASS_HOP_SAMPLES]
    for i in range(_BASS_HOP_SAMPLES):
        reach = s.samples[HOP_SAMPLES + (i + 1) * _DECIMATION - _DECIMATOR_TAPS :]
        s.bass[kept + i] = dot(reach, s.decimator, _DECIMATOR_TAPS)
    if s.hops % 2 == 0:
        scratch = s.windowed[:_BASS_SAMPLES]
        power_spectrum(s.bass, _BASS_WINDOW, scratch, s.fft_axes, s.bass_bins, s.bass_power)
        apply_bank(s.semitone_bank, s.bass_power, s.semitone_power)
        _find_bass_notes(s)


@kernel
def update_spectrum(s: Record, hop: Floats) -> None:
    for i in range(HOP_SAMPLES):
        s.samples[i] = s.samples[HOP_SAMPLES + i]
    copy(hop, s.samples[HOP_SAMPLES:], HOP_SAMPLES)
    s.hops += 1
    if s.wants_semitones:
        _update_semitones(s)
    power_spectrum(s.samples, WINDOW, s.windowed, s.fft_axes, s.bins, s.power)
    apply_bank(s.erb_bank, s.power, s.erb_power)
    s.total_power = 0
    for band in range(ERB_BANDS):
        s.total_power += s.erb_power[band]
