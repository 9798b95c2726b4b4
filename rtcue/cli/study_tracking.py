"""`rtcue study tracking`."""

import typer

from rtcue.cli.options import Annotations, Jobs, Scheduler
from rtcue.cli.study_cues import DEFAULT_OUT, Folder, Out, Pieces, Seed
from rtcue.text import printable

EXAMPLE = """
rtcue study tracking music/ --out study/
rtcue study tracking music/ --out study/ --pieces 100
"""


def command(
    folder: Folder = None,
    out: Out = DEFAULT_OUT,
    annotations: Annotations = None,
    seed: Seed = 0,
    pieces: Pieces = 0,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
) -> None:
    """Test whether choosing cues online beats any fixed set.

    Runs the live tracker on each feature set of Gouyon et al. (2006), with selection off, on, and
    by an oracle. Writes DIR/tracking.html, DIR/tracking.csv and DIR/tracking_pieces.csv.

    The exit status is the number of bad or unannotated files, up to 100.
    """
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.evaluation.progress import say_if_compiling
    from rtcue.studies.gouyon.corpus import open_corpus
    from rtcue.studies.gouyon.piece import faulty
    from rtcue.studies.gouyon.tracking_report import summary, write_report
    from rtcue.studies.gouyon.tracking_study import study_tracking

    corpus = open_corpus(folder, out, annotations, seed, pieces)
    say_if_compiling()
    study = study_tracking(corpus, FolderMap(jobs, scheduler))
    study.write_tables()
    page = write_report(study)
    print(*map(printable, [*summary(study), f"Report: {page}"]), sep="\n")
    raise typer.Exit(exit_status(faulty(study.skipped)))
