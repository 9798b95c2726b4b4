"""Reading the Groove MIDI and POP909 sets."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

from tools.training.music.piece import DURATION, KEY, START, note_table

SUSTAIN_PEDAL = 64
# Groove was played on a Roland TD-11, which has keys of its own for rims and cymbal edges.
TD11_KEYS = {22: 42, 26: 46, 40: 38, 52: 57, 55: 49, 58: 43, 59: 51}


class Groove(NamedTuple):
    path: Path
    split: str
    style: str
    bpm: float
    beats_per_bar: int
    """0 unless the metre counts quarter notes."""
    duration_s: float

    def hits(self) -> np.ndarray:
        """A note table in seconds, on General MIDI keys. Beat 1 is at time 0."""
        hits = np.vstack(list(read_tracks(self.path).values()))
        hits[:, KEY] = [TD11_KEYS.get(int(key), key) for key in hits[:, KEY]]
        return hits


@cache
def grooves(midi_folder: Path) -> list[Groove]:
    with (midi_folder / "groove" / "info.csv").open(newline="") as file:
        return [
            Groove(
                midi_folder / "groove" / row["file"],
                row["split"],
                row["style"].split("/")[0],
                float(row["bpm"]),
                int(row["time_signature"][0]) * row["time_signature"].endswith("-4"),
                float(row["duration_s"]),
            )
            for row in csv.DictReader(file)
        ]


def notes_in_ticks(track: mido.MidiTrack) -> np.ndarray:
    notes: list[list[float]] = []
    sounding: dict[int, list[float]] = {}
    released: set[int] = set()
    tick, pedal_is_down = 0, False
    for message in track:
        tick += message.time
        if message.type == "note_on" and message.velocity:
            if note := sounding.get(message.note):
                note[DURATION] = tick - note[START]
            notes.append([tick, 0, message.note, message.velocity / 127])
            sounding[message.note] = notes[-1]
            released.discard(message.note)
        elif message.type in ("note_on", "note_off"):
            released.add(message.note)
        elif message.is_cc(SUSTAIN_PEDAL):
            pedal_is_down = message.value >= 64
        while released and not pedal_is_down:
            if note := sounding.pop(released.pop(), None):
                note[DURATION] = tick - note[START]
    return note_table(notes)


@cache
def read_tracks(path: Path) -> dict[str, np.ndarray]:
    """Note tables in seconds, by track name, with the sustain pedal applied. Do not alter them."""
    file = mido.MidiFile(path)
    tempos_us = {0: 500_000}
    for track in file.tracks:
        ticks = np.cumsum([message.time for message in track])
        tempos_us |= {ticks[i]: m.tempo for i, m in enumerate(track) if m.type == "set_tempo"}
    knots = np.array([*sorted(tempos_us), 1e9])
    spans_us = np.diff(knots) * [tempos_us[tick] for tick in knots[:-1]] / file.ticks_per_beat
    knots_s = np.append(0, np.cumsum(spans_us)) / 1e6
    tracks = defaultdict(list)
    for track in file.tracks:
        if len(notes := notes_in_ticks(track)):
            ends_s = np.interp(notes[:, START] + notes[:, DURATION], knots, knots_s)
            notes[:, START] = np.interp(notes[:, START], knots, knots_s)
            notes[:, DURATION] = ends_s - notes[:, START]
            tracks[track.name].append(notes)
    return {name: np.vstack(tables) for name, tables in tracks.items()}


def read_pop909_beats(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The times and bar positions that go with a song."""
    beats_s, marks = np.loadtxt(path.with_suffix(".txt"), usecols=(0, 1), unpack=True)
    beats = np.arange(len(beats_s))
    last_downbeat = np.maximum.accumulate(np.where(marks == 1, beats, -1))
    return beats_s, np.where(last_downbeat < 0, 0, beats - last_downbeat + 1)
