"""`rtcue calibrate`."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from rtcue.errors import RtcueError

if TYPE_CHECKING:
    from rtcue.files.calibration import Calibration

EXAMPLE = """
rtcue calibrate --input scarlett --output scarlett
rtcue calibrate --input scarlett --midi digitakt --note 37 --midi-channel 10
rtcue calibrate --show
"""


def command(
    source: Annotated[
        str,
        typer.Option(
            "--input", metavar="DEVICE", help="The input that `live` will use; else the default."
        ),
    ] = "",
    channels: Annotated[
        str, typer.Option(metavar="N,N", help="Its channels, from 1; else all of them.")
    ] = "",
    output: Annotated[
        str,
        typer.Option(metavar="DEVICE", help="Play clicks on this audio output; else the default."),
    ] = "",
    midi: Annotated[
        str, typer.Option(metavar="PORT", help="Play a note on this follower instead.")
    ] = "",
    note: Annotated[
        int, typer.Option(min=0, max=127, metavar="N", help="The note; 37 is a rim click.")
    ] = 37,
    midi_channel: Annotated[
        int, typer.Option(min=1, max=16, metavar="N", help="The note's channel.")
    ] = 10,
    clicks: Annotated[int, typer.Option(min=3, max=100, metavar="N", help="How many.")] = 13,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Only list what is stored.")] = False,
    forget: Annotated[
        str, typer.Option(metavar="DEVICE", help="Only delete what is stored for this input.")
    ] = "",
) -> None:
    """Measure the round trip with clicks, and store it for `live`.

    The input has to hear the clicks: put the microphone where it will stand, and ask for quiet.
    """
    from rtcue.files.calibration import calibration_path, load_calibrations

    stored = load_calibrations()
    if forget:
        _forget(forget, stored)
    elif show and as_json:
        print(json.dumps([asdict(each) for each in stored]))
    elif show:
        print(*map(_describe, stored), f"{len(stored)} stored in {calibration_path()}", sep="\n")
    elif midi and output:
        raise RtcueError("the clicks come from --output or from --midi; give one of them")
    else:
        _calibrate(source, channels, output, midi, note, midi_channel, clicks, as_json)


def _describe(calibration: "Calibration") -> str:
    maker = f"a note on {calibration.midi_port!r}" if calibration.midi_port else "a click"
    return f"{calibration.input!r} hears {maker} after {calibration.delay_ms:.1f} ms"


def _forget(part: str, stored: list["Calibration"]) -> None:
    from rtcue.devices.names import choose
    from rtcue.files.calibration import store_calibrations

    name = stored[choose("calibrated input", part, [each.input for each in stored])].input
    store_calibrations([each for each in stored if each.input != name])
    print(f"Forgot the calibration of {name!r}.")


def _calibrate(
    source: str,
    channels: str,
    output: str,
    midi: str,
    note: int,
    midi_channel: int,
    clicks: int,
    as_json: bool,
) -> None:
    from rtcue.config.rig import parse_channels
    from rtcue.diagnostics.calibrate.clickers import AudioClicker, MidiClicker
    from rtcue.diagnostics.calibrate.measure import measure
    from rtcue.evaluation.progress import progress_bar
    from rtcue.files.calibration import Calibration, add_calibration
    from rtcue.live.capture import Capture

    capture = Capture(source, parse_channels(channels))
    clicker = MidiClicker(midi, note, midi_channel) if midi else AudioClicker(output)
    print(f"Playing {clicks} clicks on {clicker.name!r}, for {capture.name!r}.", file=sys.stderr)
    with progress_bar("Listening", clicks) as advance:
        trip = measure(capture, clicker, clicks, lambda: advance(1))
    calibration = Calibration(capture.name, round(trip.delay_ms, 2), clicker.name if midi else "")
    path = add_calibration(calibration)
    if as_json:
        print(
            json.dumps(trip._asdict() | asdict(calibration) | {"offset_ms": -calibration.delay_ms})
        )
        return
    moved = "that port" if midi else "every output"
    way = "earlier" if calibration.delay_ms >= 0 else "later"
    print(f"{_describe(calibration)} (±{trip.spread_ms:.1f} ms over {trip.heard} of {trip.sent}).")
    print(f"With this input, `rtcue live` now sends to {moved} that much {way}. Stored in {path}")
