"""The options that `live` and `demo` share, and the running of either."""

import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import typer

from rtcue.errors import RtcueError

_LEAVING_S = 3.0


def _repeating(flag: str, metavar: str, summary: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=f"{summary} Can repeat.", show_default=False)


Names = list[str] | None
PresetName = Annotated[
    str, typer.Option("--preset", metavar="NAME|FILE", help="A shipped preset or a TOML file.")
]
Device = Annotated[
    str | None, typer.Option("--input", metavar="DEVICE", help="Part of an audio input's name.")
]
Channels = Annotated[
    Names,
    typer.Option("--channels", metavar="LIST", help="Inputs to hear, such as 7 or 1,2 or 3-6."),
]
Midi = Annotated[
    Names, _repeating("--midi", "PORT", "Send MIDI clock to part of a port's name, or 'virtual'.")
]
Notes = Annotated[Names, _repeating("--notes", "PORT", "Send a MIDI note on every beat.")]
Osc = Annotated[Names, _repeating("--osc", "HOST:PORT", "Send /rtcue/beat and more as OSC.")]
Resolume = Annotated[Names, _repeating("--resolume", "HOST[:PORT]", "Drive Resolume's tempo.")]
Os2l = Annotated[
    Names,
    _repeating("--os2l", "HOST[:PORT]", "Send beats to a lighting program; 'auto' finds one."),
]
Jack = Annotated[
    Names,
    _repeating("--jack", "PORT", "Send sample-exact MIDI clock to a JACK port, or 'virtual'."),
]
Link = Annotated[bool, typer.Option("--link", help="Lead an Ableton Link session.")]
JackTransport = Annotated[
    bool, typer.Option("--jack-transport", help="Lead JACK's transport, with bars and tempo.")
]
Click = Annotated[
    Names, _repeating("--click", "DEVICE", "Play a click on an audio output, or on 'default'.")
]
Follower = Annotated[
    str | None,
    typer.Option(
        "--follower", metavar="NAME", help="Suit --midi and --jack to ardour, digitakt or muse."
    ),
]
Lights = Annotated[
    bool,
    typer.Option("--lights", help="Add levels, drum hits, drops and more to --osc and --notes."),
]
OffsetMs = Annotated[
    float | None,
    typer.Option("--offset-ms", metavar="MS", help="Move every output; negative is earlier."),
]
Transport = Annotated[
    str | None,
    typer.Option("--transport", metavar="MODE", help="auto (the default), manual or clock-only."),
]


def output_tables(
    link: bool,
    jack_transport: bool = False,
    follower: str | None = None,
    lights: bool = False,
    **places: Names,
) -> list[dict[str, Any]]:
    """The flags as `[[output]]` tables."""
    tables: list[dict[str, Any]] = [
        {"kind": kind, "to": to} for kind, names in places.items() for to in names or ()
    ]
    for key, value, kinds in (
        ("follower", follower, ("midi", "jack")),
        ("lights", lights, ("osc", "notes")),
    ):
        changed = [table for table in tables if value and table["kind"] in kinds]
        if value and not changed:
            raise RtcueError(
                f"--{key} needs --{' or --'.join(kinds)}; in a preset, put {key} in the [[output]]"
            )
        for table in changed:
            table[key] = value
    return tables + [{"kind": "link"}] * link + [{"kind": "jack-transport"}] * jack_transport


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Ctrl-C is how a show ends. A `kill` or a closed terminal unwinds the same way."""

    left_s = -math.inf

    def leave(number: int, _: object) -> None:
        nonlocal left_s
        # A second press must not cut short the sending of Stop.
        if time.monotonic() > left_s + _LEAVING_S:
            left_s = time.monotonic()
            raise KeyboardInterrupt if number == signal.SIGINT else typer.Exit(128 + number)

    # The display must not keep analysis from the interpreter for long.
    sys.setswitchinterval(0.001)
    # Also in a background job, which a shell starts with Ctrl-C ignored.
    handlers = {signal.SIGINT: signal.signal(signal.SIGINT, leave)}
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        # Under nohup, a closed terminal is meant to change nothing.
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            handlers[number] = signal.signal(number, leave)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        # After a signal the process is on its way out, and another would only spoil its status.
        for number, handler in handlers.items():
            signal.signal(number, handler if math.isinf(left_s) else signal.SIG_IGN)


@contextmanager
def without_scipy() -> Iterator[None]:
    """Numba and rocket-fft load these if they can, at a cost of 20 MB. No kernel needs them."""
    hidden: dict[str, Any] = dict.fromkeys({"scipy.fft", "scipy.linalg"} - sys.modules.keys())
    sys.modules.update(hidden)
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
