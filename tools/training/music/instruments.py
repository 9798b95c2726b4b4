"""Pitched instruments, by General MIDI program, and the mixing desk."""

import numpy as np
from scipy.signal import lfilter

from tools.training.music.piece import (
    DURATION,
    KEY,
    LENGTH_S,
    LENGTH_SAMPLES,
    RATE_HZ,
    START,
    Random,
    gain,
    log_uniform,
    pick,
)
from tools.training.music.signals import add_note, band_pass, fade_out, unit_level
from tools.training.music.soundfonts import GENERAL_MIDI, Preset, play_note
from tools.training.music.voice import sing

SINGER = -1
PIANOS = (0, 0, 0, 1, 2, 3)
KEYBOARDS = (*PIANOS, 4, 4, 5, 7, 11, 16, 17, 18)
ACOUSTIC_GUITARS = (24, 25, 25)
CLEAN_GUITARS = (25, 26, 27, 27)
DRIVEN_GUITARS = (29, 30)
PLUCKED = (*ACOUSTIC_GUITARS, 27, 46, 105, 6, 12, 45)
UPRIGHT_BASSES = (32,)
BASSES = (32, 33, 33, 34, 34, 35, 36, 37)
SYNTH_BASSES = (38, 39, 87, 80, 81, 33)
STRINGS = (48, 48, 49, 44, 41, 42)
PADS = (48, 49, 50, 51, 52, 16, 18, 19, 89, 90, 91)
SYNTHS = (80, 81, 90, 62, 63, 84, 5, 2, 17)
HORNS = (56, 57, 59, 61, 64, 65, 66, 71)
ORCHESTRAL_LEADS = (40, 40, 42, 48, 60, 68, 69, 71, 73, 0)
LEADS = (*[SINGER] * 12, 52, 53, 54, 85, 22, 21, 26, 27, 29, 40, 56, 65, 66, 73, 80, 81, 0)
LONGEST_NOTE_S = 2.5


def play(rng: Random, program: int, notes: np.ndarray, attack_s: float = 0.0) -> np.ndarray:
    """Render a note table timed in seconds. Each note swells for `attack_s`."""
    if program == SINGER:
        return sing(rng, notes)
    track = np.zeros(LENGTH_SAMPLES, np.float32)
    notes = notes[(notes[:, START] + notes[:, DURATION] > -0.2) & (notes[:, START] < LENGTH_S)]
    preset, touch = Preset(pick(rng, GENERAL_MIDI), 0, program), int(rng.integers(65, 120))
    release_s = log_uniform(rng, 0.15, 0.5) if program in PADS else log_uniform(rng, 0.04, 0.25)
    release = fade_out(release_s)
    for key in np.unique(notes[:, KEY]):
        own = notes[notes[:, KEY] == key]
        own[:, DURATION] = own[:, DURATION].clip(0.03, LONGEST_NOTE_S)
        sound = play_note(preset, int(key), touch, own[:, DURATION].max() + release_s)
        swell = sound[: round(attack_s * RATE_HZ)]
        swell *= np.linspace(0, 1, len(swell), dtype=np.float32)
        for start_s, duration_s, _, velocity in own.tolist():
            # A slow attack is heard late, so players begin it early.
            at, held = round((start_s - attack_s / 5) * RATE_HZ), round(duration_s * RATE_HZ)
            add_note(track, sound, at, velocity**1.7, held, release)
    if program in DRIVEN_GUITARS and rng.random() < 0.7:
        # One amplifier for the whole chord flattens its attacks into the wall heard on records.
        return band_pass(np.tanh(unit_level(track) * log_uniform(rng, 1, 12)), 90, 4500)
    return track


def mix(rng: Random, tracks: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """Sum tracks at about the levels given in decibels. Half of all mixes are compressed."""
    total = np.zeros(LENGTH_SAMPLES, np.float32)
    for track, level_db in tracks:
        total += unit_level(track) * gain(level_db + rng.normal(0, 3))
    if rng.random() < 0.5:
        return total
    blocks = unit_level(total).reshape(-1, 50)
    keep = np.exp(-50 / RATE_HZ / log_uniform(rng, 0.01, 0.15))
    powers = lfilter([1 - keep], [1, -keep], np.einsum("ij,ij->i", blocks, blocks) / 50)
    gains = (0.3 + powers) ** -rng.uniform(0.15, 0.4)
    return np.tanh(blocks * (gains[:, None] / rng.uniform(2, 6)).astype(np.float32)).ravel()
