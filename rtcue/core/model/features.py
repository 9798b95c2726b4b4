"""The network's input: what changed in the last step, whatever the level or the key.

Pitch is pooled into registers and chord changes, so the network cannot learn tunes by heart.
"""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.spectrum import SEMITONES
from rtcue.core.units import STEP_S
from rtcue.core.vector import log

# The ERB bands above these lie past 11 kHz, where most annotated music holds nothing.
BANDS = 32
_BAND_GROUPS = 4
REGISTERS = 10
_BASS_SEMITONES = 24
_MEMORIES = 3

LEVEL, RISE, _CONTRAST, _HOP_RISE = 0, BANDS, 2 * BANDS, 3 * BANDS
BAND_FEATURES = _HOP_RISE + 2 * _BAND_GROUPS
NOTE_ONSETS = BAND_FEATURES
_CHORD_CHANGES = NOTE_ONSETS + _MEMORIES * REGISTERS
_TONALITY = _CHORD_CHANGES + 2 * _MEMORIES
FEATURE_COUNT = _TONALITY + 4

_PEAK_DECAY = f32(np.exp(-STEP_S / 2.0))
_QUIETEST_PEAK = f32(1e-13)
_RECENT_STEPS = 26
_HEADROOM = f32(100)
_BAND_FLOOR = f32(3e-7)
_NOTE_FLOOR = f32(3e-4)
_MEAN_RATE = f32(STEP_S / 0.8)
_MEMORY_RATES = np.array([0.6, STEP_S / 0.25, STEP_S / 1.0], f32)
_TINY = f32(1e-6)

_PEAK = layout(power=f32, recent=f32, earlier=f32, steps=np.int64)
FEATURES = layout(
    values=(f32, FEATURE_COUNT),
    band_peak=_PEAK,
    earlier_power=(f32, (2, BANDS)),
    mean_level=(f32, BANDS),
    hop_rise=(f32, (2, BANDS)),
    note_peak=_PEAK,
    notes=(f32, SEMITONES),
    note_memory=(f32, (_MEMORIES, SEMITONES + 2)),
    note_rise=(f32, SEMITONES),
    chroma=(f32, (2, 12)),
    chroma_memory=(f32, (2, _MEMORIES, 12)),
)


@inner_kernel
def _gain(peak: Record, power: np.float32) -> np.float32:
    """One over a peak that falls slowly, but never stays 20 dB over the last second.

    Without that bound, one pop would deafen the network for half a minute.
    """
    if peak.steps % _RECENT_STEPS == 0:
        peak.earlier, peak.recent = peak.recent, 0
    peak.steps += 1
    peak.recent = max(peak.recent, power)
    held = min(peak.power * _PEAK_DECAY, _HEADROOM * max(peak.recent, peak.earlier))
    peak.power = max(power, held, _QUIETEST_PEAK)
    return f32(1) / peak.power


@kernel
def extract_band_features(p: Record, first: Floats, second: Floats) -> None:
    """Take the ERB power of a step's two hops."""
    total = f32(0)
    for b in range(BANDS):
        total += max(first[b], second[b])
    gain = _gain(p.band_peak, total)
    for b in range(BANDS):
        oldest = p.earlier_power[0, b] * gain + _BAND_FLOOR
        older = p.earlier_power[1, b] * gain + _BAND_FLOOR
        newer = first[b] * gain + _BAND_FLOOR
        newest = second[b] * gain + _BAND_FLOOR
        p.hop_rise[0, b] = max(log(newer / older), f32(0))
        p.hop_rise[1, b] = max(log(newest / newer), f32(0))
        level = log((newer + newest) * (f32(0.5) / _BAND_FLOOR))
        p.mean_level[b] += _MEAN_RATE * (level + _TINY - p.mean_level[b])
        p.values[LEVEL + b] = f32(0.25) * level - f32(2)
        rise = max(log((newer + newest) / (oldest + older)), f32(0))
        p.values[RISE + b] = f32(2) * log(f32(1) + rise)
        p.values[_CONTRAST + b] = f32(0.5) * (level - p.mean_level[b])
    for b in range(BANDS):
        p.earlier_power[0, b], p.earlier_power[1, b] = first[b], second[b]
    size = BANDS // _BAND_GROUPS
    for hop in range(2):
        for group in range(_BAND_GROUPS):
            total = f32(0)
            for b in range(size):
                total += p.hop_rise[hop, group * size + b]
            p.values[_HOP_RISE + hop * _BAND_GROUPS + group] = f32(2) * log(
                f32(1) + total * f32(1.5 / size)
            )


