"""Outputs turn the schedule into messages. Each protocol has a file, and a line in `OUTPUTS`."""

from importlib import import_module

from rtcue.config.rig import OutputSettings
from rtcue.config.tables import plain_key, unknown
from rtcue.devices.clock import Clock
from rtcue.errors import RtcueError
from rtcue.outputs.base import Output

OUTPUTS = {
    "midi": "midi_clock.MidiClock",
    "notes": "midi_notes.MidiNotes",
    "osc": "osc.Osc",
    "resolume": "resolume.Resolume",
    "os2l": "os2l.Os2l",
    "link": "link.Link",
    "jack": "jack_clock.JackClock",
    "jack_transport": "jack_transport.JackTransport",
    "click": "click.Click",
    "none": "silent.SilentClock",
}


def make_output(settings: OutputSettings, clock: Clock) -> Output:
    """Check the settings and build the output. Nothing is opened yet."""
    kind = plain_key(settings.kind)
    if kind not in OUTPUTS:
        raise unknown("kind of output", settings.kind, OUTPUTS)
    module, name = OUTPUTS[kind].split(".")
    try:
        return getattr(import_module(f"{__name__}.{module}"), name)(settings, clock)
    except RtcueError as error:
        raise RtcueError(f"{kind} output: {error}") from None
