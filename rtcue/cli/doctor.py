"""`rtcue doctor`."""

import typer

from rtcue.cli import live_options as shared
from rtcue.text import printable

EXAMPLE = """
rtcue doctor
rtcue doctor --input USB --channels 7
"""


def command(
    source: shared.Device = None,
    channels: shared.Channels = None,
    preset: shared.PresetName = "default",
) -> None:
    """Check libraries, devices, input level, real-time priority and clock jitter."""
    from rtcue.config.preset import load_preset
    from rtcue.config.rig import parse_channels
    from rtcue.diagnostics.doctor import FAULT, examine
    from rtcue.ui.compiling import compile_with_progress

    rig = load_preset(preset).input
    chosen = parse_channels(",".join(channels or ())) or rig.channels
    has_fault = False
    for topic, verdict, text in examine(source or rig.source, chosen, compile_with_progress):
        print(f"{verdict:<8}{topic}: {printable(text)}", flush=True)
        has_fault |= verdict == FAULT
    raise typer.Exit(int(has_fault))
