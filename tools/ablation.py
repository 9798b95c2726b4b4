"""What each part of the tracker is worth, clean and in a room, as a Markdown table.

Each difference is from the whole tracker, with its paired 95% interval over the clips.
"""

import argparse
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from rtcue.config.preset import load_preset
from rtcue.config.tracker import TrackerSettings
from rtcue.errors import RtcueError
from rtcue.evaluation.evaluate import track_and_score
from rtcue.evaluation.folder_map import FolderMap, exit_status
from rtcue.evaluation.intervals import paired_interval
from rtcue.evaluation.room import in_its_room
from rtcue.evaluation.scores import ClipScore, Verdicts, read_truth
from rtcue.files.audio import read_mono
from rtcue.files.clips import Clip, find_clips
from rtcue.tracker import Tracker

WHOLE = "The whole"
VARIANTS = {
    WHOLE: {},
    "Without selection": {"selection": False},
    "Without k-NN": {"knn": False},
    "Without either": {"selection": False, "knn": False},
    "The network alone": {"cues": (), "selection": False, "knn": False},
    "The paper's cues (FS18) alone": {"cues": ("FS18",), "network": "none"},
}

Scores = dict[tuple[str, bool], ClipScore]
"""By variant, and whether in the room."""


def score_variants(clip: Clip, whole: TrackerSettings) -> Scores:
    clean, rate_hz = read_mono(clip.audio)
    truth = read_truth(clip, len(clean) / rate_hz)
    return {
        (name, room): track_and_score([samples], rate_hz, truth, replace(whole, **changes))
        for room, samples in ((False, clean), (True, in_its_room(clip, clean, rate_hz)))
        for name, changes in VARIANTS.items()
    }


def _cells(clips: list[Scores], name: str, room: bool) -> list[str]:
    scores = [clip[name, room] for clip in clips]
    f, cmlt = ([score.measures[key] for score in scores] for key in ("F", "CMLt"))
    change = paired_interval(f, [clip[WHOLE, room].measures["F"] for clip in clips])
    return [
        f"{np.mean(f):.3f}",
        "" if name == WHOLE else "{:+.3f} ({:+.3f} to {:+.3f})".format(*change),
        f"{np.mean(cmlt):.3f}",
        f"{Verdicts(scores).auc(np.arange(len(scores))):.3f}",
    ]


def table(clips: list[Scores]) -> str:
    headings = ["F", "Change in F", "CMLt", "AUC"]
    rows = [[f"{len(clips)} clips", *headings, *(f"{heading}, room" for heading in headings)]]
    rows.append(["---"] * len(rows[0]))
    rows += [[name, *_cells(clips, name, False), *_cells(clips, name, True)] for name in VARIANTS]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m tools.ablation", description=__doc__, epilog="Example: %(prog)s music"
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", default="default", help="the whole tracker")
    parser.add_argument("--jobs", type=int, default=0, help="cores to use; 0 for all")
    options = parser.parse_args()
    whole = load_preset(options.preset).tracker
    done = FolderMap(options.jobs).run(
        partial(score_variants, whole=whole),
        find_clips(options.folder),
        "Scoring",
        prepare=partial(Tracker, 44100, whole),
        threads=True,
    )
    if done.results:
        print(table(done.values))
    return exit_status(done.skipped)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RtcueError as error:
        sys.exit(str(error))
