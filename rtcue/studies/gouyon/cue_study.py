"""The paper's experiment on a corpus, and its results as CSV files."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rtcue.core.cues import CUE_NAMES
from rtcue.core.cues.sets import CUE_SETS
from rtcue.evaluation.folder_map import Done, FolderMap
from rtcue.evaluation.intervals import Interval, mean_interval
from rtcue.files.clips import Clip
from rtcue.studies.gouyon.best_cues import BestCues
from rtcue.studies.gouyon.corpus import Corpus
from rtcue.studies.gouyon.instances import TASKS
from rtcue.studies.gouyon.paper import FEATURE_SETS, SET_ACCURACIES, SET_NAMES
from rtcue.studies.gouyon.piece import Piece, compile_kernels, faulty, study_piece
from rtcue.studies.gouyon.statistics import Analysis, Contrast, rank_correlation

ACCURACY_COLUMNS = ("accuracy", *(f"{task}_accuracy" for task in list(TASKS)[1:]))


class CueStudy:
    def __init__(self, corpus: Corpus, done: Done[Clip, Piece]) -> None:
        self.corpus = corpus
        self.clips = [clip for clip, _ in done.results]
        self.pieces, self.skipped = done.values, done.skipped
        categories = [clip.category for clip in self.clips]
        by_set = np.stack([piece.by_set for piece in self.pieces], axis=1)
        by_cue = np.stack([piece.by_cue for piece in self.pieces], axis=1)
        self.analyses = {
            task: Analysis(by_set[row], by_cue[row], categories) for row, task in enumerate(TASKS)
        }
        self.paper = self.analyses["paper"]
        self.best = BestCues(self.paper)
        self.contrasts = list(self.paper.contrasts())

    @cached_property
    def intervals(self) -> dict[str, list[Interval]]:
        """For each task, the accuracy of each set."""
        return {
            task: [mean_interval(column) for column in analysis.by_set.T]
            for task, analysis in self.analyses.items()
        }

    @property
    def too_short(self) -> int:
        return len(self.skipped) - len(faulty(self.skipped))

    def agreement(self, task: str = "paper") -> tuple[float, float]:
        """The rank correlation of the sets with the paper's, and its p."""
        return rank_correlation(self.analyses[task].set_means, SET_ACCURACIES)

    def write_tables(self) -> None:
        write, analyses = self.corpus.write_csv, self.analyses.values()
        header = ["feature_set", "dimensions", "accuracy", "paper_accuracy", *ACCURACY_COLUMNS[1:]]
        write("feature_sets.csv", [*header, "accuracy_low", "accuracy_high"], self._set_rows())
        header = ["piece", "category", "beats", "feature_set", *ACCURACY_COLUMNS]
        write("pieces.csv", header, self._piece_rows())
        columns = [analysis.cue_means for analysis in analyses]
        rows = zip(CUE_NAMES, *columns, self.best.pieces_won, strict=True)
        write("features.csv", ["feature", *ACCURACY_COLUMNS, "pieces_won_or_tied"], rows)
        winners = zip(self.clips, self.best.by_piece, strict=True)
        header = ["piece", "category", "feature", "accuracy", "features_tied"]
        write("best_features.csv", header, ((c.name, c.category, *best) for c, best in winners))
        tests = ((factor, *contrast) for factor, contrast in self.contrasts)
        write("t_tests.csv", ["factor", *Contrast._fields], tests)

    def _set_rows(self) -> Iterator[list[object]]:
        for column, (name, feature_set) in enumerate(FEATURE_SETS.items()):
            ours, *controls = (self.intervals[task][column] for task in TASKS)
            means = [ours.mean, feature_set.accuracy, *(control.mean for control in controls)]
            yield [name, len(CUE_SETS[name]), *means, ours.low, ours.high]

    def _piece_rows(self) -> Iterator[list[object]]:
        for clip, piece in zip(self.clips, self.pieces, strict=True):
            for name, accuracies in zip(SET_NAMES, piece.by_set.T, strict=True):
                yield [clip.name, clip.category, piece.beats, name, *accuracies]


def study_cues(corpus: Corpus, folder_map: FolderMap) -> CueStudy:
    return CueStudy(corpus, corpus.run(folder_map, study_piece, "Classifying", compile_kernels))
