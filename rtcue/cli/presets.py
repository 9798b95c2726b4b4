"""`rtcue presets`."""

import sys
from typing import Annotated

import typer

EXAMPLE = """
rtcue presets
rtcue presets drummer > gig.toml
rtcue presets gig.toml
"""


def command(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[PRESET]", help="A shipped preset's name, or a TOML file."),
    ] = None,
) -> None:
    """List the presets, or print one as TOML.

    A preset is printed with all that it extends merged in, ready to save and edit.
    """
    from rtcue.config import load_preset

    if name is None:
        _list()
        return
    from rtcue.ui.midi_map import MidiMap
    from rtcue.ui.preset_text import preset_toml

    preset = load_preset(name)
    MidiMap(preset.midi_map)
    # TOML is UTF-8 whatever the console's own encoding is.
    sys.stdout.buffer.write(preset_toml(preset).encode())


def _list() -> None:
    from rtcue.config import load_preset, preset_names

    presets = {name: load_preset(name) for name in preset_names()}
    rows = [
        (name, f"{each.tracker.min_bpm:g}-{each.tracker.max_bpm:g}", each.description)
        for name, each in presets.items()
    ]
    if not sys.stdout.isatty():
        print(*("\t".join(row) for row in rows), sep="\n")
        return
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(Column("Preset", style="bold"), "BPM", "For", box=None, header_style="dim")
    for row in rows:
        table.add_row(*row)
    Console(markup=False).print(table)
