"""What every generator returns, and the note tables that they share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

RATE_HZ = 22050
LENGTH_S = 45.0
LENGTH_SAMPLES = round(LENGTH_S * RATE_HZ)

# The columns of a note table. Times are in beats or in seconds; velocity runs from 0 to 1.
START, DURATION, KEY, VELOCITY = range(4)

Random = np.random.Generator
Choice = TypeVar("Choice")


class Piece(NamedTuple):
    audio: np.ndarray
    beats_s: np.ndarray
    positions: np.ndarray
    """Each beat's place in its bar, from 1; 0 where unknown."""


def as_piece(
    audio: np.ndarray, beats_s: np.ndarray | None = None, positions: np.ndarray | None = None
) -> Piece:
    """Peak-normalised audio with those of the beats that lie within it."""
    audio = (audio * (0.8 / max(float(np.abs(audio).max()), 1e-9))).astype(np.float32, copy=False)
    if beats_s is None or positions is None:
        return Piece(audio, np.zeros(0), np.zeros(0, int))
    within = (beats_s >= 0) & (beats_s < len(audio) / RATE_HZ)
    return Piece(audio, beats_s[within], positions[within].astype(int))


def note_table(rows: Sequence[Sequence[float]]) -> np.ndarray:
    return np.array(rows, float).reshape(-1, 4)


def pick(rng: Random, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def gain(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def opening_silence_s(rng: Random) -> float | None:
    """The silence before the first note; None for a piece that is joined mid-song."""
    if rng.random() < 0.5:
        return None
    return 0.0 if rng.random() < 0.15 else rng.random()
