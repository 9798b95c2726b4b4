"""From MIDI messages to controls, by the preset's `[[midi_map]]` tables."""

from collections.abc import Sequence
from typing import NamedTuple

from rtcue.config.stage import MidiMapping
from rtcue.controls import read_control
from rtcue.errors import RtcueError
from rtcue.ui.desk import Command, parse_command

_KINDS = {0x80: "note", 0x90: "note", 0xB0: "cc", 0xC0: "program"}
_SWITCH_ON = 64
_KNOB = "tightness"


class Gesture(NamedTuple):
    """A note, controller or program change."""

    kind: str
    number: int
    channel: int
    """Counted from 1."""
    value: int


def read_gesture(message: Sequence[int]) -> Gesture | None:
    """None for the rest of MIDI, which is no concern here. RtcueError if it is not MIDI."""
    status, data = (message[0], message[1:]) if message else (0, ())
    kind = _KINDS.get(status & 0xF0)
    if status >= 0x80 and kind is None:
        return None
    if kind is None or len(data) != (1 if kind == "program" else 2) or max(data) > 127:
        raise RtcueError("a message is cut short or garbled")
    if kind == "cc":
        value = data[1]
    else:
        # A note of any velocity is a press, except that velocity 0 means note off.
        value = 127 if kind == "program" or (status & 0xF0 == 0x90 and data[1]) else 0
    return Gesture(kind, data[0], (status & 0x0F) + 1, value)


class MidiMap:
    """Checks its controls on construction, so that a typo shows before the show."""

    def __init__(self, mappings: Sequence[MidiMapping]) -> None:
        self._mappings = mappings
        self._last_values: dict[tuple[str, int, int], int] = {}
        for mapping in mappings:
            try:
                read_control(*_command(mapping, Gesture("", 0, 1, 0)))
                if mapping.release:
                    read_control(*parse_command(mapping.release))
            except RtcueError as error:
                raise RtcueError(f"in [[midi_map]]: {error}") from None

    def commands(self, gesture: Gesture) -> list[Command] | None:
        """What the gesture asks for. None if nothing is mapped to it."""
        mappings = self._mappings_of(gesture)
        if not mappings:
            return None
        key = gesture.kind, gesture.number, gesture.channel
        last = self._last_values.get(key, 0)
        self._last_values[key] = gesture.value
        is_on, was_on = gesture.value >= _SWITCH_ON, last >= _SWITCH_ON
        # Some switches send only their "on" value, at each press; a piano's pedal sends a ramp.
        is_press = is_on and (not was_on or gesture.value == last)
        commands = []
        for mapping in mappings:
            is_latch_off = mapping.latching and not is_on and (was_on or gesture.value == last)
            if is_press or is_latch_off or _is_knob(mapping):
                commands.append(_command(mapping, gesture))
            elif mapping.release and was_on and not is_on:
                commands.append(parse_command(mapping.release))
        return commands

    def _mappings_of(self, gesture: Gesture) -> list[MidiMapping]:
        heard = [each for each in self._mappings if each.channel in (0, gesture.channel)]
        exact = [each for each in heard if getattr(each, gesture.kind) == gesture.number]
        return exact or [each for each in heard if each.any_program and gesture.kind == "program"]


def _is_knob(mapping: MidiMapping) -> bool:
    return mapping.cc is not None and parse_command(mapping.control) == (_KNOB, ())


def _command(mapping: MidiMapping, gesture: Gesture) -> Command:
    name, values = parse_command(mapping.control)
    if mapping.any_program and not values:
        return Command(name, (gesture.number + 1,))
    return Command(name, (gesture.value / 127,) if _is_knob(mapping) else values)
