"""Batches of short sets: songs that start, stop, drift and break off, as they do on stage."""

from typing import NamedTuple

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.features import (
    BANDS,
    FEATURE_COUNT,
    FEATURES,
    extract_band_features,
    extract_pitch_features,
)
from rtcue.core.model.filter import PHASES, TEMPI, TEMPI_BPM, tempo_row
from rtcue.core.spectrum import SEMITONES
from rtcue.core.units import STEP_S
from rtcue.core.vector import copy
from tools.training.takes import Take

WIDE_RANGE_BPM = (50.0, 230.0)
UNKNOWN = -1
_PHASE_SPREAD_S = 0.025
_TEMPO_SPREAD_ROWS = 2.0


class Truth(NamedTuple):
    """One value a step."""

    beats: np.ndarray
    """The beats run since some downbeat, fractions included."""
    bpm: np.ndarray
    """0 where there is no beat to find."""
    beats_per_bar: np.ndarray
    """0 where unknown."""
    pulse: np.ndarray
    """1 in music, 0 outside it, or UNKNOWN."""


class Passage(NamedTuple):
    bands: np.ndarray
    notes: np.ndarray
    truth: Truth


class Batch(NamedTuple):
    """Arrays by (passage, step, ...)."""

    features: np.ndarray
    truth: Truth
    tempo_target: np.ndarray
    phase_target: np.ndarray
    ranges_bpm: list[tuple[float, float]]


def _no_truth(steps: int) -> Truth:
    return Truth(*np.zeros((4, steps)))


def _truth(take: Take, times_s: np.ndarray) -> Truth:
    beats_s, positions = take.beats_s, take.positions
    if len(beats_s) < 3:
        return _no_truth(len(times_s))
    intervals_s = np.diff(beats_s)
    index = np.clip(np.searchsorted(beats_s, times_s) - 1, 0, len(intervals_s) - 1)
    phase = (times_s - beats_s[index]) / intervals_s[index]
    smooth_s = np.convolve(np.pad(intervals_s, 1, "edge"), [0.35, 0.5, 0.15], "valid")
    known = (phase >= 0) & (phase < 1) & (intervals_s[index] < 2)
    bar = np.cumsum(positions == 1)
    lengths = np.zeros(bar[-1] + 1, int)
    np.maximum.at(lengths, bar, positions)
    lengths[-1] = lengths[-2:].max()
    return Truth(
        np.maximum(positions[index] - 1, 0) + phase,
        np.where(known, 60 / smooth_s[index], 0),
        np.where(known & (positions[index] > 0), lengths[bar[index]], 0),
        np.where(known, 1, UNKNOWN),
    )


def whole(take: Take) -> Passage:
    """A take as it is."""
    return Passage(take.bands, take.notes, _truth(take, (np.arange(len(take.notes)) + 1) * STEP_S))


@kernel
def _read_between(rows: Floats, places: Floats, columns: Floats, gains: Floats, out: Floats):
    for i in range(len(places)):
        row = min(int(places[i]), len(rows) - 2)
        share = f32(min(places[i] - row, 1))
        for j in range(len(columns)):
            earlier, later = rows[row, columns[j]], rows[row + 1, columns[j]]
            out[i, j] = (earlier + share * (later - earlier)) * gains[j]


def _recolour(rows: np.ndarray, places: np.ndarray, shifts, gains: np.ndarray) -> np.ndarray:
    columns = np.clip(np.arange(rows.shape[1]) + shifts, 0, rows.shape[1] - 1)
    out = np.empty((len(places), rows.shape[1]), f32)
    _read_between(rows, np.maximum(places, 0), columns, gains.astype(f32), out)
    return out


