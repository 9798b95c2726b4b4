"""`rtcue map`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rtcue.cli.options import (
    BeatsPerBar,
    Channels,
    Exports,
    Force,
    MaxBpm,
    MinBpm,
    Preset,
    tracker_settings,
)

if TYPE_CHECKING:
    from rtcue.evaluation.replay import Replay

EXAMPLE = """
rtcue map song.wav -o tempo.mid -o clicks.wav -o labels.txt
rtcue map song.wav --beats labels.txt -o tempo.mid
"""


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Audio, or a folder that `live --record` made.")
    ],
    outputs: Exports = None,
    corrected: Annotated[
        Path | None,
        typer.Option("--beats", metavar="FILE", help="Use these beats instead of finding them."),
    ] = None,
    preset: Preset = None,
    min_bpm: MinBpm = None,
    max_bpm: MaxBpm = None,
    beats_per_bar: BeatsPerBar = None,
    channels: Channels = None,
    force: Force = False,
) -> None:
    """Find a file's beats and bars with hindsight, and print them or write a tempo map."""
    from rtcue.config.preset import preset_path
    from rtcue.config.rig import parse_channels
    from rtcue.evaluation.exports import export, exporter
    from rtcue.files.audio import AudioFile
    from rtcue.files.recording import find_recording
    from rtcue.files.writing import check_output

    recording = find_recording(file)
    settings = tracker_settings(
        preset, min_bpm=min_bpm, max_bpm=max_bpm, beats_per_bar=beats_per_bar
    )
    chosen = parse_channels(",".join(channels or ()))
    inputs = [file, preset_path(preset or "default"), *(recording.paths if recording else ())]
    inputs += [corrected] if corrected else []
    for path in outputs or ():
        check_output(path, inputs, force)
        exporter(path)
    with AudioFile(recording.audio_path if recording else file) as audio:
        from rtcue.evaluation.exports.beat_map import map_file
        from rtcue.evaluation.exports.text import beats_lines

        result = map_file(audio, settings, chosen, corrected)
    for path in outputs or ():
        export(result, path, inputs)
    if not outputs:
        sys.stdout.writelines(beats_lines(result.beats))
    print(_summary(result), file=sys.stderr)


def _summary(result: "Replay") -> str:
    """The count, the range of tempo, and the lengths of bar, commonest first."""
    from collections import Counter

    if not result.beats:
        return f"No beat was found in {result.duration_s:.1f} s."
    tempi_bpm = sorted(beat.bpm for beat in result.beats)
    tempo = (
        "a steady" if tempi_bpm[-1 - (len(tempi_bpm) > 2)] - tempi_bpm[0] < 0.005 else "a median"
    )
    lengths = Counter(beat.beats_per_bar for beat in result.beats).most_common()
    return (
        f"{len(tempi_bpm)} beats in {result.duration_s:.1f} s, at {tempo} "
        f"{tempi_bpm[len(tempi_bpm) // 2]:.2f} BPM, in bars of "
        f"{' and '.join(str(length) for length, _ in lengths)}."
    )
