"""Measured room responses, and the ways in which a stage spoils sound."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from rtcue.evaluation.room import Room
from rtcue.files.audio import read_mono
from rtcue.files.clips import find_audio

_BUILDING_LETTERS = 7
_HELD_OUT_EVERY = 3


def split_rooms(folder: Path) -> tuple[list[Path], list[Path]]:
    """Responses to train on, and to report on. Those of one building stay on one side."""
    paths = find_audio(folder)
    buildings = sorted({path.stem[:_BUILDING_LETTERS] for path in paths})
    held_out = tuple(buildings[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY])
    reported = [path for path in paths if path.stem.startswith(held_out)]
    return [path for path in paths if path not in reported], reported


@cache
def read_response(path: Path, rate_hz: int) -> np.ndarray:
    """With unit energy, and cut to start at the direct sound, so that beats keep their times."""
    response = read_mono(path, rate_hz)[0]
    direct = np.argmax(np.abs(response) > 0.25 * np.abs(response).max())
    response = response[max(direct - rate_hz // 4000, 0) :]
    return response / np.linalg.norm(response)


@dataclass(frozen=True)
class MeasuredRoom(Room):
    """A `Room` whose response was measured."""

    path: Path = field(kw_only=True)

    def impulse_response(self, rate_hz: int, rng: np.random.Generator) -> np.ndarray:
        return read_response(self.path, rate_hz)


def degrade(
    mono: np.ndarray, rate_hz: int, rng: np.random.Generator, room_share: float, rooms: list[Path]
) -> np.ndarray:
    """At random: a simulated or measured room, a poor microphone and an overdriven input."""
    if rng.random() < room_share:
        microphone = {
            "band_hz": (rng.uniform(40, 260), rng.uniform(4000, 12000)),
            "noise_db": rng.triangular(-55, -16, -10),
        }
        if rooms and rng.random() < 0.55:
            room = MeasuredRoom(path=rooms[rng.integers(len(rooms))], **microphone)
        else:
            reverb_db, gap_s = rng.triangular(-10, 4, 7), rng.uniform(0.001, 0.025)
            room = Room((0.25, 1.4), reverb_db, gap_s, **microphone)
        mono = room.apply(mono, rate_hz, rng)
    mono = mono / max(mono.std(), 1e-9)
    if rng.random() < 0.12:
        limit = np.exp(rng.uniform(np.log(0.08), np.log(2.5)))
        mono = np.clip(mono, -limit, limit) / min(limit, 1) ** 0.7
    return 0.1 * mono
