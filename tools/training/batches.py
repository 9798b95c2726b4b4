"""Batches: the network's features of some passages, and the targets for its outputs."""

from typing import NamedTuple

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.features import (
    FEATURE_COUNT,
    FEATURES,
    extract_band_features,
    extract_pitch_features,
)
from rtcue.core.model.filter import PHASES, TEMPI, TEMPI_BPM, tempo_row
from rtcue.core.vector import copy
from tools.training.passages import Passage, Truth, at_level, join, silence

WIDE_RANGE_BPM = (50.0, 230.0)
_PHASE_SPREAD_S = 0.025
_TEMPO_SPREAD_ROWS = 2.0


class Batch(NamedTuple):
    """Arrays by (passage, step, ...)."""

    features: np.ndarray
    truth: Truth
    tempo_target: np.ndarray
    phase_target: np.ndarray
    ranges_bpm: list[tuple[float, float]]


def _fit_range(truth: Truth, rng: np.random.Generator) -> tuple[Truth, tuple[float, float]]:
    """A user's tempo range, and the truth at the level of the beat that lies inside it."""
    tempi_bpm = truth.bpm[truth.bpm > 0]
    if not len(tempi_bpm) or rng.random() > 0.12:
        return truth, WIDE_RANGE_BPM
    low_bpm, high_bpm = np.percentile(tempi_bpm, [2, 98])
    can_halve = low_bpm > 90 and np.all(truth.beats_per_bar[truth.bpm > 0] == 4)
    level = rng.choice([1] + [0.5] * int(can_halve) + [2] * int(high_bpm < 130))
    if high_bpm > 1.4 * low_bpm or low_bpm < TEMPI_BPM[0] or high_bpm > TEMPI_BPM[-1]:
        return truth, WIDE_RANGE_BPM
    range_bpm = level * low_bpm * rng.uniform(0.7, 0.95), level * high_bpm * rng.uniform(1.05, 1.4)
    return truth if level == 1 else at_level(truth, level), range_bpm


@kernel
def _extract_features(features: Record, bands: Floats, notes: Floats, out: Floats) -> None:
    for step in range(len(out)):
        extract_band_features(features, bands[2 * step], bands[2 * step + 1])
        extract_pitch_features(features, notes[step])
        copy(features.values, out[step], FEATURE_COUNT)


def passage_features(passage: Passage) -> np.ndarray:
    """The network's input at each step."""
    features = np.empty((len(passage.notes), FEATURE_COUNT), f32)
    _extract_features(new_record(FEATURES), passage.bands, passage.notes, features)
    return features


def _bell(distance: np.ndarray) -> np.ndarray:
    return np.exp(f32(-0.5) * np.minimum(np.square(distance), f32(60)))


def assemble(passages: list[Passage], rng: np.random.Generator | None = None) -> Batch:
    """Passages, padded to one length. With a generator, some get a narrow tempo range."""
    steps = max(len(passage.notes) for passage in passages)
    features = np.empty((len(passages), steps, FEATURE_COUNT), f32)
    truths, ranges_bpm = [], []
    for passage, out in zip(passages, features, strict=True):
        if missing := steps - len(passage.notes):
            passage = join([passage, silence(missing)])
        out[:] = passage_features(passage)
        truth, range_bpm = (
            _fit_range(passage.truth, rng) if rng else (passage.truth, WIDE_RANGE_BPM)
        )
        truths.append(truth)
        ranges_bpm.append(range_bpm)
    truth = Truth(*(np.array(field, f32) for field in zip(*truths, strict=True)))
    bpm = np.maximum(truth.bpm, 40)[..., None]
    rows_off = np.arange(TEMPI, dtype=f32) - tempo_row(bpm).astype(f32)
    beats_off = np.arange(PHASES, dtype=f32) / PHASES - truth.beats[..., None]
    beats_off -= np.rint(beats_off)
    targets = _bell(rows_off / _TEMPO_SPREAD_ROWS), _bell(beats_off * (60 / _PHASE_SPREAD_S / bpm))
    return Batch(features, truth, *targets, ranges_bpm)
