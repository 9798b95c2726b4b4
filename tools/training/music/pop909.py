"""POP909's arrangements on varied instruments, sometimes with generated drums."""

from pathlib import Path

import numpy as np

from tools.training.music import instruments as gm
from tools.training.music.hydrogen import any_kit
from tools.training.music.kits import play_drums
from tools.training.music.midi_files import read_pop909_beats, read_tracks
from tools.training.music.parts import drum_part
from tools.training.music.patterns import Form
from tools.training.music.piece import (
    DURATION,
    KEY,
    LENGTH_S,
    LENGTH_SAMPLES,
    START,
    Piece,
    Random,
    as_piece,
    opening_silence_s,
    pick,
)
from tools.training.music.pulse import Pulse
from tools.training.music.styles import STYLES

ROLES = {
    "MELODY": (gm.LEADS, 0),
    "BRIDGE": (gm.KEYBOARDS + gm.PLUCKED + gm.ORCHESTRAL_LEADS, -4),
    "PIANO": (gm.PIANOS * 2 + gm.KEYBOARDS + gm.PLUCKED + gm.CLEAN_GUITARS + (48, 21), 0),
}


def _drums(rng: Random, beats_s: np.ndarray, positions: np.ndarray) -> np.ndarray | None:
    """A drum track, provided that the excerpt is in 4/4 throughout."""
    downbeats = np.flatnonzero((positions == 1) & (beats_s > -3) & (beats_s < LENGTH_S + 4))
    if len(downbeats) < 3 or np.any(np.diff(downbeats) != 4):
        return None
    pulse = Pulse(beats_s[downbeats[0] : downbeats[-1] + 1], 4, looseness_s=0.004)
    lines = STYLES[pick(rng, ("pop", "pop", "rock"))].drums
    hits = drum_part(rng, Form(pulse.bars, 4, 8), lines, 0.4, 4)
    return play_drums(any_kit(rng), pulse.perform(rng, hits), LENGTH_SAMPLES)


def _on_the_notes(beats_s: np.ndarray, onsets_s: np.ndarray) -> np.ndarray | None:
    """The beats moved by their common offset from the notes; None if they miss the notes.

    POP909's beats were extracted by a program, and some songs' are off.
    """
    heard_s = beats_s[(beats_s > 0) & (beats_s < LENGTH_S)]
    if len(heard_s) < 16:
        return None
    gaps_s = onsets_s - heard_s[:, None]
    offsets_s = gaps_s[np.arange(len(heard_s)), np.abs(gaps_s).argmin(1)]
    near = np.abs(offsets_s) < 0.05
    return beats_s + np.median(offsets_s[near]) if near.mean() > 0.7 else None


def excerpt(rng: Random, midi_folder: Path) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """A song at a new tempo and key, timed from the start of the piece: parts, beats, positions."""
    songs = sorted((midi_folder / "pop909").glob("*.mid"))
    if not songs:
        raise FileNotFoundError(f"{midi_folder / 'pop909'} holds no MIDI file")
    silence_s, beats_s = opening_silence_s(rng), None
    while beats_s is None:
        song, stretch = pick(rng, songs), 2 ** rng.uniform(-0.35, 0.12)
        tracks = {name: notes.copy() for name, notes in read_tracks(song).items()}
        onsets_s = stretch * np.concatenate([notes[:, START] for notes in tracks.values()])
        origin_s = onsets_s.min() - (silence_s or 0)
        if silence_s is None:
            origin_s += rng.random() * max(np.ptp(onsets_s) - LENGTH_S - 5, 0)
        song_beats_s, positions = read_pop909_beats(song)
        beats_s = _on_the_notes(stretch * song_beats_s - origin_s, onsets_s - origin_s)
    has_begun = beats_s > onsets_s.min() - origin_s - 0.05
    beats_s, positions = beats_s[has_begun], positions[has_begun]

    transposition = rng.integers(-5, 6)
    for notes in tracks.values():
        notes[:, START] = stretch * notes[:, START] - origin_s
        notes[:, DURATION] *= stretch
        notes[:, KEY] += transposition
    has_plain_bars = positions[(beats_s >= 0) & (beats_s < LENGTH_S)].max() in (3, 4)
    return tracks, beats_s, positions * has_plain_bars


def make_pop909(rng: Random, midi_folder: Path) -> Piece:
    (tracks, beats_s, positions), recorded = excerpt(rng, midi_folder), []
    for name, notes in tracks.items():
        programs, level_db = ROLES.get(name, ROLES["PIANO"])
        program = pick(rng, programs)
        notes[:, KEY] -= 12 * (program == gm.SINGER)
        recorded.append((gm.play(rng, program, notes), level_db))
    if rng.random() < 0.35 and (drums := _drums(rng, beats_s, positions)) is not None:
        recorded.append((drums, -3))
    return as_piece(gm.mix(rng, recorded), beats_s, positions)
