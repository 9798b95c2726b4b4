"""`rtcue evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli.options import Annotations, Jobs, LeadMs, MaxBpm, MinBpm, Preset, Scheduler

EXAMPLE = """
rtcue evaluate music
rtcue evaluate music --room --lead-ms 50 --json
"""


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Annotated audio. Subfolders are categories.")
    ],
    room: Annotated[
        bool, typer.Option("--room", help="Simulate a poor microphone in a live room.")
    ] = False,
    lead_ms: LeadMs = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with the scores of each clip.")
    ] = False,
    preset: Preset = None,
    min_bpm: MinBpm = None,
    max_bpm: MaxBpm = None,
    clock: Annotated[
        bool, typer.Option("--clock", help="Score every 24th MIDI tick instead of the beats.")
    ] = False,
    joined: Annotated[
        bool, typer.Option("--joined", help="Play the clips as one stream, with no reset.")
    ] = False,
    annotations: Annotations = None,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
) -> None:
    """Score the tracker on a folder of annotated audio.

    The exit status is the number of files that could not be scored, up to 100.
    """
    import json
    from dataclasses import asdict

    from rtcue.cli.options import tracker_settings
    from rtcue.errors import RtcueError
    from rtcue.files.clips import find_clips

    if joined and scheduler:
        raise RtcueError("--joined is one stream on one core; leave out --scheduler")
    settings = tracker_settings(preset, lead_ms=lead_ms, min_bpm=min_bpm, max_bpm=max_bpm)
    clips = find_clips(folder, annotations)

    from rtcue.evaluation.evaluate import evaluate_clips
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.evaluation.progress import say_if_compiling

    say_if_compiling()
    conditions = {"room": room, "clock": clock, "joined": joined}
    result = evaluate_clips(clips, settings, **conditions, folder_map=FolderMap(jobs, scheduler))
    if as_json:
        print(json.dumps(conditions | {"tracker": asdict(settings)} | result.to_json(), indent=1))
    else:
        chosen = "".join(f", --{name}" for name, on in conditions.items() if on)
        print(f"Preset {preset or 'default'}, lead {settings.lead_ms:g} ms{chosen}")
        print(result.table())
    raise typer.Exit(exit_status(result.skipped))
