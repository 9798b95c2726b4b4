"""The entries of an index that are nearest to a song, by cosine."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.errors import RtcueError
from rtcue.similar.index import REBUILD, Index, open_index, same_file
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


def nearest(
    index: Index, vectors: Mapping[str, np.ndarray], by: str, count: int, apart_from: Path
) -> list[Match]:
    """Best first. `by` is an aspect, or `both` for the mean of their cosines."""
    aspects = list(SEARCHED) if by == "both" else [by]
    with np.errstate(invalid="ignore", over="ignore"):
        scores = np.mean([index.vectors[aspect] @ vectors[aspect] for aspect in aspects], axis=0)
    if not np.all(np.abs(scores) < 1.01):
        raise RtcueError(f"{index.file}: damaged; {REBUILD}")
    # The query may be listed itself, and under several names.
    wanted = min(count + int(np.sum(scores > 0.9999)) + 1, len(scores))
    rows = np.flatnonzero(scores >= np.partition(scores, -wanted)[-wanted])
    matches: list[Match] = []
    for row in rows[np.argsort(-scores[rows], kind="stable")].tolist():
        if len(matches) == count:
            break
        if not same_file(path := index.path(row), apart_from):
            entry = index.entry(row)
            cosines = {a: float(entry.vectors[a] @ vectors[a]) for a in SEARCHED}
            matches.append(Match(path, float(scores[row]), cosines, entry.bpm))
    return matches


def find(query: Path, file: Path, by: str, count: int, model_path: Path | None) -> Found:
    """A query that the index holds is not analysed again."""
    index = open_index(file)
    model, _ = index.model(model_path)
    if (row := index.row_of(query)) is not None:
        _, bpm, vectors = index.entry(row)
    else:
        from rtcue.evaluation.progress import say_if_compiling
        from rtcue.similar.song import describe

        say_if_compiling()
        vectors, bpm = describe(query, model)
    return Found(query.resolve(), bpm, by, nearest(index, vectors, by, count, query))
