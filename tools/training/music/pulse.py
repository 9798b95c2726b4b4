"""Where the beats fall, and how players sit around them."""

from dataclasses import dataclass

import numpy as np

from tools.training.music.piece import (
    DURATION,
    LENGTH_S,
    START,
    VELOCITY,
    Piece,
    Random,
    as_piece,
    log_uniform,
    opening_silence_s,
    pick,
)
from tools.training.music.signals import wander


@dataclass
class Pulse:
    """Bar 0 is a lead-in: it holds the pickup or count-in, if there is one.

    A short bar is written in full, and the beats that it lacks take no time.
    """

    beats_s: np.ndarray
    beats_per_bar: int
    first_beat: float = 0
    """Nothing sounds before this beat."""
    swing: float = 0.5
    """Where the second of a pair of notes falls within the pair."""
    swung_beats: float = 1.0
    """The length of that pair."""
    looseness_s: float = 0.0

    @property
    def bars(self) -> int:
        return (len(self.beats_s) - 1) // self.beats_per_bar

    @property
    def _is_skipped(self) -> np.ndarray:
        return np.append(np.diff(self.beats_s) == 0, False)

    @property
    def downbeats_after_short_bars(self) -> np.ndarray:
        return np.flatnonzero(self._is_skipped[:-1] & ~self._is_skipped[1:]) + 1

    def _times_s(self, beats: np.ndarray) -> np.ndarray:
        pairs, within = np.divmod(beats / self.swung_beats, 1)
        swung = (pairs + np.interp(within, (0, 0.5, 1), (0, self.swing, 1))) * self.swung_beats
        return np.interp(swung, np.arange(len(self.beats_s)), self.beats_s)

    def perform(self, rng: Random, notes: np.ndarray, slack: float = 1.0) -> np.ndarray:
        """A note table in beats, as played: in seconds, with human timing and touch."""
        beats = (notes[:, START] + 0.1).astype(int).clip(0, len(self.beats_s) - 1)
        notes = notes[(notes[:, START] >= self.first_beat - 0.05) & ~self._is_skipped[beats]]
        starts_s = self._times_s(notes[:, START])
        notes[:, DURATION] = self._times_s(notes[:, START] + notes[:, DURATION]) - starts_s
        # The notes of a chord share most of their error.
        moments, moment = np.unique(notes[:, START].round(1), return_inverse=True)
        errors = rng.normal(size=len(moments))[moment] + rng.normal(0, 0.3, len(notes))
        notes[:, START] = starts_s + slack * self.looseness_s * errors
        spread = min(15 * self.looseness_s, 0.13)
        notes[:, VELOCITY] *= 1 + spread * rng.normal(size=len(moments))[moment]
        notes[:, VELOCITY] = notes[:, VELOCITY].clip(0.05, 1)
        return notes

    def label(self, audio: np.ndarray, has_bars: bool = True) -> Piece:
        beats = np.arange(int(np.ceil(self.first_beat)), len(self.beats_s))
        beats = beats[~self._is_skipped[beats]]
        return as_piece(audio, self.beats_s[beats], (beats % self.beats_per_bar + 1) * has_bars)


def beat_times_s(bpm: float, beats_per_bar: int) -> np.ndarray:
    """Steady beats, enough for a piece however it is later cut or hurried."""
    bars = int((1.7 * LENGTH_S * bpm / 60) / beats_per_bar) + 10
    return np.arange(bars * beats_per_bar + 1) * 60 / bpm


def _warped(beats_s: np.ndarray, log_tempo: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(np.diff(beats_s) * np.exp(-log_tempo)))


