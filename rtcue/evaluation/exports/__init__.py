"""The files that a replay or a map can write. A file's suffix chooses its format.

Each function takes the replay and a path to write to. Its module is imported only when wanted.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from rtcue.errors import RtcueError
from rtcue.files.writing import Inputs, whole_file

if TYPE_CHECKING:
    from rtcue.evaluation.replay import Replay

EXPORTS = {
    (".beats",): "text.write_beats",
    (".csv",): "text.write_table",
    (".txt",): "text.write_labels",
    (".mid", ".midi"): "midi.write_tempo_map",
    (".wav", ".flac", ".ogg", ".mp3", ".aiff", ".aif"): "clicks.write_clicks",
    (".png", ".svg", ".pdf"): "plot.write_plot",
}


def exporter(path: Path) -> str:
    """The module and function that write this path."""
    for suffixes, name in EXPORTS.items():
        if path.suffix.lower() in suffixes:
            return name
    known = ", ".join(suffix for suffixes in EXPORTS for suffix in suffixes)
    raise RtcueError(f"{path}: an output's suffix gives its format; choose from {known}")


def needs_statuses(path: Path) -> bool:
    return exporter(path).startswith("plot.")


def export(replay: "Replay", path: Path, inputs: Inputs = ()) -> None:
    """Write one output, whole or not at all, and never over the audio or another input."""
    module, function = exporter(path).split(".")
    with whole_file(path, [replay.audio_path, *inputs]) as draft:
        getattr(import_module(f"{__name__}.{module}"), function)(replay, draft)
