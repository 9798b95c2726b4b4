"""Every model's retrieval scores on a labelled folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap, Skipped
from rtcue.evaluation.intervals import Interval, mean_interval, paired_interval
from rtcue.files.writing import check_output
from rtcue.similar.analysis import current_analysis
from rtcue.similar.labels import Labelled, find_labelled, label_matrix
from rtcue.similar.model import EMBEDDINGS, SEARCHED, Model
from rtcue.similar.passages import Passage, load_tracker, passages
from rtcue.similar.song import summarise
from rtcue.studies.cache import Arrays, cached
from rtcue.studies.scaringella.baseline import mfcc_moments, symmetric_kl
from rtcue.studies.scaringella.measures import Collection, Scores, Similarity


@dataclass(frozen=True)
class RetrievalStudy:
    folder: Path
    songs: list[Labelled]
    labels: list[str]
    collection: Collection
    scores: dict[str, Scores]
    seen: int
    """How many of the songs the model was trained on."""
    skipped: list[Skipped]

    @property
    def queries(self) -> np.ndarray:
        return ~np.isnan(self.collection.chance)

    @property
    def query_counts(self) -> list[int]:
        """For each label."""
        return self.collection.has_label[self.queries].sum(axis=0).tolist()

    def intervals(self, model: str) -> list[Interval]:
        """Precision at each rank, then accuracy."""
        precision, accuracy = self.scores[model]
        return [mean_interval(values) for values in (*precision.T, accuracy)]

    def gain(self, model: str, over: str) -> Interval:
        """The paired difference in precision at 1."""
        return paired_interval(*(self.scores[name].precision[:, 0] for name in (model, over)))

    def by_label(self, values: np.ndarray) -> list[Interval]:
        return [mean_interval(values[members]) for members in self.collection.has_label.T]


def _analyse(path: Path, model: Model) -> Arrays:
    moments = []

    def heard() -> Iterator[Passage]:
        for passage in passages(path):
            moments.append(mfcc_moments(passage))
            yield passage

    return summarise(heard(), model, EMBEDDINGS).vectors | {"moments": np.sum(moments, axis=0)}


def _measure(song: Labelled, model: Model, cache: Path) -> Arrays:
    inputs = [model.digest, current_analysis()]
    return cached(cache, f"retrieval {song.key}", inputs, lambda: _analyse(song.path, model))


def _similarities(songs: Sequence[Arrays]) -> dict[str, Similarity]:
    def cosine(*embeddings: str) -> Similarity:
        vectors = np.array([np.hstack([song[name] for name in embeddings]) for song in songs])
        return lambda rows: vectors[rows] @ vectors.T

    divergence = symmetric_kl(np.array([song["moments"] for song in songs]))
    return {name: cosine(name) for name in EMBEDDINGS} | {
        "both": cosine(*SEARCHED.values()),
        "mfcc_gaussian": lambda rows: -divergence(rows),
    }


def _performers(songs: Sequence[Labelled], pattern: re.Pattern[str]) -> np.ndarray:
    """A number for each song's performer. A song whose name shows none gets a number of its own."""
    numbers: dict[object, int] = {}
    found = (pattern.search(song.name) for song in songs)
    names = [((m and m[min(pattern.groups, 1)]) or "").casefold() or n for n, m in enumerate(found)]
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])


def study_retrieval(
    folder: Path,
    out: Path,
    model: Model,
    exclude: Sequence[str],
    performer: str,
    seed: int,
    folder_map: FolderMap,
) -> RetrievalStudy:
    try:
        pattern = re.compile(performer, re.IGNORECASE)
    except re.error as error:
        raise RtcueError(f"--performer: not a regular expression ({error})") from None
    check_output(out / "precision.csv")
    found, unlabelled = find_labelled(folder, exclude)
    job = partial(_measure, model=model, cache=out.absolute() / "cache")
    done = folder_map.run(job, found, "Listening", load_tracker)
    songs = [song for song, _ in done.results]
    labels, has_label = label_matrix(songs)
    collection = Collection(has_label, _performers(songs, pattern), seed)
    if np.isnan(collection.chance).all():
        raise RtcueError(f"{folder}: no label has songs of two performers, so nothing can be found")
    scores = {name: collection.score(near) for name, near in _similarities(done.values).items()}
    seen = sum(song.key in model.trained_on for song in songs)
    return RetrievalStudy(
        folder, songs, labels, collection, scores, seen, unlabelled + done.skipped
    )
