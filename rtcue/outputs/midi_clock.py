"""MIDI clock, with Start, Stop, Continue and song position."""

from dataclasses import dataclass
from typing import Any, ClassVar

from rtcue.clock.readers import CONTINUE, SONG_POSITION, START, STOP, TICK
from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.config.tables import plain_key, unknown
from rtcue.config.tracker import check_range
from rtcue.devices.clock import Clock
from rtcue.outputs.base import Port
from rtcue.outputs.midi_port import MidiPort
from rtcue.outputs.sequencer import Habits, Order, Place, Sequencer

FOLLOWERS: dict[str, dict[str, Any]] = {
    "generic": {},
    # It rolls on any tick and ignores Start, and it reads its tracks from disk after a locate.
    "ardour": {"idle_ticks": False, "locate_ms": 1000},
    # It is reported to ignore song position.
    "digitakt": {"restart": True},
    "muse": {},
}
"""The options that each named follower needs."""

_MESSAGES = {Order.STOP: STOP, Order.START: START, Order.CONTINUE: CONTINUE}
_POSITION_LIMIT_BEATS = 2**14 // 4
_WRAP_BARS = 16


@dataclass(frozen=True)
class ClockOptions(Habits):
    follower: str = "generic"
    idle_ticks: bool = True
    """Whether ticks go on while the follower is stopped, so that it knows the tempo at Start."""

    def __post_init__(self) -> None:
        check_range("locate_ms", self.locate_ms, (0, 10_000))


def song_position(place: Place) -> bytes:
    """Past the message's 14 bits of sixteenths, it wraps at a whole number of phrases."""
    phrase_beats = _WRAP_BARS * place.run.beats_per_bar
    sixteenths = 4 * (place.song_beats % (_POSITION_LIMIT_BEATS // phrase_beats * phrase_beats))
    return SONG_POSITION + bytes((sixteenths & 127, sixteenths >> 7))


class MidiClock(Sequencer):
    options_type = ClockOptions
    port_type: ClassVar[type[Port]] = MidiPort

    def __init__(self, settings: OutputSettings, clock: Clock) -> None:
        name = str(settings.options.get("follower", "generic"))
        if plain_key(name) not in FOLLOWERS:
            raise unknown("follower", name, FOLLOWERS)
        super().__init__(settings.with_defaults(FOLLOWERS[plain_key(name)]), clock)
        self.habits = self.options

    def on_tick(self, schedule: Schedule, time_s: float) -> None:
        if self.options.idle_ticks or self.is_playing or not self.has_transport:
            self.send(TICK, time_s)

    def on_order(self, order: Order, schedule: Schedule, time_s: float) -> None:
        if order is Order.LOCATE and self.place:
            self.send(song_position(self.place), time_s)
        else:
            self.send(_MESSAGES[order], time_s)

    def finish(self, now_s: float) -> None:
        if self.has_transport:
            self.send(STOP, now_s)
