"""A song as the mean of its features (section 3.1), with its tempo."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.similar.model import EMBEDDINGS, SEARCHED, Model
from rtcue.similar.passages import Passage, passages
from rtcue.similar.patterns import PATTERNS


class Song(NamedTuple):
    vectors: dict[str, np.ndarray]
    """Each has length 1, so that a dot product is a cosine."""
    bpm: float
    """The median over its beats; 0 if none was found."""


def summarise(parts: Iterable[Passage], model: Model, embeddings: Collection[str]) -> Song:
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    tempi_bpm: list[float] = []
    for passage in parts:
        patterns = {
            kind: PATTERNS[kind](passage) for kind in {EMBEDDINGS[e].pattern for e in embeddings}
        }
        for name in embeddings:
            kind, hidden = EMBEDDINGS[name]
            sums[name] = sums[name] + model.networks[kind].features(patterns[kind], hidden).sum(0)
        tempi_bpm += passage.beat_bpm.tolist()
    vectors = {
        name: (total / (np.linalg.norm(total) or 1)).astype(np.float32)
        for name, total in sums.items()
    }
    return Song(vectors, float(np.median(tempi_bpm or [0])))


def describe(path: Path, model: Model) -> Song:
    """A file's vector for each aspect that an index is searched by."""
    vectors, bpm = summarise(passages(path), model, SEARCHED.values())
    return Song({aspect: vectors[embedding] for aspect, embedding in SEARCHED.items()}, bpm)
