"""`rtcue study retrieval`."""

from typing import Annotated

import typer

from rtcue.cli.options import Jobs, Scheduler
from rtcue.cli.similar_options import Exclude, LabelledFolder, ModelFile
from rtcue.cli.study_cues import DEFAULT_OUT, Out, Seed
from rtcue.text import printable

EXAMPLE = """
rtcue study retrieval music/ --out study/
"""


def command(
    folder: LabelledFolder,
    out: Out = DEFAULT_OUT,
    model: ModelFile = None,
    exclude: Exclude = None,
    performer: Annotated[
        str,
        typer.Option(
            "--performer",
            metavar="REGEX",
            help="Finds the performer in a path within FOLDER. A query does not meet its own.",
        ),
    ] = r"drummer\d+",
    seed: Seed = 0,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
) -> None:
    """Score how well timbre and rhythm find songs of the same label.

    Repeats the experiments of Scaringella (2008), and writes DIR/report.html, DIR/precision.csv
    and further tables.

    The exit status is the number of files that were left out, up to 100.
    """
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.similar.model import load_model
    from rtcue.studies.scaringella.report import summary, write_report
    from rtcue.studies.scaringella.study import study_retrieval

    study = study_retrieval(
        folder, out, load_model(model), exclude or (), performer, seed, FolderMap(jobs, scheduler)
    )
    page = write_report(study, out)
    print(*map(printable, [*summary(study), f"Report: {page}"]), sep="\n")
    raise typer.Exit(exit_status(study.skipped))
