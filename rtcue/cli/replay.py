"""`rtcue replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rtcue.cli.options import BeatsPerBar, Channels, Exports, Force, LeadMs, MaxBpm, MinBpm, Preset
from rtcue.text import printable

if TYPE_CHECKING:
    from rtcue.config.tracker import TrackerSettings
    from rtcue.evaluation.replay import Replay
    from rtcue.files.recording import Recording, TimedControl

EXAMPLE = """
rtcue replay song.wav
rtcue replay song.wav -o beats.csv -o tempo.mid -o clicks.wav -o plot.png
"""


def command(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Audio, or a folder that `live --record` made.")
    ],
    outputs: Exports = None,
    preset: Preset = None,
    lead_ms: LeadMs = None,
    min_bpm: MinBpm = None,
    max_bpm: MaxBpm = None,
    beats_per_bar: BeatsPerBar = None,
    channels: Channels = None,
    force: Force = False,
) -> None:
    """Track a file at full speed, and print or write its beats."""
    from rtcue.config.preset import preset_path
    from rtcue.config.rig import parse_channels
    from rtcue.evaluation.exports import export, exporter, needs_statuses
    from rtcue.files.audio import AudioFile
    from rtcue.files.recording import find_recording
    from rtcue.files.writing import check_output

    recording = find_recording(file)
    given = {
        "lead_ms": lead_ms,
        "min_bpm": min_bpm,
        "max_bpm": max_bpm,
        "beats_per_bar": beats_per_bar,
    }
    flags = {name: value for name, value in given.items() if value is not None}
    settings, controls = _settings_and_controls(recording, preset, flags)
    chosen = parse_channels(",".join(channels or ()))
    inputs = [file, preset_path(preset or "default"), *(recording.paths if recording else ())]
    outputs = outputs or []
    for path in outputs:
        check_output(path, inputs, force)
        exporter(path)
    with AudioFile(recording.audio_path if recording else file) as audio:
        from rtcue.evaluation.exports.text import beats_lines
        from rtcue.evaluation.progress import say_if_compiling
        from rtcue.evaluation.replay import replay

        say_if_compiling()
        statuses = any(map(needs_statuses, outputs))
        result = replay(audio, settings, channels=chosen, controls=controls, keep_statuses=statuses)
    for path in outputs:
        export(result, path, inputs)
    if not outputs:
        sys.stdout.writelines(beats_lines(result.beats))
    print(_summary(result), file=sys.stderr)
    if recording:
        is_overruled = bool(flags or chosen) or preset is not None
        print(_comparison(result, recording, is_overruled), file=sys.stderr)


def _settings_and_controls(
    recording: "Recording | None", preset: str | None, flags: dict[str, Any]
) -> "tuple[TrackerSettings, list[TimedControl]]":
    """A preset with a set list starts on its first song, as it does on stage."""
    from rtcue.controls import Tempo
    from rtcue.files.recording import TimedControl
    from rtcue.live.settings import merge_settings

    settings, bpm, controls = None, 0.0, []
    if preset is not None or not recording:
        first = merge_settings("default" if preset is None else preset, flags)[1].first
        settings, bpm = first.settings, first.bpm
    if recording:
        from rtcue.evaluation.replay import overrule

        recording = overrule(recording, settings, flags)
        _check_weights(recording)
        settings, controls = recording.settings, list(recording.controls)
    if bpm:
        # It goes after the recording's own first song, whose tempo it replaces.
        controls.insert(sum(each.frame == 0 for each in controls), TimedControl(0, 0.0, Tempo(bpm)))
    assert settings is not None
    return settings, controls


def _check_weights(recording: "Recording") -> None:
    from rtcue.controls import Configure
    from rtcue.core.model.weights import load_weights
    from rtcue.errors import RtcueError

    later = [x.control.settings for x in recording.controls if isinstance(x.control, Configure)]
    for network in dict.fromkeys(each.network for each in (recording.settings, *later)):
        try:
            load_weights(network)
        except RtcueError as error:
            raise RtcueError(
                f"{error}; replay the recording with another preset, such as --preset default"
            ) from None


def _comparison(result: "Replay", recording: "Recording", is_overruled: bool) -> str:
    from rtcue.evaluation.replay import repeats_recording
    from rtcue.version import VERSION

    same = len(set(recording.beats) & set(result.beats))
    lines = [f"{same} of the {len(recording.beats)} recorded beats came again."]
    if recording.version != VERSION:
        lines.append(f"It was recorded by rtcue {recording.version}, and this is {VERSION}.")
    if is_overruled:
        lines.append("Your settings make this a different tracker from the one that recorded it.")
    elif not repeats_recording(result, recording):
        lines.append(
            "It was made by a different tracker (another version, other weights or another kind "
            f"of processor). The beats as they were played are in {recording.paths[1]}."
        )
    return "\n".join(map(printable, lines))


def _summary(result: "Replay") -> str:
    tempi_bpm = sorted(beat.bpm for beat in result.beats)
    tempo = f", median tempo {tempi_bpm[len(tempi_bpm) // 2]:.2f} BPM" if tempi_bpm else ""
    return f"{len(tempi_bpm)} beats in {result.duration_s:.1f} s{tempo}."
