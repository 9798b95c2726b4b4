"""The paper's closing hypothesis: choosing cues for each piece, online, beats any fixed set."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from rtcue.core.cues.sets import CUE_SETS
from rtcue.evaluation.folder_map import Done, FolderMap
from rtcue.evaluation.intervals import Interval, mean_interval, paired_interval
from rtcue.files.clips import Clip
from rtcue.studies.gouyon.claims import correlation_text
from rtcue.studies.gouyon.corpus import Corpus
from rtcue.studies.gouyon.cue_study import ACCURACY_COLUMNS
from rtcue.studies.gouyon.instances import TASKS
from rtcue.studies.gouyon.paper import SET_NAMES
from rtcue.studies.gouyon.statistics import ALPHA, rank_correlation
from rtcue.studies.gouyon.tracking_piece import (
    MEASURES,
    MODES,
    TrackedPiece,
    compile_tracker,
    track_piece,
)
from rtcue.studies.report import Claim, as_text

_EVERY_CUE = SET_NAMES.index("FS17")
# With fewer pieces, a bootstrap interval is far too narrow to judge by.
_FEWEST_PIECES = 10


class TrackingStudy:
    """Arrays of scores are (piece, feature set)."""

    def __init__(self, corpus: Corpus, done: Done[Clip, TrackedPiece]) -> None:
        self.corpus, self.results, self.skipped = corpus, done.results, done.skipped
        scores = np.stack([piece.scores for piece in done.values], axis=2)
        self.f, self.cmlt = (dict(zip(MODES, by_mode, strict=True)) for by_mode in scores)
        accuracy = np.stack([piece.accuracy for piece in done.values], axis=1)
        self.accuracy = dict(zip(TASKS, accuracy, strict=True))

    @cached_property
    def intervals(self) -> dict[str, list[Interval]]:
        """For each mode, the F of each set."""
        return {mode: list(map(mean_interval, f.T)) for mode, f in self.f.items()}

    @cached_property
    def gains(self) -> dict[str, list[Interval]]:
        """For selection and for the oracle, what it adds to the F of each set."""
        off = self.f["off"].T
        return {mode: list(map(paired_interval, self.f[mode].T, off)) for mode in MODES[1:]}

    def mean_accuracy(self, task: str) -> np.ndarray:
        """Each set's mean accuracy, over the pieces that have one."""
        return np.ma.masked_invalid(self.accuracy[task]).mean(axis=0).filled(np.nan)

    def prediction(self, task: str) -> dict[str, tuple[float, float]]:
        """The rank correlation, and its p, of accuracy with F when selection is off."""
        f = self.f["off"]
        return {
            "sets": rank_correlation(self.mean_accuracy(task), f.mean(axis=0)),
            "pieces": rank_correlation(self.accuracy[task].mean(axis=1), f.mean(axis=1)),
        }

    @cached_property
    def claims(self) -> list[Claim]:
        off, on, oracle = (self.f[mode] for mode in MODES)
        best = int(np.argmax(off.mean(axis=0)))
        against_best = f"minus the best fixed set, {SET_NAMES[best]}"
        return [
            self._gain(
                "Choosing among all cues online beats any fixed set.",
                f"FS17 with selection {against_best}",
                on[:, _EVERY_CUE] - off[:, best],
            ),
            self._gain(
                "Choosing among all cues with the true beats known beats any fixed set.",
                f"FS17 with the oracle {against_best}",
                oracle[:, _EVERY_CUE] - off[:, best],
            ),
            self._gain(
                "Choosing online within a set helps, on average.",
                "selection on minus off, over the sets of more than one cue",
                (on - off)[:, [len(CUE_SETS[name]) > 1 for name in SET_NAMES]].mean(axis=1),
            ),
            *self._predicts("paper", "the paper's method"),
            *self._predicts("fair", "the fair method"),
        ]

    def _gain(self, text: str, what: str, gains: np.ndarray) -> Claim:
        gain = mean_interval(gains)
        held = gain.low > 0 if len(gains) >= _FEWEST_PIECES else None
        return Claim(text, held, f"F of {what}: {as_text(gain, 3)}.")

    def _predicts(self, task: str, method: str) -> Iterator[Claim]:
        for unit, (rho, p) in self.prediction(task).items():
            testable = np.isfinite(p) and len(self.results) >= _FEWEST_PIECES
            yield Claim(
                f"{unit.capitalize()} that classify better by {method} also track better.",
                rho > 0 and p < ALPHA if testable else None,
                f"Rank correlation across {unit}: {correlation_text(rho, p)}.",
            )

    def write_tables(self) -> None:
        scores = [f"{measure}_{mode}" for measure in MEASURES for mode in MODES]
        gains = [f"gain_{mode}{part}" for mode in self.gains for part in ("", "_low", "_high")]
        header = ["feature_set", *scores, *gains, *ACCURACY_COLUMNS]
        self.corpus.write_csv("tracking.csv", header, self._set_rows())
        header = ["piece", "category", "feature_set", *scores, *ACCURACY_COLUMNS]
        self.corpus.write_csv("tracking_pieces.csv", header, self._piece_rows())

    def _set_rows(self) -> Iterator[Sequence[object]]:
        scores = np.mean([*self.f.values(), *self.cmlt.values()], axis=1).T
        gains = np.hstack(list(self.gains.values()))
        accuracy = np.transpose(list(map(self.mean_accuracy, TASKS)))
        for name, row in zip(SET_NAMES, np.hstack([scores, gains, accuracy]), strict=True):
            yield [name, *row]

    def _piece_rows(self) -> Iterator[Sequence[object]]:
        for clip, piece in self.results:
            rows = np.vstack([*piece.scores, piece.accuracy]).T
            for name, row in zip(SET_NAMES, rows, strict=True):
                yield [clip.name, clip.category, name, *row]


def study_tracking(corpus: Corpus, folder_map: FolderMap) -> TrackingStudy:
    return TrackingStudy(corpus, corpus.run(folder_map, track_piece, "Tracking", compile_tracker))
