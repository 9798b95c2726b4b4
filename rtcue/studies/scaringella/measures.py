"""How well a similarity finds songs of the query's own label (sections 3.1 and 3.2)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

RANKS = (1, 2, 3)
FOLDS = 10
_QUERIES_AT_ONCE = 256

Similarity = Callable[[slice], np.ndarray]
"""Gives the similarity of some songs to all songs, where higher is nearer."""


class Scores(NamedTuple):
    """In percent, for each song as the query. NaN where no candidate shares a label with it."""

    precision: np.ndarray
    """(song, rank)"""
    accuracy: np.ndarray
    """Whether each song's nearest neighbour in the other folds shares a label with it."""


@dataclass(frozen=True)
class Collection:
    """A song's candidates are those of other performers. Any shared label makes a hit."""

    has_label: np.ndarray
    """(song, label)"""
    performers: np.ndarray
    seed: int

    @cached_property
    def folds(self) -> np.ndarray:
        """Stratified folds: each label's songs are spread evenly over them, at random."""
        chance = np.random.default_rng(self.seed).random(len(self.has_label))
        return np.argsort(np.lexsort([chance, self.has_label.argmax(axis=1)])) % FOLDS

    def _parts(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Some queries, their candidates, and the hits among those."""
        labels = self.has_label.astype(np.float32)
        for start in range(0, len(labels), _QUERIES_AT_ONCE):
            rows = slice(start, start + _QUERIES_AT_ONCE)
            candidates = self.performers[rows, None] != self.performers
            yield rows, candidates, candidates & (labels[rows] @ labels.T > 0)

    @cached_property
    def chance(self) -> np.ndarray:
        """The precision that a random order gives each query."""
        parts = [
            (hits.sum(axis=1), candidates.sum(axis=1)) for _, candidates, hits in self._parts()
        ]
        hits, candidates = np.hstack(parts)
        return np.where(hits > 0, 100 * hits / np.maximum(candidates, 1), np.nan)

    def score(self, similarity: Similarity) -> Scores:
        precision, accuracy = [], []
        for rows, candidates, hits in self._parts():
            nearness = np.where(candidates, similarity(rows), -np.inf)
            order = np.argsort(-nearness, axis=1, kind="stable")
            found, offered = (
                np.stack([np.take_along_axis(a, order[:, :n], 1).sum(1) for n in RANKS], axis=1)
                for a in (hits, candidates)
            )
            precision.append(100 * found / np.maximum(offered, 1))
            trained = self.folds[rows, None] != self.folds
            best = np.where(trained, nearness, -np.inf).argmax(axis=1, keepdims=True)
            accuracy.append(100.0 * np.take_along_axis(hits & trained, best, 1)[:, 0])
        scores = Scores(np.vstack(precision), np.hstack(accuracy))
        for values in scores:
            values[np.isnan(self.chance)] = np.nan
        return scores
