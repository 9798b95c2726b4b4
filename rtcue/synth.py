"""Synthesised music whose beats are known exactly, for the demo, tests and studies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from rtcue.errors import RtcueError

TempoCurve = float | Sequence[tuple[float, float]]
"""A steady BPM, or (seconds, BPM) points joined by lines. Two points at one time make a step."""

# Each drum has one bar, at four steps a beat. X is an accent, x a stroke and o a soft stroke.
PATTERNS = {
    "backbeat": {"kick": "X.......x.......", "snare": "....X.......X...", "hat": "x.o." * 4},
    "kick": {"kick": "X..." * 4},
    "click": {"click": "X..." * 4},
    "sixteenths": {"kick": "X.......x.......", "snare": "....X.......X...", "hat": "xooo" * 4},
    "waltz": {"kick": "X...........", "snare": "....x...x...", "hat": "x..." * 3},
    "house": {"kick": "X..." * 4, "snare": "....x.......x...", "hat": "..X." * 4},
    "funk": {"kick": "X..x......x.....", "snare": "....X..o.o..X...", "hat": "x.o." * 4},
}
_STEPS_PER_BEAT = 4
_STROKE_GAINS = {"X": 1.0, "x": 0.75, "o": 0.4}
# The chords are I, vi, IV and V, one to a bar, in semitones above the key note.
_PROGRESSION = ((0, 4, 7), (9, 12, 16), (5, 9, 12), (7, 11, 14))
_PEAK = 0.5


@dataclass(frozen=True)
class Music:
    """Mono float32 samples and their true beats."""

    samples: np.ndarray
    rate_hz: int
    beats_s: np.ndarray
    beat_in_bar: np.ndarray
    """From 1."""

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz

    @property
    def downbeats_s(self) -> np.ndarray:
        return self.beats_s[self.beat_in_bar == 1]


class _Drum(NamedTuple):
    """A tone that falls to its pitch, and a burst of noise."""

    pitch_hz: float
    sweep_hz: float
    tone: float
    tone_decay_s: float
    noise_band_hz: tuple[float, float]
    noise: float
    noise_decay_s: float


_DRUMS = {
    "kick": _Drum(52, 110, 1.0, 0.07, (800, 4000), 0.12, 0.004),
    "snare": _Drum(185, 60, 0.45, 0.035, (900, 7000), 0.25, 0.045),
    "hat": _Drum(3300, 0, 0.0, 0.01, (6000, 15000), 0.1, 0.018),
    "click": _Drum(1500, 0, 0.9, 0.005, (1000, 6000), 0.1, 0.001),
}


def _fade_out(sound: np.ndarray) -> np.ndarray:
    """Fade the end, because a sound that stopped dead would add an onset of its own."""
    return (sound * np.minimum(1, np.linspace(5, 0, len(sound)))).astype(np.float32)


def drum_sound(name: str, rate_hz: int, rng: np.random.Generator) -> np.ndarray:
    """One stroke of the kick, snare, hat or click. It starts at its first sample."""
    drum = _DRUMS[name]
    times_s = np.arange(round(5 * max(drum.tone_decay_s, drum.noise_decay_s) * rate_hz)) / rate_hz
    pitch_hz = rng.uniform(0.9, 1.1) * (drum.pitch_hz + drum.sweep_hz * np.exp(-times_s / 0.02))
    tone = np.sin(2 * np.pi * np.cumsum(pitch_hz) / rate_hz)
    spectrum = np.fft.rfft(rng.standard_normal(len(times_s)))
    bins_hz = np.fft.rfftfreq(len(times_s), 1 / rate_hz)
    low_hz, high_hz = drum.noise_band_hz
    spectrum[(bins_hz < min(low_hz, rate_hz / 3)) | (bins_hz > high_hz)] = 0
    noise = np.fft.irfft(spectrum, len(times_s))
    return _fade_out(
        drum.tone * tone * np.exp(-times_s / drum.tone_decay_s)
        + drum.noise * noise / noise.std() * np.exp(-times_s / drum.noise_decay_s)
    )


@cache
def _plucked(notes: tuple[int, ...], decay_s: float, rate_hz: int) -> np.ndarray:
    """MIDI notes struck together; higher harmonics die sooner."""
    times_s = np.arange(round(3 * decay_s * rate_hz), dtype=np.float32) / rate_hz
    sound = np.zeros_like(times_s)
    for harmonic in range(1, 6):
        envelope = np.exp(-times_s * (harmonic**0.5 / decay_s)) / harmonic
        for note in notes:
            pitch_hz = harmonic * 440 * 2 ** ((note - 69) / 12)
            if pitch_hz < rate_hz / 2:
                sound += envelope * np.sin(2 * np.pi * pitch_hz * times_s)
    return _fade_out(sound / len(notes))


def _step_times_s(tempo: TempoCurve, start_s: float, end_s: float) -> np.ndarray:
    """When each sixteenth falls: the inverse of the integral of the tempo."""
    points = np.array([(0.0, tempo)] if np.isscalar(tempo) else tempo, float)
    knots_s, knots_bpm = points.T
    if not np.all(knots_bpm > 0) or np.any(np.diff(knots_s) < 0):
        raise RtcueError("a tempo curve needs tempi above 0, at times that never go back")
    edges_s = np.union1d(np.arange(start_s, end_s + 0.01, 0.01), knots_s[knots_s > start_s])
    bpm = np.interp((edges_s[:-1] + edges_s[1:]) / 2, knots_s, knots_bpm)
    steps = np.append(0, np.cumsum(np.diff(edges_s) * bpm / 60 * _STEPS_PER_BEAT))
    times_s = np.interp(np.arange(int(steps[-1]) + 1), steps, edges_s)
    return times_s[times_s < end_s - 1e-6]


def mix_in(samples: np.ndarray, sound: np.ndarray, at_frame: int) -> None:
    """Add whatever part of a sound falls within `samples`, in place."""
    start, stop = max(at_frame, 0), min(at_frame + len(sound), len(samples))
    if start < stop:
        samples[start:stop] += sound[start - at_frame : stop - at_frame]


def synthesise(
    tempo: TempoCurve = 120.0,
    duration_s: float = 30.0,
    rate_hz: int = 44100,
    *,
    pattern: str = "backbeat",
    bass: bool = False,
    chords: bool = False,
    start_s: float = 0.5,
    seed: int = 0,
) -> Music:
    """Exact zeros until `start_s`, where beat 1 falls, then music that peaks at -6 dBFS.

    Every attack starts at the sample nearest to its true time. The seed chooses the tuning of the
    drums, the key and the small differences of force between strokes.
    """
    if pattern not in PATTERNS:
        raise RtcueError(f"no pattern {pattern!r}; choose from {', '.join(PATTERNS)}")
    rng = np.random.default_rng(seed)
    bars = PATTERNS[pattern]
    steps_per_bar = len(next(iter(bars.values())))
    kit = {name: drum_sound(name, rate_hz, rng) for name in bars}
    key_note = int(rng.integers(31, 39))
    steps_s = _step_times_s(tempo, start_s, duration_s) if start_s < duration_s else np.zeros(0)
    samples = np.zeros(round(duration_s * rate_hz), np.float32)
    for step, at_frame in enumerate(np.rint(steps_s * rate_hz).astype(int).tolist()):
        bar, place = divmod(step, steps_per_bar)
        strokes = [(kit[name], _STROKE_GAINS.get(row[place])) for name, row in bars.items()]
        chord = _PROGRESSION[bar % len(_PROGRESSION)]
        accent = 1.0 if place == 0 else 0.6
        if bass and place % _STEPS_PER_BEAT == 0:
            strokes.append((_plucked((key_note + chord[0],), 0.18, rate_hz), 0.35 * accent))
        if chords and place % (2 * _STEPS_PER_BEAT) == 0:
            notes = tuple(key_note + 24 + interval for interval in chord)
            strokes.append((_plucked(notes, 0.5, rate_hz), 0.35 * accent))
        for sound, gain in strokes:
            if gain:
                mix_in(samples, sound * (gain * rng.uniform(0.9, 1.0)), at_frame)
    if peak := max(samples.max(initial=0), -samples.min(initial=0)):
        samples *= _PEAK / peak
    beats_s = steps_s[::_STEPS_PER_BEAT]
    beat_in_bar = np.arange(len(beats_s)) % (steps_per_bar // _STEPS_PER_BEAT) + 1
    return Music(samples, rate_hz, beats_s, beat_in_bar)
