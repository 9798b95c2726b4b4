"""What an output can ask for besides the schedule. Nothing is made unless one does."""

from enum import Flag, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

LEVELS = ("low", "middle", "high")
HITS = ("kick", "snare")
SECTIONS = ("breakdown", "drop")


class Need(Flag):
    NOTHING = 0
    SOUND = auto()
    """Levels, breakdowns and drops."""
    HITS = auto()
    """Kick and snare, for which the input is read more often."""
    MUSIC = auto()
    """The samples that a file or the demo is about to play."""


class Onset(NamedTuple):
    """One of `HITS` or `SECTIONS`."""

    serial: int
    """Counts them all, from 1."""
    name: str
    time_s: float
    strength: float


class Sound(NamedTuple):
    """What has just been heard. A newer one may replace it unread, so it repeats recent onsets."""

    time_s: float = 0.0
    levels: tuple[float, ...] = ()
    """Each of `LEVELS`, from 0 to 1."""
    onsets: tuple[Onset, ...] = ()


class Music(NamedTuple):
    """Mono samples of the input that have yet to sound."""

    first_frame: int
    rate_hz: int
    samples: "np.ndarray"
    is_last: bool


class Extras(NamedTuple):
    sound: Sound = Sound()
    music: Music | None = None
