"""`rtcue similar index`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli.options import Jobs, Scheduler
from rtcue.cli.similar_options import IndexFile, ModelFile

EXAMPLE = """
rtcue similar index music/
rtcue similar index music/ --index crate.index
"""


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Music, at any depth.")],
    index: IndexFile = None,
    model: ModelFile = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Start afresh, with --model or else the shipped one.")
    ] = False,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
) -> None:
    """Add a folder to the index, or bring it up to date.

    Only new and changed files are read. An interrupted run leaves the index as it was, and the
    next run takes up its work.

    The exit status is the number of silent, very short or unreadable files, up to 100.
    """
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.similar.index import default_path
    from rtcue.similar.update import update_index

    file = index or default_path()
    done = update_index(file, folder, model, rebuild, FolderMap(jobs, scheduler))
    print(
        f"Read {done.read}, unchanged {done.unchanged}, removed {done.removed}, "
        f"skipped {len(done.skipped)}. Entries in {file}: {done.total}."
    )
    raise typer.Exit(exit_status(done.skipped))
