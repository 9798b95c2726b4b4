"""`rtcue evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli.options import Annotations, Jobs, LeadMs, MaxBpm, MinBpm, Preset, Scheduler

EXAMPLE = """
rtcue evaluate music
rtcue evaluate music --room --lead-ms 50 --json
rtcue evaluate music --follower --count-in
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
    follower: Annotated[
        bool, typer.Option("--follower", help="Score what a sequencer on the MIDI clock plays.")
    ] = False,
    count_in: Annotated[
        bool, typer.Option("--count-in", help="With --follower: count each song in by four taps.")
    ] = False,
    hindsight: Annotated[
        bool,
        typer.Option("--hindsight", help="Score `rtcue map`, which hears each clip whole."),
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
    if count_in and not follower:
        raise RtcueError("--count-in starts a follower; add --follower")
    if follower and (clock or joined):
        raise RtcueError("--follower plays each song by itself; leave out --clock and --joined")
    if hindsight and (clock or joined or follower or lead_ms is not None):
        raise RtcueError("--hindsight scores a map, which has no clock, lead, stream or follower")
    settings = tracker_settings(preset, lead_ms=lead_ms, min_bpm=min_bpm, max_bpm=max_bpm)
    clips = find_clips(folder, annotations)

    from rtcue.evaluation.evaluate import evaluate_clips
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.evaluation.progress import say_if_compiling
    from rtcue.evaluation.summary import Evaluation

    say_if_compiling()
    folder_map = FolderMap(jobs, scheduler)
    conditions = {"room": room, "clock": clock, "joined": joined, "hindsight": hindsight}
    result: Evaluation
    if follower:
        from rtcue.evaluation.follower import evaluate_follower

        result = evaluate_follower(
            clips, settings, count_in=count_in, room=room, folder_map=folder_map
        )
    else:
        result = evaluate_clips(clips, settings, **conditions, folder_map=folder_map)
    conditions |= {"follower": follower, "count_in": count_in}
    if as_json:
        print(json.dumps(conditions | {"tracker": asdict(settings)} | result.to_json(), indent=1))
    else:
        chosen = "".join(f", --{name}" for name, on in conditions.items() if on).replace("_", "-")
        lead = "" if hindsight else f", lead {settings.lead_ms:g} ms"
        print(f"Preset {preset or 'default'}{lead}{chosen}")
        print(result.table())
    raise typer.Exit(exit_status(result.skipped))
