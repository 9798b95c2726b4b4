"""`rtcue features`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rtcue.cli.options import Force
from rtcue.errors import RtcueError
from rtcue.text import printable

EXAMPLE = """
rtcue features song.wav
rtcue features song.wav --cues FS18,energy --out song.features.csv
"""


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An audio file.")],
    cues: Annotated[
        list[str] | None,
        typer.Option(
            "--cues",
            metavar="NAMES",
            help="Sets (FS1 to FS18, semitones) or single cues, with commas. Default: FS17, all.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", metavar="FILE", help="A .npz or .csv file. Default: NAME.features.npz, here."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Write the cues of every frame as arrays.

    There is one array, or one column, for each cue, and one for `time_s`. Frames are 11.6 ms apart.
    """
    import numpy as np

    from rtcue.evaluation.features import frame_features
    from rtcue.files.writing import check_output, whole_file

    out = out or Path(f"{file.stem}.features.npz")
    if (kind := out.suffix.lower()) not in (".npz", ".csv"):
        raise RtcueError(f"{out}: the output must end in .npz or .csv")
    check_output(out, [file], force)
    names = [name.strip() for listed in cues or ["FS17"] for name in listed.split(",")]
    features = frame_features(file, cues=names)
    if not len(features.times_s):
        raise RtcueError(f"{file}: shorter than one frame (12 ms)")
    with whole_file(out, [file]) as draft, draft.open("wb") as stream:
        if kind == ".npz":
            arrays: dict[str, Any] = {"time_s": features.times_s, **features}
            np.savez(stream, **arrays)
        else:
            stream.write(",".join(["time_s", *features]).encode() + b"\n")
            line = b"%.6f" + b",%.7g" * len(features) + b"\n"
            for time_s, row in zip(features.times_s, features.matrix, strict=True):
                stream.write(line % (time_s, *row.tolist()))
    print(f"{printable(out)}: {len(features)} cues, {len(features.times_s)} frames")
