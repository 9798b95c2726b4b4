"""The parts of a preset that describe the stage: input, outputs, transport and set list."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, get_type_hints

from rtcue.config.tables import read_table, read_value, unknown
from rtcue.config.tracker import (
    BAR_LIMITS_BEATS,
    MAX_CHANNELS,
    TEMPO_LIMITS_BPM,
    TrackerSettings,
    check_range,
)
from rtcue.errors import RtcueError

OFFSET_LIMITS_MS = (-400, 400)
MAX_SONG_BARS = 10_000
_WIDEST_RANGE = TrackerSettings(min_bpm=TEMPO_LIMITS_BPM[0], max_bpm=TEMPO_LIMITS_BPM[1])


class TransportMode(StrEnum):
    """Who starts and stops the followers."""

    AUTO = "auto"
    MANUAL = "manual"
    CLOCK_ONLY = "clock-only"


def parse_channels(text: str) -> tuple[int, ...]:
    """Read a list such as `7`, `1,2` or `3-6`."""
    channels: list[int] = []
    for item in text.replace(",", " ").split():
        span = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", item)
        if not span or int(span[1]) > int(span[2] or span[1]):
            raise RtcueError(f"channels are counted from 1 and written 7, 1,2 or 3-6, not {item!r}")
        channels += range(int(span[1]), int(span[2] or span[1]) + 1)
    return tuple(dict.fromkeys(channels))


@dataclass(frozen=True)
class InputSettings:
    """The `[input]` table."""

    source: str = ""
    """Part of a device's name, or an audio file. Empty is the system's default input."""
    channels: tuple[int, ...] = ()
    """Counted from 1. Empty is all of them."""
    offset_ms: float = 0.0
    """Moves every output. Negative is earlier."""

    def __post_init__(self) -> None:
        check_range("offset_ms", self.offset_ms, OFFSET_LIMITS_MS)
        for channel in self.channels:
            check_range("a channel", channel, (1, MAX_CHANNELS))


@dataclass(frozen=True)
class OutputSettings:
    """One `[[output]]` table."""

    kind: str
    to: str = ""
    """A port's name or HOST:PORT, whichever the kind takes."""
    offset_ms: float = 0.0
    """Negative is earlier."""
    min_confidence: float = 0.0
    options: dict[str, Any] = field(default_factory=dict)
    """The keys that are particular to this kind. The output itself checks them."""

    def __post_init__(self) -> None:
        check_range("offset_ms", self.offset_ms, OFFSET_LIMITS_MS)
        check_range("min_confidence", self.min_confidence, (0, 1))

    def with_defaults(self, options: Mapping[str, Any]) -> "OutputSettings":
        """The same, with these options wherever it has none of its own."""
        return replace(self, options={**options, **self.options})

    @classmethod
    def shared_keys(cls) -> list[str]:
        """The keys that every kind of output takes."""
        return [each.name for each in fields(cls) if each.name != "options"]

    @classmethod
    def read(cls, table: Mapping[str, Any]) -> "OutputSettings":
        """Build from a table in which the shared keys and the options stand side by side."""
        shared = {key: table[key] for key in cls.shared_keys() if key in table}
        options = {key: value for key, value in table.items() if key not in shared}
        return replace(read_table(cls, shared), options=options)


@dataclass(frozen=True)
class Song:
    """One `[[song]]` table: an entry of the set list."""

    name: str = ""
    bpm: float = 0.0
    """The expected tempo; 0 if it is not known."""
    beats_per_bar: int = 0
    """0 keeps the preset's."""
    preset: str = ""
    """Whose tracker settings to use. Empty keeps those of the set list's own file."""
    bars: int = 0
    """The song's length, after which the followers stop; 0 plays on until the band stops."""
    options: dict[str, Any] = field(default_factory=dict)
    """Tracker settings for this song alone. A file has them beside the other keys."""

    def __post_init__(self) -> None:
        if self.bpm:
            check_range("bpm", self.bpm, TEMPO_LIMITS_BPM)
        if self.beats_per_bar:
            check_range("beats_per_bar", self.beats_per_bar, BAR_LIMITS_BEATS)
        check_range("bars", self.bars, (0, MAX_SONG_BARS))

    @property
    def tracker_changes(self) -> dict[str, Any]:
        return self.options | ({"beats_per_bar": self.beats_per_bar} if self.beats_per_bar else {})

    @classmethod
    def read(cls, table: Mapping[str, Any]) -> "Song":
        """Build from a table in which the song's keys and tracker settings stand side by side."""
        own_keys = [each.name for each in fields(cls) if each.name != "options"]
        kinds = get_type_hints(TrackerSettings)
        tracker = {}
        for key in table.keys() - own_keys:
            if key not in kinds:
                raise unknown("key", key, list(dict.fromkeys([*own_keys, *kinds])))
            tracker[key] = read_value(kinds[key], table[key], key)
        # The range is checked as a whole once the song's other settings are known.
        replace(_WIDEST_RANGE, **tracker)
        own = {key: table[key] for key in own_keys if key in table}
        return replace(read_table(cls, own), options=tracker)
