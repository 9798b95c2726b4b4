"""Sequences of beats for the bar network: passages pooled on their true beats, or on wrong ones."""

from typing import NamedTuple

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.beat_features import (
    BEAT_FEATURES,
    CHROMA_ROWS,
    RHYTHM_FEATURES,
    SUMMARY,
    pool_step,
    summarise_bands,
    summarise_pitch,
)
from rtcue.core.spectrum import SEMITONES
from rtcue.core.units import STEP_S
from rtcue.core.vector import copy
from rtcue.evaluation.scores import WINDOW_S
from tools.training.batches import passage_features
from tools.training.passages import UNKNOWN, Passage, Shelves, Truth, excerpt, with_short_bar

COLUMNS = RHYTHM_FEATURES + 12 * CHROMA_ROWS

_SEQUENCES, _BEATS = 48, 48
_EXCERPT_STEPS = round(40 / STEP_S)
_LEAD_IN_STEPS = round(2 / STEP_S)
_TIMING_SPREAD_S = 0.012
# The mistakes that a tracker makes, as its tempo over the true one and its offset in true beats.
_MISTAKES = (
    *[(2, 0), (1, 1 / 2), (1 / 2, 0), (1 / 2, 1)] * 3,
    *[(2, 0), (1, 1 / 4), (1, 1 / 3), (1, 2 / 3), (1, 3 / 4), (1 / 2, 1 / 2)],
    *[(3 / 2, 0), (2 / 3, 0), (4 / 3, 0), (3 / 4, 0), (0.93, 0), (1.04, 0)],
)
_MISTAKEN_SHARE, _SHORT_BAR_SHARE = 0.15, 0.15


class Beats(NamedTuple):
    """Arrays by beat, or by (beat, sequence) in a batch."""

    features: np.ndarray
    """The rhythm features, then the rows of chroma."""
    places: np.ndarray
    """0 to 3 in a bar of four, 4 to 6 in a bar of three, or UNKNOWN."""
    on_beat: np.ndarray
    """Whether each of the next two beats is a true one, or UNKNOWN."""


@kernel
def _pool(
    b: Record,
    beats: Floats,
    periods_s: Floats,
    features: Floats,
    notes: Floats,
    summary: Floats,
    out: Floats,
) -> None:
    """Write the row of each beat that was completed, by its index. `notes` may be empty."""
    for step in range(len(beats)):
        summarise_bands(features[step], summary)
        if len(notes):
            summarise_pitch(features[step], notes[step], notes[step, SEMITONES:], summary)
        if pool_step(b, beats[step], periods_s[step], summary):
            copy(b.rhythm, out[b.index], RHYTHM_FEATURES)
            for row in range(CHROMA_ROWS):
                copy(b.chroma[row], out[b.index, RHYTHM_FEATURES + 12 * row :], 12)


def _with_lead_in(truth: Truth) -> Truth:
    """Carry the count back through the quiet before a song, as the engine does when it starts."""
    first = int(np.argmax(truth.bpm > 0))
    before = np.arange(max(first - _LEAD_IN_STEPS, 0), first)
    beats, bpm = truth.beats.copy(), truth.bpm.copy()
    bpm[before] = bpm[first]
    beats[before] = beats[first] + (before - first) * STEP_S * bpm[first] / 60
    return truth._replace(beats=beats, bpm=bpm)


def pool_beats(
    passage: Passage, uses_pitch: bool, level: float = 1, offset: float = 0, late_s: float = 0
) -> Beats:
    """Pool on a count at `level` times the tempo, which is ahead by `offset` of a true beat."""
    truth = _with_lead_in(passage.truth)
    known = truth.bpm > 0
    in_bar, bpm, beats_per_bar, _ = (field[known] for field in truth)
    true_beats = np.unwrap(in_bar % 1, period=1)
    beats = 1 + level * (true_beats + offset - late_s * bpm / 60)
    rows = np.zeros((int(beats.max(initial=0)) + 2, COLUMNS), f32)
    inputs = passage_features(passage)[known], passage.notes[known & uses_pitch]
    _pool(new_record(BEAT_FEATURES), beats, 60 / bpm / level, *inputs, np.zeros(SUMMARY, f32), rows)
    indices = np.flatnonzero(rows.any(axis=1))
    middles = np.minimum(np.searchsorted(beats, indices + 0.5), len(beats) - 1)
    lengths = beats_per_bar[middles] * (level == 1 and offset == 0)
    places = np.where(np.isin(lengths, (3, 4)), in_bar[middles] // 1 + 4 * (lengths == 3), UNKNOWN)
    coming = (indices[:, None] + np.arange(2)) / level - offset
    on_beat = np.abs(coming - np.rint(coming)) * 60 / bpm[middles, None] < WINDOW_S
    return Beats(rows[indices].astype(np.float16), places.astype(int), on_beat.astype(int))


def draw_sequence(shelves: Shelves, uses_pitch: bool, rng: np.random.Generator) -> Beats:
    passage = excerpt(shelves.draw(rng), _EXCERPT_STEPS, rng)
    if rng.random() < _SHORT_BAR_SHARE:
        passage = with_short_bar(passage, rng)
    count = _MISTAKES[rng.integers(len(_MISTAKES))] if rng.random() < _MISTAKEN_SHARE else (1, 0)
    return pool_beats(passage, uses_pitch, *count, rng.normal(0, _TIMING_SPREAD_S))


def stack(sequences: list[Beats], beats: int) -> Beats:
    """A batch, in which each sequence is cut or padded to this many beats."""
    shape = beats, len(sequences)
    batch = Beats(
        np.zeros((*shape, COLUMNS), f32), np.full(shape, UNKNOWN), np.full((*shape, 2), UNKNOWN)
    )
    for column, sequence in enumerate(sequences):
        for field, values in zip(batch, sequence, strict=True):
            field[: len(values), column] = values[:beats]
    return batch


def draw_bar_batch(sequences: list[Beats], rng: np.random.Generator) -> Beats:
    """Pooling costs more than training does, so batches are cut from sequences pooled before."""
    parts = []
    for number in rng.integers(len(sequences), size=_SEQUENCES):
        spare = max(len(sequences[number].places) - _BEATS, 0)
        start = max(rng.integers(-spare // 4, spare + 1), 0)
        parts.append(Beats(*(field[start:] for field in sequences[number])))
    return stack(parts, _BEATS)
