"""Passages to train on: songs that start, stop, drift and break off, as they do on stage."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from rtcue.core.kernel import Floats, f32, kernel
from rtcue.core.model.features import BANDS
from rtcue.core.spectrum import BASS_NOTES, LOWEST_BASS_NOTE, LOWEST_NOTE, SEMITONES
from rtcue.core.units import HOP_S, STEP_S
from tools.training.takes import PITCHES, Take, read_take

UNKNOWN = -1
# Past this a listener taps half, and so does a tracker with the default range.
_FASTEST_BPM = 218
_SPLICE_BEATS = 0.1
_SILENT, _SILENCE_STEPS = 1e-3, round(1.5 / STEP_S)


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

    def cut(self, start: int, end: int) -> "Passage":
        truth = Truth(*(field[start:end] for field in self.truth))
        return Passage(self.bands[2 * start : 2 * end], self.notes[start:end], truth)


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
    # Nobody can hear that a bar is odd until it ends, so it keeps the metre of its neighbours.
    lengths = median_filter(lengths, 3, mode="nearest")[bar[index]]
    return Truth(
        np.maximum(positions[index] - 1, 0) + phase,
        np.where(known, 60 / smooth_s[index], 0),
        np.where(known & (positions[index] > 0) & (positions[index] <= lengths), lengths, 0),
        np.where(known, 1, UNKNOWN),
    )


def at_level(truth: Truth, level: float) -> Truth:
    """The same music counted this many times as fast, which leaves its bars unknown."""
    return Truth(truth.beats * level, truth.bpm * level, 0 * truth.beats_per_bar, truth.pulse)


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


def _recolour(rows: np.ndarray, places: np.ndarray, columns: np.ndarray, gains: np.ndarray):
    out = np.empty((len(places), rows.shape[1]), f32)
    _read_between(rows, np.maximum(places, 0), columns, gains.astype(f32), out)
    return out


def _shifted(count: int, shifts) -> np.ndarray:
    return np.clip(np.arange(count) + shifts, 0, count - 1)


@kernel
def _scale_sustain(bands: Floats, floor: Floats, rise: np.float32, gain: np.float32) -> None:
    """Scale the sustained part of each band: a floor that falls at once and rises slowly."""
    for hop in range(len(bands)):
        for band in range(BANDS):
            power = bands[hop, band]
            floor[band] = min(power, floor[band] + rise * (power - floor[band]))
            bands[hop, band] = gain * floor[band] + (power - floor[band])


def _equaliser(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Power gains of the bands and the notes."""
    bands = np.arange(BANDS)
    gains_db = np.interp(bands, np.linspace(0, BANDS, 7), rng.normal(0, rng.uniform(1, 7), 7))
    gains_db += rng.uniform(-8, 8)
    if rng.random() < 0.25:
        gains_db -= np.maximum(bands - rng.uniform(22, BANDS), 0) * rng.uniform(3, 20)
    if rng.random() < 0.2:
        gains_db -= np.maximum(rng.uniform(1, 7) - bands, 0) * rng.uniform(2, 7)
    semitones = np.r_[:SEMITONES, np.arange(BASS_NOTES) + LOWEST_BASS_NOTE - LOWEST_NOTE]
    band_of_note = np.interp(semitones, [0, 20, 33, 46, 59], [0, 2.8, 6.3, 11.3, 17.6])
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
                np.linspace(-0.5, 0.5, steps) * rng.uniform(-0.008, 0.008) * steps * STEP_S
            )
        elif style < 0.3:
            log_speeds[: rng.integers(steps)] += rng.uniform(-0.25, 0.25)
        elif style < 0.45:
            # A band's own push and drag, which sequenced recordings lack.
            knots = rng.normal(0, rng.uniform(0.005, 0.04), rng.integers(4, 16))
            log_speeds += np.interp(np.linspace(0, len(knots) - 1, steps), range(len(knots)), knots)
    return np.exp(log_speeds)


