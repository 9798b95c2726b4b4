"""`rtcue study cues`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli.options import Annotations, Jobs, Scheduler
from rtcue.text import printable

EXAMPLE = """
rtcue study cues music/ --out study/
rtcue study cues --out study/
"""

DEFAULT_OUT = Path("rtcue-study")

Folder = Annotated[
    Path | None,
    typer.Argument(
        metavar="[FOLDER]",
        help="Annotated music, with a subfolder for each category. Without it, synthesised music.",
    ),
]
Out = Annotated[
    Path,
    typer.Option("--out", metavar="DIR", help="For the results, and a cache to resume from."),
]
Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="Of every random choice.")]
Pieces = Annotated[
    int, typer.Option("--pieces", min=0, metavar="N", help="Use N pieces at random; 0 for all.")
]


def command(
    folder: Folder = None,
    out: Out = DEFAULT_OUT,
    annotations: Annotations = None,
    seed: Seed = 0,
    pieces: Pieces = 0,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
) -> None:
    """Find which cues tell beats from non-beats.

    Repeats the experiment of Gouyon et al. (2006) with the live engine's cues, adds controls, and
    writes DIR/report.html, DIR/feature_sets.csv and further tables.

    The exit status is the number of bad or unannotated files, up to 100.
    """
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.studies.gouyon.corpus import open_corpus
    from rtcue.studies.gouyon.cue_report import summary, write_report
    from rtcue.studies.gouyon.cue_study import study_cues
    from rtcue.studies.gouyon.piece import faulty

    corpus = open_corpus(folder, out, annotations, seed, pieces)
    study = study_cues(corpus, FolderMap(jobs, scheduler))
    study.write_tables()
    page = write_report(study)
    print(*map(printable, [*summary(study), f"Report: {page}"]), sep="\n")
    raise typer.Exit(exit_status(faulty(study.skipped)))
