"""All that an output needs to know, as one immutable value."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rtcue.clock.timeline import Timeline
from rtcue.config.rig import TransportMode
from rtcue.events import Beat, Lock, RankedCue


class Bars(NamedTuple):
    """Where the bar lines lie on the clock's count of beats."""

    downbeat: int
    beats_per_bar: int

    def beat_in_bar(self, beat: int) -> int:
        """From 1."""
        return (beat - self.downbeat) % self.beats_per_bar + 1

    def next_downbeat(self, beat: int) -> int:
        """The first at or after `beat`."""
        return beat + (self.downbeat - beat) % self.beats_per_bar

    def agrees_with(self, other: "Bars | None") -> bool:
        return (
            other is not None
            and other.beats_per_bar == self.beats_per_bar
            and self.beat_in_bar(other.downbeat) == 1
        )


class Run(NamedTuple):
    """Followers play from the clock's `first_beat`, as if their song had begun at `origin_beat`."""

    first_beat: int
    origin_beat: int
    beats_per_bar: int
    is_by_hand: bool = False
    """Whether a count-in or a control began it."""
    song_bars: int = 0
    """The song's length, after which followers stop; 0 if it has none."""

    @property
    def bars(self) -> Bars:
        return Bars(self.first_beat, self.beats_per_bar)

    def is_over(self, position: float) -> bool:
        return 0 < self.song_bars * self.beats_per_bar <= position - self.origin_beat


class SongPlace(NamedTuple):
    """Which song this is, and where on the clock's count its bars and phrases are counted from."""

    number: int = 0
    """In the set list, from 1; 0 if none is chosen."""
    name: str = ""
    origin_beat: int | None = None
    """The downbeat of bar 1. None until the song has a bar line."""
    phrase_beat: int | None = None
    """A downbeat on which phrases of every length begin."""


@dataclass(frozen=True, slots=True)
class Schedule:
    """Times count from the first sample. It never expires, so outputs run on through a stall."""

    timeline: Timeline = field(default_factory=Timeline)
    beats: tuple[Beat, ...] = ()
    """The tracker's last few predictions, oldest first."""
    bars: Bars | None = None
    """The bar lines according to the last beat."""
    firm_bars: Bars | None = None
    """The bar lines that have held for long enough to move a follower."""
    run: Run | None = None
    """None while stopped."""
    mode: TransportMode = TransportMode.AUTO
    lock: Lock = Lock.LISTENING
    confidence: float = 0.0
    cues: tuple[RankedCue, ...] = ()
    decided_until_s: float = 0.0
    """The tracker will add no beat before this time."""
    origin_s: float = 0.0
    """What to add to these times to get `time.perf_counter()`."""
    armed: bool = False
    """Whether followers that are stopped will start by themselves."""
    song: SongPlace = field(default_factory=SongPlace)

    def on_host(self) -> "Schedule":
        """The same in `time.perf_counter()` seconds."""
        by_s = self.origin_s
        beats = tuple(
            replace(beat, time_s=beat.time_s + by_s, decided_s=beat.decided_s + by_s)
            for beat in self.beats
        )
        timeline, until_s = self.timeline.shifted(by_s), self.decided_until_s + by_s
        return replace(self, timeline=timeline, beats=beats, decided_until_s=until_s, origin_s=0.0)
