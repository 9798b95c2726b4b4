"""MIDI notes on beats, and notes or controllers for the signals that lights and video act on."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.config.tables import plain_key, unknown
from rtcue.config.tracker import check_range
from rtcue.devices.clock import Clock
from rtcue.errors import RtcueError
from rtcue.events import Beat
from rtcue.outputs.base import Step
from rtcue.outputs.extras import LEVELS
from rtcue.outputs.midi_port import MidiPort
from rtcue.outputs.signals import (
    PHRASES,
    SUBDIVISION_LIMITS,
    USUAL_SUBDIVISIONS,
    Signal,
    SignalOutput,
)

_NOTE_ON, _NOTE_OFF, _CONTROLLER = 0x90, 0x80, 0xB0
# Controllers from 120 up are the channel's modes, such as All Notes Off.
_LAST_CONTROLLER = 119

LIGHT_NOTES = {
    **{"kick": 36, "snare": 38, "subdivision": 42},
    **{"start": 48, "stop": 49, "song": 50, "breakdown": 52, "drop": 53},
    **{name: 64 + index for index, name in enumerate(PHRASES)},
}
LIGHT_CONTROLLERS = {name: 20 + index for index, name in enumerate(LEVELS)}
_SIGNALS = (*LIGHT_NOTES, *LIGHT_CONTROLLERS)
# A controller keeps these values. For any other signal it falls back to 0, as a button does.
_HELD = (*LEVELS, "song")


class Unit(StrEnum):
    BEATS = "beats"
    DOWNBEATS = "downbeats"
    NONE = "none"


@dataclass(frozen=True)
class NoteOptions:
    on: Unit = Unit.BEATS
    every: int = 1
    note: int = 60
    downbeat_note: int | None = None
    channel: int = 1
    length_ms: float = 50.0
    lights: bool = False
    """Whether the signals that `notes` and `controllers` do not name take the usual numbers."""
    notes: dict[str, int] = field(default_factory=dict)
    controllers: dict[str, int] = field(default_factory=dict)
    subdivisions: int = USUAL_SUBDIVISIONS

    def __post_init__(self) -> None:
        check_range("every", self.every, (1, 256))
        check_range("note", self.note, (0, 127))
        check_range("downbeat_note", self.downbeat_note or 0, (0, 127))
        check_range("channel", self.channel, (1, 16))
        check_range("length_ms", self.length_ms, (1, 10_000))
        check_range("subdivisions", self.subdivisions, SUBDIVISION_LIMITS)
        for numbers, last in (self.notes, 127), (self.controllers, _LAST_CONTROLLER):
            for name, number in numbers.items():
                if plain_key(name) not in _SIGNALS:
                    raise unknown("signal", name, _SIGNALS)
                check_range(name, number, (0, last))
        for name in set(map(plain_key, self.notes)) & set(LEVELS):
            raise RtcueError(f"{name} is a level, so it belongs in controllers and not in notes")


class MidiNotes(SignalOutput):
    options_type = NoteOptions
    port_type = MidiPort

    def __init__(self, settings: OutputSettings, clock: Clock) -> None:
        super().__init__(settings, clock)
        options: NoteOptions = self.options
        self._notes = {plain_key(name): x for name, x in options.notes.items()}
        self._controllers = {plain_key(name): x for name, x in options.controllers.items()}
        if options.lights:
            named = {*self._notes, *self._controllers}
            self._notes |= {name: x for name, x in LIGHT_NOTES.items() if name not in named}
            self._controllers |= {
                name: x for name, x in LIGHT_CONTROLLERS.items() if name not in named
            }
        self.wanted = frozenset([*self._notes, *self._controllers])
        self.subdivisions = options.subdivisions
        self._releases: dict[str, tuple[float, bytes]] = {}
        """For each note or button that is down: when to release it, and the message that does."""

    def begin(self, schedule: Schedule, now_s: float) -> None:
        super().begin(schedule, now_s)
        self._count = 0
        self._held: dict[str, int] = {}

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        steps = super().steps(schedule, now_s)
        for key, (time_s, _) in self._releases.items():
            steps.append(Step(time_s, partial(self._release, key, time_s)))
        return steps

    def _count_off(self, beat: Beat) -> bool:
        """Whether this beat's turn has come."""
        on = self.options.on
        if on is Unit.NONE or (on is Unit.DOWNBEATS and beat.beat_in_bar != 1):
            return False
        if on is Unit.BEATS and beat.beat_in_bar:
            self._keep_to_bars(beat)
        self._count += 1
        return (self._count - 1) % self.options.every == 0

    def _keep_to_bars(self, beat: Beat) -> None:
        """Every 2nd or 8th beat of 4/4 falls on the one. Every 3rd runs across the bar lines."""
        every, bar = self.options.every, beat.beats_per_bar
        if bar and (every % bar == 0 or bar % every == 0):
            self._count += (beat.beat_in_bar - 1 - self._count) % bar

    def on_gated_beat(self, beat: Beat) -> None:
        super().on_gated_beat(beat)
        self._count_off(beat)

    def on_beat(self, beat: Beat) -> None:
        options: NoteOptions = self.options
        if self._count_off(beat):
            note = options.note
            if beat.beat_in_bar == 1 and options.downbeat_note is not None:
                note = options.downbeat_note
            self._press("beat", _NOTE_ON, note, beat.confidence, beat.time_s)
        super().on_beat(beat)

    def on_signal(self, signal: Signal) -> None:
        name, time_s, _, strength = signal
        if name in self._notes:
            self._press(f"note {name}", _NOTE_ON, self._notes[name], strength, time_s)
        if name not in self._controllers:
            return
        number, value = self._controllers[name], round(127 * strength)
        if name not in _HELD:
            self._press(f"controller {name}", _CONTROLLER, number, strength, time_s)
        elif value != self._held.get(name):
            self._held[name] = value
            self.send(self._message(_CONTROLLER, number, value), time_s)

    def _message(self, kind: int, number: int, value: int) -> bytes:
        return bytes((kind | self.options.channel - 1, number, value))

    def _press(self, key: str, kind: int, number: int, strength: float, time_s: float) -> None:
        self._release(key, time_s)
        # A value of 0 would mean a release.
        self.send(self._message(kind, number, max(1, round(127 * strength))), time_s)
        release = self._message(_NOTE_OFF if kind == _NOTE_ON else kind, number, 0)
        self._releases[key] = time_s + self.options.length_ms / 1000, release

    def _release(self, key: str, time_s: float) -> None:
        if key in self._releases:
            self.send(self._releases.pop(key)[1], time_s)

    def finish(self, now_s: float) -> None:
        super().finish(now_s)
        for key in list(self._releases):
            self._release(key, now_s)