def _equaliser(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Power gains of the bands and the notes."""
    bands = np.arange(BANDS)
    gains_db = np.interp(bands, np.linspace(0, BANDS, 7), rng.normal(0, rng.uniform(1, 7), 7))
    gains_db += rng.uniform(-8, 8)
    if rng.random() < 0.25:
        gains_db -= np.maximum(bands - rng.uniform(22, BANDS), 0) * rng.uniform(3, 20)
    if rng.random() < 0.2:
        gains_db -= np.maximum(rng.uniform(1, 7) - bands, 0) * rng.uniform(2, 7)
    band_of_note = np.interp(range(SEMITONES), [0, 20, 33, 46, 59], [0, 2.8, 6.3, 11.3, 17.6])
    return 10 ** (gains_db / 10), 10 ** (np.interp(band_of_note, bands, gains_db) / 10)


def _change_dynamics(bands: np.ndarray, notes: np.ndarray, exponent: float) -> None:
    """Compress or expand every band about its own mean, in place."""
    for rows in (bands, notes):
        mean = rows.mean(axis=0) + f32(1e-20)
        rows[:] = mean * (rows / mean) ** f32(exponent)


def _speeds(rng: np.random.Generator, steps: int) -> np.ndarray:
    """How many steps of the take pass in each step of the passage."""
    log_speeds = np.zeros(steps)
    if rng.random() < 0.5:
        log_speeds += rng.uniform(-0.12, 0.12)
        style = rng.random()
        if style < 0.2:
            log_speeds += (
                np.linspace(-0.5, 0.5, steps) * rng.uniform(-0.015, 0.015) * steps * STEP_S
            )
        elif style < 0.3:
            log_speeds[: rng.integers(steps)] += rng.uniform(-0.25, 0.25)
    return np.exp(log_speeds)


def excerpt(take: Take, steps: int, rng: np.random.Generator) -> Passage:
    """Up to this many steps from anywhere in a take, at another speed, key and colour."""
    ends = np.cumsum(_speeds(rng, steps))
    spare = int(len(take.notes) - ends[-1])
    # Starts near either end are made likelier, since those steps fall in fewer excerpts.
    ends += np.clip(rng.integers(-steps // 4, max(spare, 0) + steps // 6 + 1), 0, max(spare, 0))
    ends = ends[ends <= len(take.notes)]
    hop_ends = np.interp(np.arange(1, 2 * len(ends) + 1) / 2, range(1, len(ends) + 1), 2 * ends)
    band_gains, note_gains = _equaliser(rng)
    shifts = np.rint(np.linspace(rng.normal(0, 0.7), rng.normal(0, 1.2), BANDS)).astype(int)
    bands = _recolour(take.bands, hop_ends - 1, shifts, band_gains)
    notes = _recolour(take.notes, ends - 1, rng.integers(-3, 4), note_gains)
    if rng.random() < 0.4:
        _change_dynamics(bands, notes, rng.uniform(0.7, 1.25))
    truth = _truth(take, ends * STEP_S)
    speeds = np.diff(ends, prepend=ends[0] - 1)
    return Passage(bands, notes, truth._replace(bpm=truth.bpm * speeds))


def _silence(steps: int) -> Passage:
    shapes = (2 * steps, BANDS), (steps, SEMITONES)
    return Passage(*(np.zeros(shape, f32) for shape in shapes), _no_truth(steps))


def _join(passages: list[Passage]) -> Passage:
    bands, notes, truths = zip(*passages, strict=True)
    truth = Truth(*map(np.concatenate, zip(*truths, strict=True)))
    return Passage(np.concatenate(bands), np.concatenate(notes), truth)


def _break_off(passage: Passage, rng: np.random.Generator) -> None:
    """The band stops for a while and comes back in time."""
    start = rng.integers(len(passage.notes))
    end = min(start + int(rng.uniform(0.5, 6) / STEP_S), len(passage.notes))
    fade = np.exp(-np.arange(2 * (end - start)) * rng.uniform(0.2, 3))[:, None]
    fade[fade < 1e-9] = 0
    passage.bands[2 * start : 2 * end] = passage.bands[2 * start] * fade
    passage.notes[start:end] = passage.notes[start] * fade[::2]
    passage.truth.pulse[start:end] = 0


def _fit_range(truth: Truth, rng: np.random.Generator) -> tuple[Truth, tuple[float, float]]:
    """A user's tempo range, and the truth at the level of the beat that lies inside it."""
    tempi_bpm = truth.bpm[truth.bpm > 0]
    if not len(tempi_bpm) or rng.random() > 0.2:
        return truth, WIDE_RANGE_BPM
    low_bpm, high_bpm = np.percentile(tempi_bpm, [2, 98])
    can_halve = low_bpm > 90 and np.all(truth.beats_per_bar[truth.bpm > 0] == 4)
    level = rng.choice([1] + [0.5] * int(can_halve) + [2] * int(high_bpm < 130))
    if high_bpm > 1.4 * low_bpm or low_bpm < TEMPI_BPM[0] or high_bpm > TEMPI_BPM[-1]:
        return truth, WIDE_RANGE_BPM
    range_bpm = level * low_bpm * rng.uniform(0.7, 0.95), level * high_bpm * rng.uniform(1.05, 1.4)
    if level != 1:
        truth = Truth(truth.beats * level, truth.bpm * level, 0 * truth.beats_per_bar, truth.pulse)
    return truth, range_bpm


class Shelves:
    """Draws takes, each shelf as often as its weight says."""

    def __init__(self, takes: dict[str, list[Take]], weights: dict[str, float]) -> None:
        self._takes = [takes[name] for name in weights]
        self._odds = np.array(list(weights.values())) / sum(weights.values())

    def draw(self, rng: np.random.Generator) -> Take:
        shelf = self._takes[rng.choice(len(self._odds), p=self._odds)]
        return shelf[rng.integers(len(shelf))]


def _fill(shelves: Shelves, steps: int, rng: np.random.Generator) -> list[Passage]:
    passages = []
    while steps:
        passages.append(excerpt(shelves.draw(rng), steps, rng))
        steps -= len(passages[-1].notes)
    return passages


def compose(music: Shelves, others: Shelves, steps: int, rng: np.random.Generator) -> Passage:
    """Music or other sound, perhaps after a different start, and perhaps over noise."""
    parts, opening = [], rng.random()
    opening_steps = int(rng.uniform(0.01, 0.55) * steps)
    if opening < 0.08:
        parts = [_silence(opening_steps // 2)]
    elif opening < 0.32:
        parts = _fill(music if opening < 0.25 else others, opening_steps, rng)
        parts += [_silence(rng.integers(80))] if rng.random() < 0.4 else []
    rest = steps - sum(len(part.notes) for part in parts)
    passage = _join(parts + _fill(others if rng.random() < 0.06 else music, rest, rng))
    if rng.random() < 0.08:
        _break_off(passage, rng)
    if rng.random() < 0.25:
        noise = _join(_fill(others, steps, rng))
        share = passage.bands.mean() / (noise.bands.mean() + 1e-12) * 10 ** rng.uniform(-3.5, -0.5)
        np.add(passage.bands, share * noise.bands, out=passage.bands)
        np.add(passage.notes, share * noise.notes, out=passage.notes)
    return passage


@kernel
def _extract_features(features: Record, bands: Floats, notes: Floats, out: Floats) -> None:
    for step in range(len(out)):
        extract_band_features(features, bands[2 * step], bands[2 * step + 1])
        extract_pitch_features(features, notes[step])
        copy(features.values, out[step], FEATURE_COUNT)


def _bell(distance: np.ndarray) -> np.ndarray:
    return np.exp(f32(-0.5) * np.minimum(np.square(distance), f32(60)))


def assemble(passages: list[Passage], rng: np.random.Generator | None = None) -> Batch:
    """Passages, padded to one length. With a generator, some get a narrow tempo range."""
    steps = max(len(passage.notes) for passage in passages)
    features = np.empty((len(passages), steps, FEATURE_COUNT), f32)
    truths, ranges_bpm = [], []
    for passage, out in zip(passages, features, strict=True):
        if missing := steps - len(passage.notes):
            passage = _join([passage, _silence(missing)])
        _extract_features(new_record(FEATURES), passage.bands, passage.notes, out)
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
