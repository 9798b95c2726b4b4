"""Options that several commands on files share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rtcue.config.tracker import TrackerSettings

Preset = Annotated[
    str | None,
    typer.Option("--preset", metavar="NAME|FILE", help="A shipped preset or your own TOML file."),
]
LeadMs = Annotated[
    float | None,
    typer.Option("--lead-ms", metavar="N", help="Decide each beat this early, from 0 to 500."),
]
MinBpm = Annotated[float | None, typer.Option("--min-bpm", metavar="N", help="The slowest tempo.")]
MaxBpm = Annotated[float | None, typer.Option("--max-bpm", metavar="N", help="The fastest tempo.")]
Exports = Annotated[
    list[Path] | None,
    typer.Option(
        "--out",
        "-o",
        metavar="PATH",
        help="A file to write; can repeat. Its suffix gives the format: .beats, .csv, "
        ".txt (Audacity labels), .mid (tempo map), .wav, .flac, .ogg, .mp3 or .aiff (audio "
        "with clicks), .png, .svg or .pdf (plot).",
    ),
]
BeatsPerBar = Annotated[
    int | None,
    typer.Option("--beats-per-bar", metavar="N", help="From 2 to 12; 0 chooses 3 or 4 by ear."),
]
Channels = Annotated[
    list[str] | None,
    typer.Option("--channels", metavar="LIST", help="Channels to hear, such as 7, 1,2 or 3-6."),
]
Force = Annotated[
    bool,
    typer.Option("--force", help="Replace a read-only file, or the input's annotation."),
]
Jobs = Annotated[
    int, typer.Option("--jobs", min=0, metavar="N", help="Cores to use; 0 for all of them.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on this Dask scheduler. Its workers need rtcue, and the files at the same paths.",
    ),
]
Annotations = Annotated[
    Path | None,
    typer.Option(
        "--annotations", metavar="FOLDER", help="Where the annotations are, if not with the audio."
    ),
]


def tracker_settings(preset: "str | TrackerSettings | None", **flags: Any) -> "TrackerSettings":
    """A preset's settings, overruled by each flag that was given."""
    from dataclasses import replace

    from rtcue.config.preset import load_preset

    preset = "default" if preset is None else preset
    settings = load_preset(preset).tracker if isinstance(preset, str) else preset
    return replace(settings, **{name: value for name, value in flags.items() if value is not None})
