"""A snapshot of a live run, for displays."""

from dataclasses import dataclass
from typing import NamedTuple

from rtcue.clock.schedule import Schedule
from rtcue.config.tracker import TrackerSettings
from rtcue.events import Status


class Device(NamedTuple):
    """An input or output."""

    name: str
    trouble: str
    """Empty if all is well."""


@dataclass(frozen=True, slots=True)
class State:
    status: Status
    schedule: Schedule
    """In `time.perf_counter()` seconds."""
    nudge_ms: float
    settings: TrackerSettings
    songs: tuple[str, ...]
    """What the `preset` control chooses among: the set list, or else the shipped presets."""
    song: int
    """The present song's number, from 1; 0 if none of them is chosen."""
    input: Device
    outputs: tuple[Device, ...]
    troubles: tuple[str, ...]
    """One line for each thing that is wrong now."""
    counters: dict[str, int]

    @property
    def playing(self) -> bool:
        return self.schedule.run is not None
