"""Drum kits, sampled and synthesised, played by General MIDI key."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from tools.training.music import drum_sounds
from tools.training.music.piece import KEY, RATE_HZ, START, Random, gain, pick
from tools.training.music.signals import add, add_note, fade_out, played_at, unit_peak
from tools.training.music.soundfonts import (
    BLACK_PEARL,
    FLUID,
    GENERAL_MIDI,
    MUSESCORE,
    TIM,
    Preset,
    play_note,
)

KICK, STICK, SNARE, CLAP, HAT, PEDAL, OPEN_HAT = 36, 37, 38, 39, 42, 44, 46
CRASH, RIDE, BELL, TAMBOURINE, COWBELL, CRASH_2 = 49, 51, 53, 54, 56, 57
HIGH_CONGA, LOW_CONGA, SHAKER, CLAVES = 62, 64, 70, 75
TOMS = (50, 48, 47, 45, 43)
RINGING = (CRASH, RIDE, BELL, CRASH_2)

Kit = Callable[[int, float], np.ndarray]
"""The sound for a key and a velocity. The player applies the velocity's gain."""

# The AVL kits have two toms, and put cymbal chokes and a swished hat on the other tom keys.
AVL_KEYS = {43: 41, 45: 43, 47: 47, 48: 45, 50: 45, 62: 47, 64: 43, 70: 61, 75: 37}
# Standard, room, power, electronic, TR-808, jazz and brush.
KIT_PROGRAMS = (0, 0, 1, 3, 5, 8, 10, 12, 16, 18, 24, 25, 32, 34, 40)
TRAINING_KITS = (
    *(Preset(font, 128, program) for font in (FLUID, MUSESCORE) for program in KIT_PROGRAMS),
    *(Preset(TIM, 128, program) for program in (0, 8, 16, 24, 25, 32, 40)),
    *[Preset(BLACK_PEARL, 0, 0)] * 10,
)
CHOKE = fade_out(0.03)


@lru_cache(maxsize=2048)
def _hit(preset: Preset, key: int, velocity: int) -> np.ndarray:
    length_s = 2.0 if key in RINGING else 0.9
    own_key = key if preset.font in GENERAL_MIDI else AVL_KEYS.get(key, key)
    sound = play_note(preset, own_key, velocity, length_s)
    if not len(sound):
        return sound
    return sound[: np.flatnonzero(np.abs(sound) > 5e-4 * np.abs(sound).max())[-1] + 1]


def sampled_kit(preset: Preset, layers: int = 3) -> Kit:
    """A soundfont's kit in its own balance, with its timbre at a few velocities."""

    @cache
    def layer(key: int, index: int) -> np.ndarray:
        sound = _hit(preset, key, round(120 * (index + 1) / layers))
        if not len(sound):
            return sound
        return unit_peak(sound) * np.abs(_hit(preset, key, 120)).max()

    return lambda key, velocity: layer(key, min(int(velocity * layers), layers - 1))


def synthesised_kit(rng: Random) -> Kit:
    @cache
    def sound(key: int) -> np.ndarray:
        if key == KICK:
            return drum_sounds.kick(rng)
        if key in (SNARE, CLAP):
            return 0.7 * (drum_sounds.snare if key == SNARE else drum_sounds.clap)(rng)
        if key in (*TOMS, HIGH_CONGA, LOW_CONGA):
            return 0.6 * drum_sounds.tom(rng, 90 * 2 ** (min(key - 43, 14) / 9))
        if key in (HAT, PEDAL, SHAKER, TAMBOURINE):
            return 0.3 * drum_sounds.cymbal(rng, 0.005, 0.04)
        if key in (OPEN_HAT, RIDE, BELL):
            return 0.2 * drum_sounds.cymbal(rng, 0.06, 0.25)
        if key in RINGING:
            return 0.3 * drum_sounds.cymbal(rng, 0.2, 0.5)
        return 0.4 * drum_sounds.click(rng)

    return lambda key, velocity: sound(key)


def random_kit(rng: Random, synthesised_share: float = 0.15) -> Kit:
    """Any training kit, with each drum tuned, damped and balanced by chance."""
    if rng.random() < synthesised_share:
        kit = synthesised_kit(rng)
    else:
        kit = sampled_kit(pick(rng, TRAINING_KITS))
    return retuned(rng, kit)


def retuned(rng: Random, kit: Kit, layers: int = 3) -> Kit:
    speeds = 2 ** rng.normal(0, 0.15, 128)
    levels_db = rng.normal(0, 3.5, 128)
    damping_hz = rng.uniform(2, 15, 128) * (rng.random(128) < 0.25)

    @cache
    def sound(key: int, layer: int) -> np.ndarray:
        plain = kit(key, (layer + 0.5) / layers)
        if len(plain) < 64:
            return plain
        tuned = played_at(plain, speeds[key])
        time_s = np.arange(len(tuned), dtype=np.float32) / RATE_HZ
        return tuned * np.exp(time_s * -float(damping_hz[key])) * gain(levels_db[key])

    return lambda key, velocity: sound(key, min(int(velocity * layers), layers - 1))


def play_drums(kit: Kit, hits: np.ndarray, length_samples: int) -> np.ndarray:
    """Render a note table timed in seconds."""
    track = np.zeros(length_samples, np.float32)
    hits = hits[(hits[:, START] > -2) & (hits[:, START] < length_samples / RATE_HZ)]
    hats_s = np.append(np.sort(hits[np.isin(hits[:, KEY], (HAT, PEDAL, OPEN_HAT)), START]), 1e4)
    for start_s, _, key, velocity in hits.tolist():
        sound, at, level = kit(int(key), velocity), round(start_s * RATE_HZ), velocity**1.7
        if key == OPEN_HAT:
            held_s = hats_s[np.searchsorted(hats_s, start_s + 0.03)] - start_s
            add_note(track, sound, at, level, round(held_s * RATE_HZ), CHOKE)
        else:
            add(track, sound, at, level)
    return track