def with_sway(rng: Random, beats_s: np.ndarray, depth: float, turn_beats: int) -> np.ndarray:
    count = len(beats_s) - 1
    return _warped(beats_s, depth * wander(rng, count, max(count // turn_beats, 1)))


def with_rubato(rng: Random, beats_s: np.ndarray, beats_per_bar: int) -> np.ndarray:
    """Swaying, and slowing into the end of each four-bar phrase."""
    depth, phrase = rng.uniform(0.01, 0.06), 4 * beats_per_bar
    progress = (np.arange(len(beats_s) - 1) - beats_per_bar) % phrase / (phrase - 1)
    return with_sway(rng, _warped(beats_s, -3 * depth * rng.random() * progress**6), depth, 4)


def with_expression(rng: Random, beats_s: np.ndarray, beats_per_bar: int) -> np.ndarray:
    """A soloist's timing: phrases of two, four and eight bars each hurry and then relax.

    The arches follow Todd (1985), "A model of expressive timing in tonal music".
    """
    beats, depth = np.arange(len(beats_s) - 1) - beats_per_bar, log_uniform(rng, 0.02, 0.11)
    log_tempo = rng.normal(0, 0.3 * depth, len(beats))
    log_tempo += rng.normal(0, 0.25 * depth, beats_per_bar)[beats % beats_per_bar]
    for bars in (2, 4, 8):
        phrases, within = np.divmod(beats + 0.5, bars * beats_per_bar)
        slowing = depth * rng.uniform(0, 2, int(phrases.max()) + 2)[phrases.astype(int)]
        log_tempo -= slowing * (np.abs(2.3 * within / (bars * beats_per_bar) - 1) ** 3 - 0.35) / 2
    ends_phrase = (beats + 1) % (4 * beats_per_bar) == 0
    log_tempo -= ends_phrase * (rng.random(len(beats)) < 0.2) * rng.uniform(0, 3 * depth)
    return with_sway(rng, _warped(beats_s, log_tempo), 0.6 * depth, 6)


def with_short_bars(rng: Random, beats_s: np.ndarray, beats_per_bar: int) -> np.ndarray:
    """One or two bars that end early, most often at the end of a phrase."""
    log_tempo = np.zeros(len(beats_s) - 1)
    for time_s in (rng.uniform(12, 24), rng.uniform(31, 42))[: rng.integers(1, 3)]:
        every = pick(rng, (4, 4, 1))
        bar = max(round(np.searchsorted(beats_s, time_s) / beats_per_bar / every) * every, 4)
        kept = pick(rng, (2, 2, 2, 3)) if beats_per_bar == 4 else 2
        log_tempo[bar * beats_per_bar + kept : (bar + 1) * beats_per_bar] = np.inf
    return _warped(beats_s, log_tempo)


def _new_ratio(rng: Random, beats_s: np.ndarray, least: float, most: float) -> float:
    """A change of tempo that stays within what people play."""
    bpm, change = 60 / (beats_s[1] - beats_s[0]), rng.uniform(least, most)
    ratios = [1 + change, max(1 - change, 0.68)]
    return pick(rng, [ratio for ratio in ratios if 55 <= bpm * ratio <= 215] or [1.0])


def with_step(rng: Random, beats_s: np.ndarray, beats_per_bar: int) -> np.ndarray:
    beat = int(np.searchsorted(beats_s, rng.uniform(10, LENGTH_S - 8)))
    beat -= beat % beats_per_bar * (rng.random() < 0.6)
    after = np.arange(len(beats_s) - 1) >= beat
    return _warped(beats_s, after * np.log(_new_ratio(rng, beats_s, 0.03, 0.3)))


def with_drift(rng: Random, beats_s: np.ndarray, most: float) -> np.ndarray:
    start_s = rng.uniform(0, 10)
    progress = ((beats_s[:-1] - start_s) / LENGTH_S).clip(0, 1)
    return _warped(beats_s, progress * np.log(_new_ratio(rng, beats_s, 0.04, most)))


def cut(rng: Random, beats_s: np.ndarray, beats_per_bar: int, lead_in_beats: float) -> Pulse:
    """Start at the lead-in, after a short silence, or else somewhere in the first bars."""
    return opened(rng, beats_s, beats_per_bar, lead_in_beats, opening_silence_s(rng))


def opened(
    rng: Random,
    beats_s: np.ndarray,
    beats_per_bar: int,
    lead_in_beats: float,
    silence_s: float | None,
) -> Pulse:
    """Start at the lead-in after this silence; with None, somewhere in the first bars."""
    if silence_s is None:
        first_beat, heard_from = 0.0, beats_per_bar * rng.uniform(1, 4)
    else:
        first_beat = heard_from = beats_per_bar - lead_in_beats
    beats_s = beats_s - np.interp(heard_from, np.arange(len(beats_s)), beats_s) + (silence_s or 0)
    bars = int(np.searchsorted(beats_s, LENGTH_S)) // beats_per_bar + 1
    return Pulse(beats_s[: bars * beats_per_bar + 1], beats_per_bar, first_beat)
