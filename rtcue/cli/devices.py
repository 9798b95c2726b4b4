"""`rtcue devices`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Literal

from rtcue.errors import RtcueError
from rtcue.text import printable

EXAMPLE = "rtcue devices"

_OWN_SOUND = {
    "darwin": "install BlackHole, send the sound there too, and use --input blackhole",
    "win32": 'turn on Stereo Mix in the sound settings, and use --input "stereo mix"',
    "linux": "PULSE_SOURCE=@DEFAULT_MONITOR@ rtcue live --input pulse",
}


def command() -> None:
    """List audio devices and MIDI ports. Any part of a name selects one."""
    from rtcue.devices.audio import audio_devices
    from rtcue.devices.midi import VIRTUAL, midi_ports

    def audio(kind: Literal["input", "output"]) -> list[str]:
        return [
            f"{each.name}  ({each.channels} {kind.removesuffix('put')}, {each.rate_hz} Hz, "
            f"{each.host_api}{', default' * each.is_default})"
            for each in audio_devices(kind)
        ]

    virtual = [f"{VIRTUAL}  (a new port for other programs)"] * (sys.platform != "win32")
    sections: dict[str, Callable[[], list[str]]] = {
        "Audio inputs (--input)": partial(audio, "input"),
        "Audio outputs (--click)": partial(audio, "output"),
        "MIDI outputs (--midi, --notes)": lambda: midi_ports("output") + virtual,
        "MIDI inputs (--midi-in)": lambda: midi_ports("input") + virtual,
    }
    for title, list_lines in sections.items():
        try:
            lines = list_lines() or ["none"]
        except RtcueError as error:
            lines = [f"none: {error}"]
        print(f"{title}:", *map(printable, lines), sep="\n  ")
    advice = _OWN_SOUND.get(sys.platform, _OWN_SOUND["linux"])
    print("To follow what this computer plays:", advice, sep="\n  ")
