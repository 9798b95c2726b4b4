"""Takes: music heard through some microphone, kept as the band powers that the network starts from.

Each is one file in the work folder, named by what it was made from. So an interrupted run carries
on where it stopped, and a clip or annotation that has changed is recorded again.
"""

import hashlib
import re
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.core.audio.intake import INTAKE, prepare_intake, take
from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.features import BANDS
from rtcue.core.spectrum import BASS_NOTES, SEMITONES, SPECTRUM, prepare_spectrum, update_spectrum
from rtcue.core.units import STEP_S
from rtcue.core.vector import copy
from rtcue.evaluation.room import Room
from rtcue.files.audio import read_mono, resample
from rtcue.files.clips import Clip
from tools.training.rooms import degrade

VALIDATION_SHARE = 0.15
PITCHES = SEMITONES + BASS_NOTES

# The network hears nothing above 11 kHz, and rooms are quicker to apply at this rate.
_HIGHEST_RATE_HZ = 24_000


class Take(NamedTuple):
    bands: np.ndarray
    """Power by (hop, ERB band)."""
    notes: np.ndarray
    """Power by (step, pitch): the semitones, then the bass notes."""
    beats_s: np.ndarray
    positions: np.ndarray
    """From 1; 0 where unknown."""

    def save(self, path: Path) -> None:
        """The fourth root of a power fits a float16, which halves the library's size."""
        bands, notes = (np.sqrt(np.sqrt(power)).astype(np.float16) for power in self[:2])
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part")
        with partial.open("wb") as file:
            np.savez(file, **self._replace(bands=bands, notes=notes)._asdict())
        partial.replace(path)


def read_take(path: Path) -> Take:
    with np.load(path) as arrays:
        stored = Take(**arrays)
    bands, notes = (np.square(np.square(root, dtype=f32)) for root in stored[:2])
    return stored._replace(bands=bands, notes=notes)


@kernel
def _listen(intake: Record, spectrum: Record, mono: Floats, bands: Floats, notes: Floats) -> None:
    start = 0
    for hop in range(len(bands)):
        start, _ = take(intake, mono, 1, start)
        update_spectrum(spectrum, intake.hop)
        copy(spectrum.erb_power, bands[hop], BANDS)
        copy(spectrum.semitone_power, notes[hop // 2], SEMITONES)
        copy(spectrum.bass_note_power, notes[hop // 2, SEMITONES:], BASS_NOTES)


def listen(mono: np.ndarray, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """The powers that the live engine measures from this sound."""
    intake, spectrum = new_record(INTAKE), new_record(SPECTRUM)
    prepare_intake(intake, rate_hz)
    prepare_spectrum(spectrum)
    spectrum["wants_semitones"] = True
    steps = int(len(mono) / rate_hz / STEP_S) - 1
    bands, notes = np.empty((2 * steps, BANDS), f32), np.empty((steps, PITCHES), f32)
    _listen(intake, spectrum, np.ascontiguousarray(mono, f32), bands, notes)
    return bands, notes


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


def read_audio(path: Path) -> tuple[np.ndarray, int]:
    mono, own_hz = read_mono(path)
    rate_hz = min(own_hz, _HIGHEST_RATE_HZ)
    return resample(mono, own_hz, rate_hz), rate_hz


def record_clip(
    clip: Clip, folder: Path, seed: int, versions: int, rooms: list[Path], validation: bool = False
) -> list[Path]:
    """The clip as it is, then in a poor room (to validate) or at other speeds (to train)."""
    beats_s, positions = clip.read_annotation()
    source = hashlib.sha256(clip.audio.read_bytes() + beats_s.tobytes() + positions.tobytes())
    source.update(repr([seed, validation, [room.name for room in rooms]]).encode())
    paths = [folder / f"{source.hexdigest()[:16]}.{version}.npz" for version in range(versions)]
    missing = [version for version, path in enumerate(paths) if not path.exists()]
    if missing:
        mono, rate_hz = read_audio(clip.audio)
    for version in missing:
        rng = np.random.default_rng([seed, version, zlib.crc32(clip.name.encode())])
        speed, heard = 1.0, mono
        if version and validation:
            heard = Room().apply(mono, rate_hz, rng)
        elif version:
            speed = np.exp(rng.uniform(-0.14, 0.14))
            heard = degrade(mono, rate_hz, rng, version % 2, rooms)
        Take(*listen(heard, rate_hz * speed), beats_s / speed, positions).save(paths[version])
    return paths


def record_piece(
    kind_and_number: tuple[str, int], folder: Path, seed: int, midi: Path, rooms: list[Path]
) -> Path:
    from tools.training.music import RATE_HZ, make_piece

    kind, number = kind_and_number
    path = folder / kind / f"{seed}-{number}{'-rooms' if rooms else ''}.npz"
    if not path.exists():
        piece = make_piece(kind, seed * 1_000_000 + number, midi)
        rng = np.random.default_rng([seed, number, zlib.crc32(kind.encode())])
        heard = degrade(piece.audio, RATE_HZ, rng, 0.4, rooms)
        Take(*listen(heard, RATE_HZ), *piece[1:]).save(path)
    return path
