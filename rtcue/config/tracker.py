"""The settings of the tracker itself: the `[tracker]` table of a preset."""

from dataclasses import dataclass
from enum import StrEnum
from numbers import Real

from rtcue.config.tables import read_value
from rtcue.errors import RtcueError

RATE_LIMITS_HZ = (8_000, 192_000)
TEMPO_LIMITS_BPM = (40, 280)
LEAD_LIMITS_MS = (0, 500)
BAR_LIMITS_BEATS = (2, 12)
NUDGE_LIMITS_MS = (-250, 250)
COAST_LIMITS_S = (1, 600)
MAX_CHANNELS = 64


def check_range(name: str, value: object, limits: tuple[float, float]) -> None:
    """Refuse anything but a number within the limits, which are inclusive."""
    low, high = limits
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise RtcueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")


def can_scale(bpm: float, factor: float) -> bool:
    """Whether a tracked tempo, so multiplied, is within the limits, give or take its own error."""
    return 0.995 * TEMPO_LIMITS_BPM[0] <= factor * bpm <= 1.005 * TEMPO_LIMITS_BPM[1]


class Moves(StrEnum):
    """Which playing followers rtcue may move to other bar lines without being asked."""

    UNAIDED = "unaided"
    """Only those that started by themselves."""
    NEVER = "never"
    ALWAYS = "always"


@dataclass(frozen=True)
class TrackerSettings:
    """These are checked on construction, so a tracker can trust them."""

    cues: tuple[str, ...] = ("FS5", "semitones")
    """Names of cue sets or of single cues."""
    network: str = "full"
    """A shipped network (`full`, `small`), `none`, or the path of a weights file."""
    selection: bool = True
    knn: bool = True
    lead_ms: float = 20.0
    min_bpm: float = 55.0
    max_bpm: float = 215.0
    beats_per_bar: int = 0
    """0 chooses between 3 and 4 by ear."""
    tightness: float = 0.5
    """0 keeps a steady tempo, 1 follows every push and drag."""
    coast_s: float = 9.0
    """How long a break may last before the song has ended."""
    moves: str = Moves.UNAIDED.value

    def __post_init__(self) -> None:
        # Settings are a key in a cache, and a caller may well give a list or one name.
        cues = [self.cues] if isinstance(self.cues, str) else self.cues
        object.__setattr__(self, "cues", tuple(cues))
        check_range("lead_ms", self.lead_ms, LEAD_LIMITS_MS)
        check_range("min_bpm", self.min_bpm, TEMPO_LIMITS_BPM)
        check_range("max_bpm", self.max_bpm, TEMPO_LIMITS_BPM)
        check_range("tightness", self.tightness, (0, 1))
        check_range("coast_s", self.coast_s, COAST_LIMITS_S)
        object.__setattr__(self, "moves", read_value(Moves, self.moves, "moves").value)
        if self.min_bpm >= self.max_bpm:
            raise RtcueError(f"min_bpm ({self.min_bpm:g}) must be below max_bpm ({self.max_bpm:g})")
        low, high = BAR_LIMITS_BEATS
        if self.beats_per_bar not in (0, *range(low, high + 1)):
            raise RtcueError(
                f"beats_per_bar must be a whole number from {low} to {high}, or 0 to choose "
                f"by ear, not {self.beats_per_bar!r}"
            )
