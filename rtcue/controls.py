"""The controls, as frozen values.

Every way in makes one with `read_control`, which checks it. The same value is then queued,
applied by the session and written to the recording, from which a replay applies it again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar

from rtcue.config.tables import plain_key, read_value, unknown
from rtcue.config.tracker import NUDGE_LIMITS_MS, TEMPO_LIMITS_BPM, TrackerSettings, check_range
from rtcue.errors import RtcueError

if TYPE_CHECKING:
    from rtcue.tracker import Tracker


@dataclass(frozen=True)
class Control:
    """A subclass's fields are the values that the user gives, in order."""

    name: ClassVar[str]

    @property
    def values(self) -> list[Any]:
        """The fields, as JSON holds them."""
        return list(asdict(self).values())

    def __str__(self) -> str:
        words = (f"{each:g}" if isinstance(each, float) else str(each) for each in self.values)
        return " ".join([self.name, *words])


class TrackerControl(Control):
    """A control that changes the tracker. The others act on the transport or the set list."""

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        """`at_s` is when the control was pressed, counted from the first sample."""
        raise NotImplementedError


class SettingsControl(TrackerControl):
    """A control that changes only the tracker's settings."""

    def changed(self, settings: TrackerSettings) -> TrackerSettings:
        raise NotImplementedError

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.configure(self.changed(tracker.settings))


@dataclass(frozen=True)
class Tap(TrackerControl):
    """Tap the tempo. Four taps count in, and the next beat is beat one."""

    name = "tap"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.tap(at_s)


@dataclass(frozen=True)
class Resync(TrackerControl):
    """This is beat one."""

    name = "resync"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.resync(at_s)


@dataclass(frozen=True)
class Half(TrackerControl):
    """Halve the tempo."""

    name = "half"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.half()


@dataclass(frozen=True)
class Double(TrackerControl):
    """Double the tempo."""

    name = "double"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.double()


@dataclass(frozen=True)
class Hold(TrackerControl):
    """Keep the present tempo, whatever is heard."""

    name = "hold"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.hold()


@dataclass(frozen=True)
class Follow(TrackerControl):
    """Follow the music again."""

    name = "follow"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.follow()


@dataclass(frozen=True)
class Nudge(TrackerControl):
    """Move the beats later, or earlier if negative. Nudges add up."""

    name = "nudge"
    offset_ms: float

    def __post_init__(self) -> None:
        check_range("offset_ms", self.offset_ms, NUDGE_LIMITS_MS)

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.nudge(self.offset_ms)


@dataclass(frozen=True)
class Tempo(TrackerControl):
    """Say what tempo the song is at. 0 forgets it."""

    name = "tempo"
    bpm: float

    def __post_init__(self) -> None:
        if self.bpm:
            check_range("bpm", self.bpm, TEMPO_LIMITS_BPM)

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.set_tempo(self.bpm)


@dataclass(frozen=True)
class Range(SettingsControl):
    """Track only between these tempi."""

    name = "range"
    min_bpm: float
    max_bpm: float

    def __post_init__(self) -> None:
        self.changed(TrackerSettings())  # Settings check their own values.

    def changed(self, settings: TrackerSettings) -> TrackerSettings:
        return replace(settings, min_bpm=self.min_bpm, max_bpm=self.max_bpm)


@dataclass(frozen=True)
class Tightness(SettingsControl):
    """From 0, a steady tempo, to 1, every push and drag."""

    name = "tightness"
    tightness: float

    def __post_init__(self) -> None:
        self.changed(TrackerSettings())

    def changed(self, settings: TrackerSettings) -> TrackerSettings:
        return replace(settings, tightness=self.tightness)


@dataclass(frozen=True)
class Configure(SettingsControl):
    """Replace all the settings. A session does this for each song; a user cannot send it."""

    name = "configure"
    settings: TrackerSettings

    def changed(self, settings: TrackerSettings) -> TrackerSettings:
        return self.settings


@dataclass(frozen=True)
class Start(TrackerControl):
    """Start the followers from the top, on the next downbeat."""

    name = "start"

    def apply(self, tracker: "Tracker", at_s: float) -> None:
        tracker.keep_count()


@dataclass(frozen=True)
class Stop(Control):
    """Stop the followers. They stay stopped until start or resume."""

    name = "stop"


@dataclass(frozen=True)
class Resume(Control):
    """Continue from the bar where the followers stopped, on the next downbeat."""

    name = "resume"


@dataclass(frozen=True)
class Phrase(Control):
    """The nearest downbeat begins a phrase."""

    name = "phrase"


@dataclass(frozen=True)
class Next(Control):
    """Go to the next song or preset."""

    name = "next"


@dataclass(frozen=True)
class Previous(Control):
    """Go to the song or preset before."""

    name = "previous"


@dataclass(frozen=True)
class Choose(Control):
    """Go to a song or preset, by its number from 1 or by part of its name."""

    name = "preset"
    which: str


CONTROLS: dict[str, type[Control]] = {
    kind.name: kind
    for kind in (
        *(Tap, Resync, Half, Double, Hold, Follow, Nudge, Tempo, Range, Tightness),
        *(Start, Stop, Resume, Phrase, Next, Previous, Choose),
    )
}
"""The controls that a user can send, by name."""


def value_count(name: str) -> int | None:
    """How many values the control takes; None if there is no such control."""
    return len(fields(CONTROLS[name])) if name in CONTROLS else None


def read_control(
    name: str, values: Sequence[Any] = (), kinds: Mapping[str, type[Control]] = CONTROLS
) -> Control:
    """The control of that name, with its values converted. Raises if either is wrong."""
    kind = kinds.get(plain_key(name))
    if kind is None:
        raise unknown("control", name, kinds)
    types = {field.name: field.type for field in fields(kind)}
    if len(values) != len(types):
        raise RtcueError(f"{name} takes {' and '.join(types) or 'no value'}")
    # OSC sends song 3 as 3.0.
    whole = [int(x) if isinstance(x, float) and x.is_integer() else x for x in values]
    return kind(*map(read_value, types.values(), whole, types))
