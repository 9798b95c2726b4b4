"""The live tracker on one piece, with each feature set and each way of choosing its cues."""

from functools import cache as remembered
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtcue.config.tracker import TrackerSettings
from rtcue.core.cues import CUE_NAMES
from rtcue.core.units import RATE_HZ
from rtcue.evaluation.evaluate import track_and_score
from rtcue.evaluation.scores import read_truth
from rtcue.files.audio import AudioFile
from rtcue.files.clips import Clip
from rtcue.studies.cache import Arrays, cached
from rtcue.studies.gouyon.piece import (
    SET_COLUMNS,
    compile_kernels,
    fingerprint,
    instances_of,
    study_piece,
)
from rtcue.tracker import Tracker

MODES = ("off", "on", "oracle")
MEASURES = ("F", "CMLt")
_ORACLE_SHARE = 0.5


class TrackedPiece(NamedTuple):
    scores: np.ndarray
    """(measure, mode, feature set)."""
    accuracy: np.ndarray
    """The classifier's accuracy, by (task, feature set)."""


def _settings(columns: list[int], selection: bool) -> TrackerSettings:
    """With no network and no k-NN vote, a score is due to the cues and their weights alone."""
    cues = tuple(CUE_NAMES[column] for column in columns)
    return TrackerSettings(cues, network="none", selection=selection, knn=False)


def compile_tracker() -> None:
    compile_kernels()
    Tracker(RATE_HZ, _settings([0], selection=False))


def true_contrast(instances: Arrays) -> np.ndarray:
    """How far each cue's beats lie above its non-beats, in standard deviations of both together."""
    beats = instances["paper_beats"].astype(float)
    non_beats = np.vstack([instances["fair_non_beats"], instances["half_beat_non_beats"]])
    if not len(non_beats):
        return np.zeros(beats.shape[1])
    spread = np.vstack([beats, non_beats]).std(axis=0)
    gap = beats.mean(axis=0) - non_beats.mean(axis=0, dtype=float)
    return np.divide(gap, spread, out=np.zeros_like(gap), where=spread > 0)


def oracle_choice(columns: list[int], contrast: np.ndarray) -> list[int]:
    """The best of these cues, and those with at least half its contrast."""
    best = contrast[columns].max()
    return [column for column in columns if contrast[column] >= min(best, _ORACLE_SHARE * best)]


def track_piece(clip: Clip, seed: int, cache: Path) -> TrackedPiece:
    def track() -> Arrays:
        contrast = true_contrast(instances_of(clip, seed, cache))
        with AudioFile(clip.audio) as audio:
            truth, blocks = read_truth(clip, audio.duration_s), list(audio.blocks())

        @remembered
        def score(settings: TrackerSettings) -> list[float]:
            measures = track_and_score(blocks, audio.rate_hz, truth, settings).measures
            return [measures[name] for name in MEASURES]

        scores = [
            [
                score(_settings(columns, selection=False)),
                score(_settings(columns, selection=len(columns) > 1)),
                score(_settings(oracle_choice(columns, contrast), selection=False)),
            ]
            for columns in SET_COLUMNS.values()
        ]
        return {"scores": np.transpose(scores)}

    stored = cached(
        cache, f"tracking {clip.name}{clip.audio.suffix}", fingerprint(clip, seed), track
    )
    return TrackedPiece(stored["scores"], study_piece(clip, seed, cache).by_set)
