"""The accompaniment styles of MMA (Musical MIDI Accompaniment), over generated chords."""

import re
import subprocess
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

from tools.training.music import band
from tools.training.music import instruments as gm
from tools.training.music.groove import swing_of
from tools.training.music.hydrogen import any_kit
from tools.training.music.kits import random_kit
from tools.training.music.midi_files import notes_in_ticks
from tools.training.music.parts import Harmony
from tools.training.music.patterns import Form
from tools.training.music.piece import DURATION, START, Piece, Random, pick
from tools.training.music.styles import ROCK

LIBRARY = Path("/usr/share/mma/lib")
# By a file's `Time`: MMA's quarter notes in a bar, and the beats that a listener counts there.
_METRES = {"4": (4, 4), "4/4": (4, 4), "3": (3, 3), "3/4": (3, 3), "6": (6, 2), "2": (2, 2)}
# A style states no tempo, so its name suggests one.
_TEMPI_BPM = (
    ("68march", (95, 130)),
    ("68|128", (50, 85)),
    ("vienn?ese|fast.*waltz|jazzwaltz", (130, 195)),
    ("waltz", (85, 170)),
    ("slow|ballad|lullaby|hymn|spiritual", (62, 105)),
    ("fast|quick|bebop|jive|dixie|charleston|twist|polka|bluegrass|boggie|gypsy", (135, 205)),
    ("swing|jazz|band|foxtrot|march|broadway|show", (105, 180)),
    ("funk|hiphop|rap|soul|16|reggae", (80, 120)),
    ("trance|techno|house|disco|dance", (112, 142)),
    ("", (88, 150)),
)
_NOTE_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
# By the semitones from the root to the third, fifth and seventh.
_QUALITIES = {
    (4, 7, 11): ("", "M7"),
    (4, 7, 10): ("", "7"),
    (3, 7, 10): ("m", "m7"),
    (3, 6, 10): ("mb5", "m7b5"),
}
_DRUM_CHANNEL, _MOST_INSTRUMENTS = 9, 5


class StyleFile(NamedTuple):
    name: str
    grooves: list[str]
    quarters_per_bar: int
    beats_per_bar: int


@cache
def style_files() -> list[StyleFile]:
    """The library's files that keep to one known metre, without their intros and endings."""
    files = []
    for path in sorted(LIBRARY.glob("*/*.mma")):
        text = re.sub("//.*", "", path.read_text(encoding="latin-1")).lower()
        metres = {_METRES.get(time) for time in re.findall(r"(?m)^\s*time\s+(\S+)\s*$", text)}
        grooves = re.findall(r"(?m)^\s*defgroove\s+(\S+)", text)
        grooves = [name for name in grooves if not re.search("intro|end|fill", name)]
        if len(metres) != 1 or not grooves or re.search("metronome|none", path.stem):
            continue
        metre = metres.pop()
        # Some files write a waltz in four, or a 6/8 in three, so the name must agree.
        if metre and (metre[1] != 4) == bool(re.search("waltz|34|68", path.stem)):
            files.append(StyleFile(f"{path.parent.name}/{path.stem}", grooves, *metre))
    if not files:
        raise FileNotFoundError(f"{LIBRARY} holds no styles: apt install mma")
    return files


def _chord_name(harmony: Harmony, beat: float, has_seventh: bool) -> str:
    root, *others = (harmony.key(harmony.degree(beat) + step) for step in (0, 2, 4, 6))
    third, fifth, seventh = (key - root for key in others)
    return _NOTE_NAMES[root % 12] + _QUALITIES[third, fifth, seventh][has_seventh]


def _script(rng: Random, file: StyleFile, form: Form, harmony: Harmony) -> str:
    lines = [f"RndSeed {rng.integers(1, 10**6)}", f"Use {file.name}"]
    grooves, seventh_share = [pick(rng, file.grooves) for _ in range(2)], pick(rng, (0, 0.3, 1))
    for bar in range(form.bars):
        if bar == 0 or (bar - 1) % form.section_bars == 0:
            lines.append(f"Groove {grooves[form.section(bar) % 2]}")
        has_seventh = bool(rng.random() < seventh_share)
        one, half = (
            _chord_name(harmony, (bar + part) * form.beats_per_bar, has_seventh)
            for part in (0, 0.5)
        )
        lines.append(f"{bar + 1} {one}" + f" / {half}" * (form.beats_per_bar == 4 and half != one))
    return "\n".join(lines) + "\n"


def _compile(script: str) -> mido.MidiFile:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "song.mma").write_text(script)
        subprocess.run(["mma", "song.mma"], cwd=folder, capture_output=True, check=True)
        return mido.MidiFile(Path(folder) / "song.mid")


def make_mma(rng: Random) -> Piece:
    file = pick(rng, style_files())
    metre = file.beats_per_bar
    bpm = next(bpm for pattern, bpm in _TEMPI_BPM if re.search(pattern, file.name.split("/")[1]))
    style = replace(ROCK, bpm=bpm, beats_per_bar=metre, steps_per_beat=2, rubato_share=0.08)
    pulse = band.band_pulse(rng, style, short_bar_share=0.08 * (metre == 4))
    form = band.plain_form(rng, pulse)
    harmony = Harmony(rng, form)
    midi = _compile(_script(rng, file, form, harmony))

    tracks, starts, has_drums = [], [], rng.random() < 0.85
    for track in midi.tracks:
        if not len(notes := notes_in_ticks(track)):
            continue
        notes[:, [START, DURATION]] *= metre / file.quarters_per_bar / midi.ticks_per_beat
        starts.append(notes[:, START].copy())
        if next(m.channel for m in track if m.type == "note_on") == _DRUM_CHANNEL:
            if has_drums or len(midi.tracks) < 4:
                kit = random_kit(rng, 0) if rng.random() < 0.6 else any_kit(rng)
                tracks.append((band.drum_track(rng, pulse, form, notes, kit), rng.uniform(-7, 1)))
        elif len(tracks) < _MOST_INSTRUMENTS:
            program = next((m.program for m in track if m.type == "program_change"), 0)
            level_db = -1 if re.match("Bass|Walk", track.name) else -4
            tracks.append((gm.play(rng, program, pulse.perform(rng, notes, 0.5)), level_db))
    if rng.random() < 0.65:
        singer = replace(pulse, swing=swing_of(np.concatenate(starts)))
        tracks.append((band.lead(rng, style, singer, form, harmony), -1))
    return pulse.label(gm.mix(rng, tracks))
