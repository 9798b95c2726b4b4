"""What a tracker reports: its beats and its present state."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Lock(StrEnum):
    """Whether beats are being returned, and on what grounds."""

    LISTENING = "listening"
    LOCKED = "locked"
    COASTING = "coasting"


@dataclass(frozen=True, slots=True)
class Beat:
    """One predicted beat. Times count from the first sample."""

    time_s: float
    bpm: float
    confidence: float
    """The probability that this beat lies within 70 ms of a true one."""
    beat_in_bar: int
    """From 1; 0 if unknown."""
    beats_per_bar: int = 0
    """0 if unknown."""
    decided_s: float = 0.0
    """How much audio had been heard when this beat was decided."""
    number: int = 0
    """Counts from 1 after a count-in; 0 in a song that started by itself."""


class RankedCue(NamedTuple):
    """A cue and its share, from 0 to 1, of the weight that selection hands out."""

    name: str
    weight: float


@dataclass(frozen=True, slots=True)
class Status:
    """A tracker's state after the last sample that it was given."""

    time_s: float
    lock: Lock
    bpm: float
    """0 while listening."""
    phase: float
    """How far the present beat has run, from 0 up to 1."""
    confidence: float
    beat_in_bar: int
    beats_per_bar: int
    level_db: float
    """The recent peak in dBFS; -120 for exact zeros."""
    clipping: bool
    held: bool
    cues: tuple[RankedCue, ...]
    """Best first."""
    next_number: int = 0
    """The `number` of the beat that falls next."""
    expected_bpm: float = 0.0
    """The tempo that the song is said to be at; 0 if none is."""
    songs: int = 0
    """How many songs have begun."""
    count_ins: int = 0
    """How many count-ins there have been, by taps or by stick clicks."""
