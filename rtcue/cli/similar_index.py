"""`rtcue similar index`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli.options import Jobs, Scheduler
from rtcue.cli.similar_options import IndexFile, ModelFile
from rtcue.errors import RtcueError
from rtcue.text import printable

EXAMPLE = """
rtcue similar index music/
rtcue similar index music/ --index crate.index
"""


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FOLDER]", help="Music, at any depth. Without it, every remembered folder."
        ),
    ] = None,
    index: IndexFile = None,
    model: ModelFile = None,
    rebuild: Annotated[
        bool,
        typer.Option(
            "--rebuild", help="Read every folder again, with --model or else the shipped model."
        ),
    ] = False,
    forget: Annotated[
        bool, typer.Option("--forget", help="Only drop FOLDER's entries from the index.")
    ] = False,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
) -> None:
    """Add a folder to the index, or bring it up to date.

    Only new and changed files are read, and those that an older rtcue indexed. An interrupted run
    leaves the index as it was, and the next run takes up its work.

    The exit status is the number of silent, very short or unreadable files, up to 100.
    """
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.similar.index import default_path
    from rtcue.similar.update import forget_folder, update_index

    file = index or default_path()
    if not forget:
        done = update_index(file, folder, model, rebuild, FolderMap(jobs, scheduler))
    elif folder and not rebuild and not model:
        done = forget_folder(file, folder)
    else:
        raise RtcueError("--forget needs a FOLDER, and takes neither --rebuild nor --model")
    print(
        f"Read {done.read}, unchanged {done.unchanged}, removed {done.removed}, "
        f"skipped {len(done.skipped)}. Entries in {printable(file)}: {done.total}."
    )
    raise typer.Exit(exit_status(done.skipped))
