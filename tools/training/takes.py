"""Takes: music heard through some microphone, kept as the band powers that the network starts from.

Each is one file in the work folder, so an interrupted run carries on where it stopped.
"""

import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.core.audio.intake import INTAKE, prepare_intake, take
from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.features import BANDS
from rtcue.core.spectrum import SEMITONES, SPECTRUM, prepare_spectrum, update_spectrum
from rtcue.core.units import STEP_S
from rtcue.core.vector import copy
from rtcue.evaluation.room import Room
from rtcue.files.audio import read_mono
from rtcue.files.clips import Clip

VALIDATION_SHARE = 0.15


class Take(NamedTuple):
    bands: np.ndarray
    """Power by (hop, ERB band)."""
    notes: np.ndarray
    """Power by (step, semitone)."""
    beats_s: np.ndarray
    positions: np.ndarray
    """From 1; 0 where unknown."""


@kernel
def _listen(intake: Record, spectrum: Record, mono: Floats, bands: Floats, notes: Floats) -> None:
    start = 0
    for hop in range(len(bands)):
        start, _ = take(intake, mono, 1, start)
        update_spectrum(spectrum, intake.hop)
        copy(spectrum.erb_power, bands[hop], BANDS)
        copy(spectrum.semitone_power, notes[hop // 2], SEMITONES)


def listen(mono: np.ndarray, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """The powers that the live engine measures from this sound."""
    intake, spectrum = new_record(INTAKE), new_record(SPECTRUM)
    prepare_intake(intake, rate_hz)
    prepare_spectrum(spectrum)
    spectrum["wants_semitones"] = True
    steps = int(len(mono) / rate_hz / STEP_S) - 1
    bands, notes = np.empty((2 * steps, BANDS), f32), np.empty((steps, SEMITONES), f32)
    _listen(intake, spectrum, np.ascontiguousarray(mono, f32), bands, notes)
    return bands, notes


def degrade(mono: np.ndarray, rate_hz: int, rng: np.random.Generator, room_share: float):
    """At random: a room, a poor microphone and an overdriven input."""
    if rng.random() < room_share:
        room = Room(
            rt60_s=(0.25, 1.4),
            reverb_db=rng.triangular(-10, 4, 7),
            gap_s=rng.uniform(0.001, 0.025),
            band_hz=(rng.uniform(40, 260), rng.uniform(4000, 12000)),
            noise_db=rng.triangular(-45, -14, -10),
        )
        mono = room.apply(mono, rate_hz, rng)
    mono = mono / max(mono.std(), 1e-9)
    if rng.random() < 0.12:
        limit = np.exp(rng.uniform(np.log(0.08), np.log(2.5)))
        mono = np.clip(mono, -limit, limit) / min(limit, 1) ** 0.7
    return 0.1 * mono


def _save(path: Path, mono: np.ndarray, rate_hz: float, beats_s, positions) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    with partial.open("wb") as file:
        np.savez(file, **Take(*listen(mono, rate_hz), beats_s, positions)._asdict())
    partial.replace(path)


def split_clips(clips: list[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Training and validation: the last songs by name of each category are held out.

    Neighbours by name often share an artist, so a random cut would flatter the scores.
    """
    songs = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        # Excerpts of one song are numbered after its name: Media-105901_2.
        songs[clip.category][re.sub(r"(?<=\d)_\d\d?$", "", clip.name)].append(clip)
    training, validation = [], []
    for by_song in songs.values():
        kept = len(by_song) - round(VALIDATION_SHARE * len(by_song))
        for index, excerpts in enumerate(by_song.values()):
            (training if index < kept else validation).extend(excerpts)
    return training, validation


def record_clip(clip: Clip, folder: Path, seed: int, versions: int, validation: bool) -> None:
    """The clip as it is, then in a poor room (to validate) or at other speeds (to train)."""
    name = clip.name.replace("/", "-")
    paths = [folder / clip.category / f"{name}.{version}.npz" for version in range(versions)]
    if paths[-1].exists():
        return
    beats_s, positions = clip.read_annotation()
    mono, rate_hz = read_mono(clip.audio)
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    for version, path in enumerate(paths):
        if version and validation:
            speed, heard = 1.0, Room().apply(mono, rate_hz, rng)
        else:
            speed = np.exp(rng.uniform(-0.16, 0.16)) if version else 1.0
            heard = degrade(mono, rate_hz, rng, version % 2) if version else mono
        _save(path, heard, rate_hz * speed, beats_s / speed, positions)


def record_piece(kind_and_number: tuple[str, int], folder: Path, seed: int, midi: Path) -> None:
    from tools.training.music import RATE_HZ, make_piece

    kind, number = kind_and_number
    path = folder / kind / f"{number}.npz"
    if not path.exists():
        piece = make_piece(kind, seed * 1_000_000 + number, midi)
        rng = np.random.default_rng([seed, number, zlib.crc32(kind.encode())])
        _save(path, degrade(piece.audio, RATE_HZ, rng, 0.4), RATE_HZ, *piece[1:])


def read_takes(folder: Path) -> dict[str, list[Take]]:
    """The takes in each subfolder."""
    shelves = defaultdict(list)
    for path in sorted(folder.glob("*/*.npz")):
        with np.load(path) as arrays:
            shelves[path.parent.name].append(Take(**arrays))
    return dict(shelves)
