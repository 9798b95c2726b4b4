"""`rtcue live`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli import live_options as shared
from rtcue.cli.stage_options import MidiIn, OscIn, Web, WebAt

EXAMPLE = """
rtcue live --input USB --midi virtual --osc 127.0.0.1:9000
rtcue live --input song.wav --click default
rtcue live --preset gig.toml --web --record tonight
"""


def _number(flag: str, metavar: str, summary: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar=metavar, help=summary)


def command(
    source: Annotated[
        str | None,
        typer.Option(
            "--input",
            metavar="DEVICE|FILE",
            help="Part of an audio input's name, or a file to play at its real speed.",
        ),
    ] = None,
    channels: shared.Channels = None,
    preset: shared.PresetName = "default",
    midi: shared.Midi = None,
    osc: shared.Osc = None,
    notes: shared.Notes = None,
    resolume: shared.Resolume = None,
    os2l: shared.Os2l = None,
    jack: shared.Jack = None,
    link: shared.Link = False,
    jack_transport: shared.JackTransport = False,
    click: shared.Click = None,
    follower: shared.Follower = None,
    lights: shared.Lights = False,
    offset_ms: shared.OffsetMs = None,
    transport: shared.Transport = None,
    min_bpm: Annotated[float | None, _number("--min-bpm", "BPM", "The slowest tempo.")] = None,
    max_bpm: Annotated[float | None, _number("--max-bpm", "BPM", "The fastest tempo.")] = None,
    beats_per_bar: Annotated[
        int | None, _number("--beats-per-bar", "N", "From 2 to 12; 0 chooses 3 or 4 by ear.")
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            "--record", metavar="FOLDER", help="Save the input, beats and controls for replay."
        ),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for an input or port that is not there yet.")
    ] = False,
    web: Web = False,
    web_at: WebAt = "",
    osc_in: OscIn = "",
    midi_in: MidiIn = "",
) -> None:
    """Follow a microphone, and send the beat as MIDI clock, OSC and more."""
    with shared.until_interrupted(), shared.without_scipy():
        from rtcue.config.rig import parse_channels
        from rtcue.live.runner import Live
        from rtcue.ui import Stage
        from rtcue.ui.compiling import compile_with_progress

        live = Live(
            preset,
            source=source,
            channels=parse_channels(",".join(channels or ())),
            outputs=shared.output_tables(
                link,
                jack_transport,
                follower,
                lights,
                click=click,
                midi=midi,
                osc=osc,
                notes=notes,
                resolume=resolume,
                os2l=os2l,
                jack=jack,
            ),
            offset_ms=offset_ms,
            transport=transport,
            record=record,
            wait=wait,
            on_compile=compile_with_progress,
            min_bpm=min_bpm,
            max_bpm=max_bpm,
            beats_per_bar=beats_per_bar,
        )
        with Stage(live, web=web, web_at=web_at, osc_in=osc_in, midi_in=midi_in) as stage, live:
            stage.run()
