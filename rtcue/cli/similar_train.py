"""`rtcue similar train`."""

from pathlib import Path
from typing import Annotated

import typer

from rtcue.cli.options import Force, Jobs, Scheduler
from rtcue.cli.similar_options import Exclude, LabelledFolder
from rtcue.cli.study_cues import Seed
from rtcue.text import printable

EXAMPLE = """
rtcue similar train music/ --out mine.npz
rtcue similar index music/ --model mine.npz --rebuild
"""

DEFAULT_OUT = Path("similar-model.npz")


def command(
    folder: LabelledFolder,
    out: Annotated[
        Path, typer.Option("--out", metavar="FILE", help="The model to write.")
    ] = DEFAULT_OUT,
    exclude: Exclude = None,
    seed: Seed = 0,
    jobs: Jobs = 0,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Fit a model to your own labels.

    A song that is copied or linked into several subfolders has all of their labels.

    The exit status is the number of files that were left out, up to 100.
    """
    from rtcue.evaluation.folder_map import FolderMap, exit_status
    from rtcue.similar.labels import find_labelled, label_matrix
    from rtcue.similar.model import check_model_output
    from rtcue.similar.train import train

    check_model_output(out, force)
    songs, unlabelled = find_labelled(folder, exclude or ())
    folder_map = FolderMap(jobs, scheduler)
    model = train(songs, folder_map, seed)
    model.save(out)
    labels, _ = label_matrix([song for song in songs if song.key in model.trained_on])
    songs_text = f"{len(model.trained_on)} songs, labelled {', '.join(labels)}"
    print(printable(f"Trained on {songs_text}. Model: {out}"))
    raise typer.Exit(exit_status([*unlabelled, *folder_map.skipped]))
