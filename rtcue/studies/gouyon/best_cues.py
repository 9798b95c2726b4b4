"""The best single cue: overall, in each category and for each piece."""

from typing import NamedTuple

import numpy as np

from rtcue.core.cues import CUE_NAMES
from rtcue.studies.gouyon.statistics import Analysis


class Best(NamedTuple):
    cue: str
    accuracy: float
    tied: int
    """How many cues reach that accuracy, this one included."""


def best_of(accuracies: np.ndarray, overall: np.ndarray) -> Best:
    """A tie goes to the cue that is better overall, so ties do not inflate the count of winners."""
    tied = np.flatnonzero(accuracies == accuracies.max())
    winner = tied[np.argmax(overall[tied])]
    return Best(CUE_NAMES[winner], float(accuracies[winner]), len(tied))


class BestCues:
    """The best cues of an analysis, which must have at least one piece."""

    def __init__(self, analysis: Analysis) -> None:
        means, by_cue = analysis.cue_means, analysis.by_cue
        self.overall = best_of(means, means)
        self.by_category = {
            name: best_of(by_cue[members].mean(axis=0), means)
            for name, members in analysis.members.items()
        }
        self.by_piece = [best_of(row, means) for row in by_cue]
        self.winners = len({best.cue for best in self.by_piece})
        """How many cues are the best for some piece."""
        self.pieces_won = np.sum(by_cue == by_cue.max(axis=1, keepdims=True), axis=0)
        """How many pieces each cue wins, with every tie counted as a win."""
