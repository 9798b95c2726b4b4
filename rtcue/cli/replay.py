"""`rtcue replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rtcue.cli.options import LeadMs, MaxBpm, MinBpm, Preset, tracker_settings

if TYPE_CHECKING:
    from rtcue.evaluation.replay import Replay

EXAMPLE = """
rtcue replay song.wav
rtcue replay song.wav -o beats.csv -o tempo.mid -o clicks.wav -o plot.png
"""


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Audio, or a folder that `live --record` made.")
    ],
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--out",
            "-o",
            metavar="PATH",
            help="A file to write; can repeat. Its suffix gives the format: .beats, .csv, "
            ".txt (Audacity labels), .mid (tempo map), .wav, .flac, .ogg, .mp3 or .aiff (audio "
            "with clicks), .png, .svg or .pdf (plot of beats and cue weights).",
        ),
    ] = None,
    preset: Preset = None,
    lead_ms: LeadMs = None,
    min_bpm: MinBpm = None,
    max_bpm: MaxBpm = None,
    beats_per_bar: Annotated[
        int | None,
        typer.Option("--beats-per-bar", metavar="N", help="From 2 to 12; 0 chooses 3 or 4 by ear."),
    ] = None,
    channels: Annotated[
        list[str] | None,
        typer.Option("--channels", metavar="LIST", help="Channels to hear, such as 7, 1,2 or 3-6."),
    ] = None,
) -> None:
    """Track a file at full speed, and print or write its beats."""
    from rtcue.config.preset import preset_path
    from rtcue.config.rig import parse_channels
    from rtcue.evaluation.exports import export, exporter, needs_statuses
    from rtcue.files.audio import AudioFile
    from rtcue.files.recording import find_recording
    from rtcue.files.writing import check_output

    recording = find_recording(file)
    settings = tracker_settings(
        recording.settings if recording and preset is None else preset,
        lead_ms=lead_ms,
        min_bpm=min_bpm,
        max_bpm=max_bpm,
        beats_per_bar=beats_per_bar,
    )
    chosen = parse_channels(",".join(channels or ()))
    inputs = [file, preset_path(preset or "default"), *(recording.paths if recording else ())]
    outputs = outputs or []
    for path in outputs:
        check_output(path, inputs)
        exporter(path)
    with AudioFile(recording.audio_path if recording else file) as audio:
        from rtcue.evaluation.exports.text import beats_lines
        from rtcue.evaluation.progress import say_if_compiling
        from rtcue.evaluation.replay import replay

        say_if_compiling()
        statuses = any(map(needs_statuses, outputs))
        result = replay(
            audio, settings, channels=chosen, recording=recording, keep_statuses=statuses
        )
    for path in outputs:
        export(result, path, inputs)
    if not outputs:
        sys.stdout.writelines(beats_lines(result.beats))
    print(_summary(result), file=sys.stderr)
    if recording:
        same = len(set(recording.beats) & set(result.beats))
        print(f"{same} of the {len(recording.beats)} recorded beats came again.", file=sys.stderr)


def _summary(result: "Replay") -> str:
    tempi_bpm = sorted(beat.bpm for beat in result.beats)
    tempo = f", median tempo {tempi_bpm[len(tempi_bpm) // 2]:.2f} BPM" if tempi_bpm else ""
    return f"{len(tempi_bpm)} beats in {result.duration_s:.1f} s{tempo}."