@inner_kernel
def _extract_note_onsets(p: Record) -> None:
    size = SEMITONES // REGISTERS
    for m in range(_MEMORIES):
        # A neighbour that was already sounding discounts a rise: that is vibrato or a glide.
        for n in range(SEMITONES):
            beside = max(p.note_memory[m, n], p.note_memory[m, n + 2])
            before = max(p.note_memory[m, n + 1], f32(0.8) * beside)
            p.note_rise[n] = max(p.notes[n] - before, f32(0))
        for n in range(SEMITONES):
            p.note_memory[m, n + 1] += _MEMORY_RATES[m] * (p.notes[n] - p.note_memory[m, n + 1])
        for register in range(REGISTERS):
            total = f32(0)
            for n in range(size):
                total += p.note_rise[register * size + n]
            p.values[NOTE_ONSETS + m * REGISTERS + register] = total
    for i in range(NOTE_ONSETS, _CHORD_CHANGES):
        p.values[i] = f32(1.2) * log(f32(1) + p.values[i])


@inner_kernel
def _extract_chord_changes(p: Record, power: Floats, gain: np.float32) -> None:
    for c in range(12):
        bass, treble = _TINY, _TINY
        for n in range(0, _BASS_SEMITONES, 12):
            bass += np.sqrt(power[n + c] * gain)
        for n in range(_BASS_SEMITONES, SEMITONES, 12):
            treble += np.sqrt(power[n + c] * gain)
        p.chroma[0, c] += f32(0.35) * (bass - p.chroma[0, c])
        p.chroma[1, c] += f32(0.35) * (treble - p.chroma[1, c])
    for part in range(2):
        total, square, strongest = f32(0), f32(0), f32(0)
        for c in range(12):
            total += p.chroma[part, c]
            square += p.chroma[part, c] ** 2
            strongest = max(strongest, p.chroma[part, c])
        p.values[_TONALITY + 2 * part] = f32(8) * (f32(1) - total / np.sqrt(f32(12) * square))
        p.values[_TONALITY + 2 * part + 1] = f32(2) * np.sqrt(strongest)
        for m in range(_MEMORIES):
            rate = f32(STEP_S / 0.2) / f32(3**m)
            shared, remembered = f32(0), f32(1e-12)
            for c in range(12):
                past = p.chroma_memory[part, m, c]
                shared += past * p.chroma[part, c]
                remembered += past * past
                p.chroma_memory[part, m, c] += rate * (p.chroma[part, c] - past)
            distance = max(f32(1) - shared / np.sqrt(square * remembered), f32(0))
            p.values[_CHORD_CHANGES + part * _MEMORIES + m] = f32(6) * np.sqrt(distance) - f32(1)


@kernel
def extract_pitch_features(p: Record, power: Floats) -> None:
    """Take the semitone power of a step."""
    total = f32(0)
    for n in range(SEMITONES):
        total += power[n]
    gain = _gain(p.note_peak, max(total, p.band_peak.power * f32(1e-3)))
    for n in range(SEMITONES):
        p.notes[n] = log(f32(1) + power[n] * (gain / _NOTE_FLOOR)) + _TINY
    _extract_note_onsets(p)
    _extract_chord_changes(p, power, gain)
