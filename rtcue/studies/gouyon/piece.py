"""The experiment on one piece: its instances, and how well each set and cue classifies them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.core.cues import CUE_NAMES
from rtcue.core.cues.sets import CUE_SETS
from rtcue.core.units import RATE_HZ
from rtcue.errors import RtcueError
from rtcue.evaluation.features import frame_features
from rtcue.evaluation.folder_map import Skipped
from rtcue.files.audio import AudioFile
from rtcue.files.clips import Clip
from rtcue.studies.cache import Arrays, cached, file_digest
from rtcue.studies.gouyon.crossval import FOLDS, cross_validate, deal_folds
from rtcue.studies.gouyon.instances import TASKS, Places, beat_frames, place_instances
from rtcue.studies.gouyon.paper import SET_NAMES

# The k-NN's time grows with the square of a piece's beats.
MAX_MINUTES = 20
MAX_BEATS = 4000
_TOO_SHORT = "too short for ten folds"

SET_COLUMNS = {name: [CUE_NAMES.index(cue) for cue in CUE_SETS[name]] for name in SET_NAMES}
_SUBSETS = [*SET_COLUMNS.values(), *([column] for column in range(len(CUE_NAMES)))]


class Piece(NamedTuple):
    """Accuracies are in percent, and NaN for a control that has too few instances."""

    beats: int
    by_set: np.ndarray
    """(task, feature set)."""
    by_cue: np.ndarray
    """(task, cue)."""


def faulty(skipped: Sequence[Skipped]) -> list[Skipped]:
    """The files that were left out for any cause but being too short."""
    return [file for file in skipped if _TOO_SHORT not in file.cause]


def compile_kernels() -> None:
    silence = frame_features(np.zeros(RATE_HZ), RATE_HZ).matrix
    classify(silence, silence, np.random.default_rng(0))


def _rng(seed: int, stage: int, name: str) -> np.random.Generator:
    """Each piece has its own random stream, so other pieces do not change its result."""
    return np.random.default_rng([seed, stage, *os.fsencode(name)])


def fingerprint(clip: Clip, seed: int) -> list[object]:
    """Everything that a piece's results depend on. Raises if the piece is past a limit."""
    beats_s = clip.read_annotation().beats_s
    with AudioFile(clip.audio) as audio:
        if audio.duration_s > 60 * MAX_MINUTES or len(beats_s) > MAX_BEATS:
            raise RtcueError(
                f"{clip}: {audio.duration_s / 60:.0f} minutes and {len(beats_s)} beats; a piece "
                f"may have {MAX_MINUTES} minutes and {MAX_BEATS} beats, so cut it into parts"
            )
    return [file_digest(clip.audio), beats_s.tolist(), seed]


def places_in(clip: Clip, frame_count: int, seed: int) -> dict[str, Places]:
    beats = beat_frames(clip.read_annotation().beats_s, frame_count)
    return place_instances(beats, _rng(seed, 0, clip.name))


def instances_of(clip: Clip, seed: int, cache: Path) -> Arrays:
    """`TASK_beats` and `TASK_non_beats`, each (instance, cue)."""

    def extract() -> Arrays:
        features = frame_features(clip.audio)
        places = places_in(clip, len(features.matrix), seed)
        if (count := len(places["paper"].beats) + len(places["paper"].non_beats)) < FOLDS:
            raise RtcueError(f"{clip}: {_TOO_SHORT}: {count} instances within the audio")
        if not features["energy"].any():
            raise RtcueError(f"{clip}: silent")
        arrays: Arrays = {}
        for task in TASKS:
            beats, non_beats = places[task].values(features.matrix)
            arrays |= {f"{task}_beats": beats, f"{task}_non_beats": non_beats}
        return arrays

    return cached(
        cache, f"features {clip.name}{clip.audio.suffix}", fingerprint(clip, seed), extract
    )


def classify(beats: np.ndarray, non_beats: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The accuracy of each feature set, then of each single cue."""
    # The earlier of equally near neighbours wins, so the order must not favour a class.
    order = rng.permutation(len(beats) + len(non_beats))
    if len(order) < FOLDS:
        return np.full(len(_SUBSETS), np.nan)
    labels = order < len(beats)
    instances = np.vstack([beats, non_beats])[order]
    return cross_validate(instances, labels, deal_folds(labels, rng), _SUBSETS)


def study_piece(clip: Clip, seed: int, cache: Path) -> Piece:
    def score() -> Arrays:
        instances, rng = instances_of(clip, seed, cache), _rng(seed, 1, clip.name)
        rows = [
            classify(instances[f"{task}_beats"], instances[f"{task}_non_beats"], rng)
            for task in TASKS
        ]
        return {"beats": len(instances["paper_beats"]), "accuracy": np.array(rows)}

    stored = cached(
        cache, f"accuracy {clip.name}{clip.audio.suffix}", fingerprint(clip, seed), score
    )
    return Piece(int(stored["beats"]), *np.split(stored["accuracy"], [len(SET_NAMES)], axis=1))
