"""One picture of the performance, which the terminal and the page both draw."""

from dataclasses import dataclass, field
from enum import StrEnum

from rtcue.events import Lock, RankedCue

SHOWN_CUES = 8
QUIETEST_DB = -60.0
"""Where the level meter starts."""


class Followers(StrEnum):
    """What the transport has the followers do, in the displays' words."""

    PLAYING = "playing"
    STARTING = "starting"
    """They have been told to start, and wait for the downbeat."""
    ARMED = "will start by itself"
    STOPPED_BY_HAND = "stopped by hand"
    STOPPED = "stopped"
    """The transport is manual, so it never starts by itself."""
    CLOCK_ONLY = "clock only"


@dataclass(frozen=True)
class View:
    """How things stand at `time_s`, on the clock of `time.perf_counter`."""

    time_s: float = 0.0
    lock: Lock = Lock.LISTENING
    held: bool = False
    bpm: float = 0.0
    """0 while there are no beats."""
    position_beats: float = 0.0
    """Along the timeline, from a downbeat if the bar is known."""
    beats_per_s: float = 0.0
    """The timeline's slope here, which differs from the tempo while the clock catches up."""
    beats_per_bar: int = 0
    """Between songs, the metre that the next is said to have. 0 if unknown."""
    confidence: float = 0.0
    level_db: float = -120.0
    clipping: bool = False
    cues: tuple[RankedCue, ...] = ()
    """Best first, by their labels."""
    followers: Followers = Followers.ARMED
    expected_bpm: float = 0.0
    """The tempo that the song is said to be at; 0 if none is."""
    nudge_ms: float = 0.0
    tightness: float = 0.5
    min_bpm: float = 60.0
    max_bpm: float = 200.0
    presets: tuple[str, ...] = ()
    """What the `preset` control chooses among: the set list, or else the shipped presets."""
    preset_number: int = 0
    """From 1; 0 if none of them is chosen."""
    title: str = ""
    source: str = ""
    outputs: tuple[str, ...] = ()
    troubles: tuple[str, ...] = ()
    notice: str = ""
    """The last control, or why it was refused. Empty after a few seconds."""
    is_refusal: bool = False
    """Whether the notice tells of something that was not done."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Malformed and flooding messages, by where they came from."""
