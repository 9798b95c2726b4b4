"""`rtcue demo`."""

import sys

from rtcue.cli import live_options as shared
from rtcue.cli.stage_options import MidiIn, OscIn, Web, WebAt
from rtcue.text import printable

EXAMPLE = """
rtcue demo
rtcue demo --click default
rtcue demo --midi virtual --osc 127.0.0.1:9000 --web
"""


def command(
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
    web: Web = False,
    web_at: WebAt = "",
    osc_in: OscIn = "",
    midi_in: MidiIn = "",
) -> None:
    """Follow a synthesised band that speeds up, and measure the error. Needs no sound card."""
    with shared.until_interrupted(), shared.without_scipy():
        from rtcue.diagnostics.demo import Demo
        from rtcue.live.runner import Live
        from rtcue.ui import Stage
        from rtcue.ui.compiling import compile_with_progress

        demo = Demo()
        outputs = shared.output_tables(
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
        )
        live = Live(
            preset,
            source=demo,
            outputs=outputs or [{"kind": "none"}],
            offset_ms=offset_ms,
            transport=transport,
            on_beat=demo.on_beat,
            on_compile=compile_with_progress,
        )
        with Stage(live, web=web, web_at=web_at, osc_in=osc_in, midi_in=midi_in) as stage, live:
            stage.run()
            summary = demo.summary(live.preset.input.offset_ms)
            live.emit("summary", **summary)
        # Piped output is JSON lines and nothing else.
        prose = sys.stdout if sys.stdout.isatty() else sys.stderr
        print(demo.describe(summary), file=prose)
        for sender in live.senders:
            print(f"Lateness of {printable(sender.name)}: {sender.lateness}.", file=prose)