def excerpt(take: Take, steps: int, rng: np.random.Generator) -> Passage:
    """Up to this many steps from anywhere in a take, at another speed, key and colour."""
    ends = np.cumsum(_speeds(rng, steps))
    spare = max(int(len(take.notes) - ends[-1]), 0)
    # Starts near either end are made likelier, since those steps fall in fewer excerpts.
    start = rng.integers(-steps // 8 - spare // 8, spare + steps // 8 + 1)
    ends += np.clip(start, 0, spare)
    ends = ends[ends <= len(take.notes)]
    hop_ends = np.interp(np.arange(1, 2 * len(ends) + 1) / 2, range(1, len(ends) + 1), 2 * ends)
    band_gains, note_gains = _equaliser(rng)
    shifts = np.rint(np.linspace(rng.normal(0, 0.7), rng.normal(0, 1.2), BANDS)).astype(int)
    bands = _recolour(take.bands, hop_ends - 1, _shifted(BANDS, shifts), band_gains)
    key = rng.integers(-3, 4)
    pitches = np.r_[_shifted(SEMITONES, key), SEMITONES + _shifted(BASS_NOTES, key)]
    notes = _recolour(take.notes, ends - 1, pitches, note_gains)
    if rng.random() < 0.25:
        rise, gain = HOP_S / rng.uniform(0.05, 0.3), np.exp(rng.uniform(-2.5, 2.5))
        _scale_sustain(bands, np.zeros(BANDS, f32), f32(rise), f32(gain))
    if rng.random() < 0.4:
        _change_dynamics(bands, notes, rng.uniform(0.7, 1.25))
    truth = _truth(take, ends * STEP_S)
    speeds = np.diff(ends, prepend=ends[0] - 1)
    truth = truth._replace(bpm=truth.bpm * speeds)
    # A tempo map runs on through the silence before, within and after its song.
    power = maximum_filter1d(take.bands.sum(axis=1), 2 * _SILENCE_STEPS + 1, origin=_SILENCE_STEPS)
    truth.pulse[power[(2 * ends - 1).astype(int).clip(0)] < _SILENT * np.median(power)] = 0
    if np.median(truth.bpm) > _FASTEST_BPM and np.median(truth.beats_per_bar) == 4:
        truth = at_level(truth, 0.5)
    return Passage(bands, notes, truth)


def silence(steps: int) -> Passage:
    shapes = (2 * steps, BANDS), (steps, PITCHES)
    return Passage(*(np.zeros(shape, f32) for shape in shapes), _no_truth(steps))


def join(passages: list[Passage]) -> Passage:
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


def with_short_bar(passage: Passage, rng: np.random.Generator) -> Passage:
    """Cut the last one or two beats out of a bar, at a moment between two attacks."""
    beats, _, beats_per_bar, _ = passage.truth
    just_before = np.flatnonzero(np.diff(1.0 * (beats % 1 > 1 - _SPLICE_BEATS)) > 0)
    lengths = beats_per_bar[just_before]
    bar_ends = np.flatnonzero((lengths > 2) & (beats[just_before] > lengths - 1))
    if not len(bar_ends := bar_ends[bar_ends > 2]):
        return passage
    resumed = rng.choice(bar_ends)
    last = just_before[resumed - rng.choice([1, 2, 2])]
    return join([passage.cut(0, last), passage.cut(just_before[resumed], len(beats))])


class Shelves:
    """Draws takes, each shelf as often as its share says."""

    def __init__(self) -> None:
        self._shelves: list[list[Path]] = []
        self._shares: list[float] = []

    def add(self, paths: list[Path], share: float) -> None:
        if paths:
            self._shelves.append(paths)
            self._shares.append(share)

    def draw(self, rng: np.random.Generator) -> Take:
        odds = np.divide(self._shares, sum(self._shares))
        shelf = self._shelves[rng.choice(len(odds), p=odds)]
        return read_take(shelf[rng.integers(len(shelf))])


def _fill(shelves: Shelves, steps: int, rng: np.random.Generator) -> list[Passage]:
    passages = []
    while steps:
        passage = excerpt(shelves.draw(rng), steps, rng)
        passages.append(with_short_bar(passage, rng) if rng.random() < 0.05 else passage)
        steps -= len(passages[-1].notes)
    return passages


def _with_ending(passage: Passage, others: Shelves, rng: np.random.Generator) -> Passage:
    """The music stops for good, and leaves talk, applause or the noise of the room."""
    steps = len(passage.notes)
    end = int(rng.uniform(0.4, 0.92) * steps)
    after = join(_fill(others, steps - end, rng))
    gain = passage.bands.mean() / (after.bands.mean() + 1e-12) * 10 ** rng.uniform(-5.5, 0)
    fade = np.exp(-np.minimum(np.arange(2 * (steps - end)) * rng.uniform(0.1, 2), 40))[:, None]
    bands = gain * after.bands + passage.bands[2 * end] * fade
    notes = gain * after.notes + passage.notes[end] * fade[::2]
    return join([passage.cut(0, end), Passage(bands.astype(f32), notes.astype(f32), after.truth)])


def compose(music: Shelves, others: Shelves, steps: int, rng: np.random.Generator) -> Passage:
    """Music or other sound, perhaps with a different start or ending, and perhaps over noise."""
    parts, opening = [], rng.random()
    opening_steps = int(rng.uniform(0.01, 0.55) * steps)
    if opening < 0.08:
        parts = [silence(opening_steps // 2)]
    elif opening < 0.32:
        parts = _fill(music if opening < 0.25 else others, opening_steps, rng)
        parts += [silence(rng.integers(80))] if rng.random() < 0.4 else []
    rest = steps - sum(len(part.notes) for part in parts)
    passage = join(parts + _fill(others if rng.random() < 0.08 else music, rest, rng))
    if rng.random() < 0.2:
        passage = _with_ending(passage, others, rng)
    if rng.random() < 0.1:
        _break_off(passage, rng)
    if rng.random() < 0.25:
        noise = join(_fill(others, steps, rng))
        share = passage.bands.mean() / (noise.bands.mean() + 1e-12) * 10 ** rng.uniform(-3.5, -0.5)
        np.add(passage.bands, share * noise.bands, out=passage.bands)
        np.add(passage.notes, share * noise.notes, out=passage.notes)
    return passage
