"""Chamber music and piano solos: rubato, soft attacks, swelling phrases and no drums."""

from pathlib import Path

import numpy as np

from tools.training.music import instruments as gm
from tools.training.music import parts, pop909
from tools.training.music import pulse as timing
from tools.training.music.band import Track, plain_form
from tools.training.music.piece import (
    DURATION,
    LENGTH_S,
    START,
    VELOCITY,
    Piece,
    Random,
    as_piece,
    log_uniform,
    pick,
)
from tools.training.music.signals import wander

_BOWED, _WINDS = (40, 41, 42, 48, 49), (60, 68, 69, 70, 71, 73)
# The programs for the tunes, the inner parts and the bass.
_ENSEMBLES = (
    *[((0,), (0,), (0,))] * 4,
    ((40, 41), (40, 41, 42), (42,)),
    ((48, 49, 40), (48, 49, 44, 45), (48, 43, 45)),
    (_WINDS + _BOWED, (48, 49, 60, 46), (42, 43, 48, 70)),
    (_WINDS, _WINDS, (70, 58)),
    ((*_BOWED, *_WINDS, gm.SINGER), (0,), (0,)),
    ((40, 73, 74, 6), (6,), (42, 6)),
    ((24, 46), (24, 46), (24, 46)),
    ((52, 53, 19), (52, 19, 20), (52, 19)),
)
_STRUCK = (0, 6, 24, 45, 46)
# By beats in a bar: the patterns of the bass and of the inner parts. Two beats is 6/8.
_TEXTURES = {
    4: (
        "X--- X-5- Xw5w X.x.5.w. X--w Xwww5www X-.xX-w- X...",
        "X--- X-x- Xxxx xxxxxxxx x.x.x.x. .xxx.xxx baaaaaaa baaaaaaa5aaaaaaa baaaaa5aaaaa .x.x "
        "X--xX-x- .aaa.aaa.aaa.aaa X-?x?-x? b-x-5-x-",
    ),
    3: (
        "X-- X.. X5w X-w Xww5ww",
        "X-- Xxx .xx ..x.x. xxxxxx baaaaa baaaaaaaaaaa baaaaaaaa X--xx- .aaaaa Xx-",
    ),
    2: ("X- X5 X-x5-w X--..w", "X- baaaaa .xx.xx X-xX-x baaaaaaaaaaa bxx5xx"),
}


def _perform(rng: Random, voices: list[tuple[int, np.ndarray, float]]) -> np.ndarray:
    """Mix parts (program, notes in seconds, level) whose players breathe and swell together."""
    knots_s = np.linspace(0, LENGTH_S, 100)
    dynamics = np.exp(rng.uniform(0.05, 0.25) * (wander(rng, 100, rng.integers(5, 20)) - 1))
    softness_s = log_uniform(rng, 0.01, 0.15)
    tracks: list[Track] = []
    for program, notes, level_db in voices:
        notes[:, VELOCITY] *= np.interp(notes[:, START], knots_s, dynamics)
        notes[:, DURATION] *= rng.uniform(1, 1.8 if program in _STRUCK else 1.25)
        attack_s = 0 if program in _STRUCK else softness_s * rng.uniform(0.5, 1.2)
        tracks.append((gm.play(rng, program, notes, attack_s), level_db))
    return gm.mix(rng, tracks)


def _composed(rng: Random) -> Piece:
    metre = pick(rng, (4, 4, 4, 3, 3, 2))
    bpm = log_uniform(rng, *((50, 110) if metre == 2 else (56, 165)))
    beats_s = timing.with_expression(rng, timing.beat_times_s(bpm, metre), metre)
    pulse = timing.cut(rng, beats_s, metre, pick(rng, (0, 0, 1)))
    pulse.looseness_s = rng.uniform(0.006, 0.02)
    form = plain_form(rng, pulse)
    harmony, (tunes, inner, basses) = parts.Harmony(rng, form), pick(rng, _ENSEMBLES)
    bass, chords = _TEXTURES[metre]
    if bpm > 125:
        chords = " ".join(pattern for pattern in chords.split() if len(pattern) <= 3 * metre)
    written = [(basses, parts.bass_part(rng, form, harmony, bass), -4)]
    if rng.random() < 0.85:
        written.append(
            (inner, parts.chord_part(rng, form, harmony, chords, rng.random() < 0.3), -3)
        )
    for octave in (pick(rng, (5, 5, 6)), 4)[: pick(rng, (1, 1, 2))]:
        steps = 3 if metre == 2 else pick(rng, (1, 2, 2, 4 if bpm < 130 else 2))
        melody = parts.melody_part(rng, form, harmony, steps, rng.uniform(0.5, 1.7), octave)
        written.append((tunes, melody, -1))
    voices = [(pick(rng, who), pulse.perform(rng, notes), level) for who, notes, level in written]
    return pulse.label(_perform(rng, voices))


def _arranged(rng: Random, midi_folder: Path) -> Piece:
    """A POP909 song, for its real harmony and voice leading, retimed and rescored."""
    tracks, strict_s, positions = pop909.excerpt(rng, midi_folder)
    # The first phrase starts on a downbeat, a bar after the beats that are warped.
    first = int(np.argmax(positions == 1))
    padded_s = np.append(strict_s[0] - np.arange(8 - first % 4, 0, -1), strict_s)
    free_s = timing.with_expression(rng, padded_s, 4)
    free_s -= np.interp(0, padded_s, free_s)
    tunes, inner, _ = pick(rng, _ENSEMBLES)
    voices = []
    for name, notes in tracks.items():
        ends_s = np.interp(notes[:, START] + notes[:, DURATION], padded_s, free_s)
        notes[:, START] = np.interp(notes[:, START], padded_s, free_s, right=2 * LENGTH_S)
        notes[:, DURATION] = ends_s - notes[:, START]
        notes[:, START] += rng.normal(0, rng.uniform(0.004, 0.015), len(notes))
        voices.append((pick(rng, inner if name == "PIANO" else tunes), notes, 0.0))
    return as_piece(_perform(rng, voices), free_s[-len(strict_s) :], positions)


def make_expressive(rng: Random, midi_folder: Path) -> Piece:
    return _composed(rng) if rng.random() < 0.65 else _arranged(rng, midi_folder)
