"""`rtcue similar find`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from rtcue.cli.options import Force
from rtcue.cli.similar_options import IndexFile, ModelFile
from rtcue.errors import RtcueError

EXAMPLE = """
rtcue similar index music/
rtcue similar find song.wav --by rhythm
rtcue similar find song.wav --count 25 --out next.m3u8
"""


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any song, indexed or not.")],
    by: Annotated[
        Literal["timbre", "rhythm", "both"],
        typer.Option("--by", case_sensitive=False, help="What should be alike."),
    ] = "both",
    count: Annotated[
        int, typer.Option("--count", "-n", min=1, metavar="N", help="How many to list.")
    ] = 10,
    form: Annotated[
        Literal["table", "json", "m3u"] | None,
        typer.Option(
            "--format", case_sensitive=False, help="A table, unless --out says otherwise."
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Write a .m3u, .m3u8, .json or .txt file."),
    ] = None,
    index: IndexFile = None,
    model: ModelFile = None,
    force: Force = False,
) -> None:
    """List the indexed songs that are nearest to one, with their tempo."""
    from rtcue.files.writing import write_text
    from rtcue.similar.index import default_path
    from rtcue.similar.results import FORMATS, SUFFIXES
    from rtcue.similar.search import find

    if as_json and form not in (None, "json"):
        raise RtcueError(f"choose one of --json and --format {form}")
    # Only these are ever overwritten, so that a slip cannot cost a song.
    if out and out.suffix.lower() not in SUFFIXES:
        raise RtcueError(f"{out}: --out must end in {', '.join(SUFFIXES)}")
    chosen = "json" if as_json else form or (SUFFIXES[out.suffix.lower()] if out else "table")
    index = index or default_path()
    found = find(file, index, by, count, model)
    if found.missing:
        print(f"Missing since they were indexed, and left out: {found.missing}.", file=sys.stderr)
    if found.unread:
        advice = "`rtcue similar index` reads them once they are in reach"
        print(f"Not yet read with this model: {found.unread}; {advice}.", file=sys.stderr)
    if out:
        write_text(out, FORMATS[chosen](found), [file, index], force)
    elif chosen == "m3u":
        # A playlist is UTF-8 whatever the console's own encoding is.
        sys.stdout.buffer.write(FORMATS[chosen](found).encode())
    else:
        print(FORMATS[chosen](found), end="")
