"""What the `next`, `previous` and `preset` controls choose among."""

from dataclasses import replace
from typing import Any, NamedTuple

from rtcue.config.preset import Preset, load_preset, preset_names
from rtcue.config.tracker import TEMPO_LIMITS_BPM, TrackerSettings
from rtcue.devices.names import choose
from rtcue.errors import RtcueError


class Entry(NamedTuple):
    name: str
    settings: TrackerSettings
    bpm: float = 0.0
    bars: int = 0


class SetList:
    """The preset's songs, or the shipped presets if it has none. `changes` hold for them all."""

    def __init__(self, preset: Preset, changes: dict[str, Any]) -> None:
        def settings_of(name: str) -> TrackerSettings:
            return replace(load_preset(name).tracker if name else preset.tracker, **changes)

        self.entries: list[Entry] = []
        for number, song in enumerate(preset.song, 1):
            name = song.name or f"Song {number}"
            try:
                settings = replace(settings_of(song.preset), **song.tracker_changes)
            except RtcueError as error:
                raise RtcueError(f"song {name!r}: {error}") from None
            self.entries.append(
                Entry(name, _with_room_for(song.bpm, settings), song.bpm, song.bars)
            )
        self.songs = tuple(self.entries)
        if preset.song:
            self.first, self.number = self.entries[0], 1
            return
        self.first = Entry(preset.name, settings_of(""))
        for name in preset_names():
            try:
                self.entries.append(Entry(name, settings_of(name)))
            except RtcueError:  # `changes` gives one end of a range, beyond this preset's other.
                self.entries.append(Entry(name, load_preset(name).tracker))
        self.number = self.entries.index(self.first) + 1 if self.first in self.entries else 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    def find(self, which: str) -> int:
        """The number, from 1, of a number or of part of a name."""
        if which.isdecimal() and len(which) < 6 and 1 <= int(which) <= len(self.entries):
            return int(which)
        if which.isdecimal() and which not in self.names:
            raise RtcueError(f"there is no preset {which}; choose from 1 to {len(self.entries)}")
        return choose("song or preset", which, self.names) + 1


def _with_room_for(bpm: float, settings: TrackerSettings) -> TrackerSettings:
    """A song's own tempo overrules a range that leaves it out."""
    if not bpm or settings.min_bpm <= bpm <= settings.max_bpm:
        return settings
    low, high = TEMPO_LIMITS_BPM
    return replace(
        settings,
        min_bpm=min(settings.min_bpm, max(0.9 * bpm, low)),
        max_bpm=max(settings.max_bpm, min(1.1 * bpm, high)),
    )
