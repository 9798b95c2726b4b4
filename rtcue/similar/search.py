"""The entries of an index that are nearest to a song, by cosine."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.errors import RtcueError
from rtcue.similar.analysis import UNREAD
from rtcue.similar.index import DamagedIndex, Index, open_index, same_file, stamp
from rtcue.similar.model import SEARCHED


class Match(NamedTuple):
    path: Path
    similarity: float
    cosines: dict[str, float]
    """By each aspect."""
    bpm: float
    """0 if no beat was found."""


class Found(NamedTuple):
    query: Path
    bpm: float
    by: str
    matches: list[Match]
    missing: int
    """How many files would have been matches, but are no longer where they were indexed."""
    unread: int
    """How many entries have no vectors from the index's model yet."""


def _best_first(scores: np.ndarray, count: int) -> Iterator[int]:
    """Every row, by falling score. Most searches end within `count`, so only those are sorted."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    for is_in_part in (scores >= least, scores < least):
        rows = np.flatnonzero(is_in_part)
        yield from rows[np.argsort(-scores[rows], kind="stable")].tolist()


def nearest(
    index: Index, vectors: Mapping[str, np.ndarray], by: str, count: int, apart_from: Path
) -> tuple[list[Match], int]:
    """The matches, best first, and how many missing files were passed over on the way.

    `by` is an aspect, or `both` for the mean of their cosines.
    """
    aspects = list(SEARCHED) if by == "both" else [by]
    with np.errstate(invalid="ignore", over="ignore"):
        scores = np.mean([index.vectors[aspect] @ vectors[aspect] for aspect in aspects], axis=0)
    if not np.all(np.abs(scores) < 1.01):
        raise DamagedIndex(index.file)
    matches: list[Match] = []
    missing = 0
    for row in _best_first(scores, 2 * count):
        if index.analyses[row] == UNREAD:
            continue
        if not stamp(path := index.path(row)):
            missing += 1
        elif not same_file(path, apart_from):
            entry = index.entry(row)
            cosines = {a: float(entry.vectors[a] @ vectors[a]) for a in SEARCHED}
            matches.append(Match(path, float(scores[row]), cosines, entry.bpm))
            if len(matches) == count:
                break
    return matches, missing


def find(query: Path, file: Path, by: str, count: int, model_path: Path | None) -> Found:
    """A query that the index holds is not analysed again, and needs no model."""
    index = open_index(file)
    if not len(index):
        raise RtcueError(f"{file}: is empty; add to it with `rtcue similar index FOLDER`")
    row = index.row_of(query)
    if row is not None and index.analyses[row] != UNREAD:
        if model_path:
            index.model(model_path)
        _, bpm, vectors, _ = index.entry(row)
    else:
        model, _ = index.model(model_path)
        from rtcue.evaluation.progress import say_if_compiling
        from rtcue.similar.song import describe

        say_if_compiling()
        vectors, bpm = describe(query, model)
    matches, missing = nearest(index, vectors, by, count, query)
    return Found(query.resolve(), bpm, by, matches, missing, int(np.sum(index.analyses == UNREAD)))
