"""The paper's tests: a two-way ANOVA, and Bonferroni-adjusted t-tests on its error term."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rtcue.studies.gouyon.paper import SET_NAMES

ALPHA = 0.05


class Effect(NamedTuple):
    """A row of the ANOVA. F and p are NaN where there is too little data."""

    degrees: int
    mean_square: float
    f: float
    p: float


class Contrast(NamedTuple):
    """How two sets or two categories differ. Both p values are Bonferroni-adjusted."""

    first: str
    second: str
    difference: float
    t: float
    p: float
    p_by_piece: float
    """With the piece as the unit: a paired test for sets, Welch's for categories."""


def _ratio(above: float, below: float) -> float:
    return float(above / below) if below > 0 else np.nan


def _p_value(test: Any, *samples: np.ndarray, **options: bool) -> float:
    """NaN, without a warning, for samples that are too small or do not vary."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return float(test(*samples, **options).pvalue)


def rank_correlation(first: ArrayLike, second: ArrayLike) -> tuple[float, float]:
    """Spearman's rho and its p, over the pairs that are known; NaN if there is no ranking."""
    pairs = np.array([first, second], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.shape[1] < 3 or not np.ptp(pairs, axis=1).all():
        return np.nan, np.nan
    result = stats.spearmanr(*pairs)
    return float(result.statistic), float(result.pvalue)


class Analysis:
    """The accuracies of one task. Pieces too short for it are left out."""

    def __init__(self, by_set: np.ndarray, by_cue: np.ndarray, categories: Sequence[str]) -> None:
        known = ~np.isnan(by_set[:, 0])
        self.by_set, self.by_cue = by_set[known], by_cue[known]
        self.pieces = int(known.sum())
        of_piece = np.array(categories)[known]
        self.members = {str(name): of_piece == name for name in np.unique(of_piece)}
        """Which pieces each category holds."""
        self.set_means = self._mean(self.by_set)
        self.cue_means = self._mean(self.by_cue)
        self.effects, self.error = self._anova()

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return values.mean(axis=0) if self.pieces else np.full(values.shape[1], np.nan)

    def _anova(self) -> tuple[dict[str, Effect], Effect]:
        """Every piece has every set, so the factors are orthogonal even if categories differ."""
        cells = np.zeros_like(self.by_set)
        for members in self.members.values():
            cells[members] = self.by_set[members].mean(axis=0)
        grand, categories = self.set_means.mean(), cells.mean(axis=1, keepdims=True)
        set_degrees, category_degrees = len(SET_NAMES) - 1, max(len(self.members) - 1, 0)
        error_degrees = len(SET_NAMES) * (self.pieces - len(self.members))
        error = _ratio(np.sum((self.by_set - cells) ** 2), error_degrees)

        def effect(deviations: np.ndarray, degrees: int) -> Effect:
            mean_square = _ratio(np.sum(np.broadcast_to(deviations, cells.shape) ** 2), degrees)
            f = _ratio(mean_square, error)
            return Effect(degrees, mean_square, f, float(stats.f.sf(f, degrees, error_degrees)))

        interaction = cells - categories - self.set_means + grand
        effects = {
            "feature set": effect(self.set_means - grand, set_degrees),
            "category": effect(categories - grand, category_degrees),
            "interaction": effect(interaction, set_degrees * category_degrees),
        }
        return effects, Effect(error_degrees, error, np.nan, np.nan)

    def compare(self, first: str, second: str) -> Contrast:
        """Compare two feature sets."""
        ours, theirs = (self.by_set[:, SET_NAMES.index(name)] for name in (first, second))
        by_piece = _p_value(stats.ttest_rel, ours, theirs)
        return self._contrast(first, second, ours, theirs, by_piece, len(SET_NAMES))

    def compare_categories(self, first: str, second: str) -> Contrast:
        ours, theirs = (self.by_set[self.members[name]] for name in (first, second))
        by_piece = _p_value(
            stats.ttest_ind, ours.mean(axis=1), theirs.mean(axis=1), equal_var=False
        )
        return self._contrast(first, second, ours, theirs, by_piece, len(self.members))

    def contrasts(self) -> Iterator[tuple[str, Contrast]]:
        """Every pair of sets and every pair of categories, each with the name of its factor."""
        for pair in combinations(SET_NAMES, 2):
            yield "feature set", self.compare(*pair)
        for pair in combinations(self.members, 2):
            yield "category", self.compare_categories(*pair)

    def _contrast(
        self,
        first: str,
        second: str,
        ours: np.ndarray,
        theirs: np.ndarray,
        by_piece: float,
        levels: int,
    ) -> Contrast:
        if not self.pieces:
            return Contrast(first, second, np.nan, np.nan, np.nan, np.nan)
        difference = float(ours.mean() - theirs.mean())
        t = _ratio(difference, np.sqrt(self.error.mean_square * (1 / ours.size + 1 / theirs.size)))
        p = 2 * stats.t.sf(abs(t), self.error.degrees)
        adjusted = np.minimum(comb(levels, 2) * np.array([p, by_piece]), 1)
        return Contrast(first, second, difference, t, *adjusted.tolist())
