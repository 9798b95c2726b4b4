"""The likeliest path through tempo and phase over a whole recording, by the Viterbi algorithm.

The states are the live filter's. A leap of tempo or phase costs far more here than it does live,
because the path may wait to see whether the music bears it out.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from rtcue.core.kernel import Floats, f32, inner_kernel, kernel
from rtcue.core.lanes import load, rectify, store, zeros
from rtcue.core.model.filter import (
    ANCHOR_BELOW,
    ANCHOR_SHARE,
    DRIFT,
    PHASES,
    TEMPI,
    TEMPI_BPM,
    TEMPO_EVIDENCE,
    TRANSITION_EVIDENCE,
    WANDER,
    turn_bins,
)
from rtcue.core.units import STEP_S
from rtcue.hindsight.hearing import Heard

# Costs are in the units of the evidence, which is a log-likelihood.
_LEAP_COST = 60.0
_OCTAVE_COST = 30.0
"""Added to a leap to half or double the tempo."""
_WARM_UP_S = 3.0
_PULSE_BIAS = 2.0
_TEMPO_TRUST = 1.5
_LEVEL_ROWS = 20
"""How far the tempo may stray from a chosen metrical level: most of the way to the next octave."""
_OUT_OF_RANGE_COST, _OFF_LEVEL_COST = 10, 3
_LOWEST_SCORE = -300
_CHUNK_STEPS = 1024


class Path(NamedTuple):
    """The state at each step."""

    rows: np.ndarray
    phases: np.ndarray

    def beats_s(self) -> np.ndarray:
        """When the phase passes zero. The path is carried on for a moment past either end."""
        rates = np.pad(TEMPI_BPM[self.rows] * STEP_S / 60, 1, "edge")
        slips = (np.diff(self.phases) / PHASES - rates[2:-1] + 0.5) % 1 - 0.5
        advances = np.concatenate([4 * rates[:1], rates[2:-1] + slips, 4 * rates[-1:]])
        counts = np.cumsum(np.append(self.phases[0] / PHASES - advances[0], advances))
        steps = np.concatenate([[-3], np.arange(len(self.rows)) + 1, [len(self.rows) + 4]])
        wholes = np.arange(np.ceil(counts[0]), counts[-1])
        return np.interp(wholes, np.maximum.accumulate(counts), steps * STEP_S)


@inner_kernel
def _larger(a: Any, b: Any) -> Any:
    """The maximum of two runs of lanes."""
    return a + rectify(b - a)


@kernel
def _advance(
    evidence: Floats, leaps: Floats, first_step: int, scores: Floats, peaks: Floats, spare: Floats
) -> None:
    """Fill scores[i + 1] from scores[i], and the best of each row, for every step of a chunk."""
    for i in range(len(evidence)):
        before, after, given = scores[i], scores[i + 1], evidence[i]
        top, landings = f32(_LOWEST_SCORE), zeros(TEMPI) + f32(_LOWEST_SCORE)
        for row in range(TEMPI):
            peak = f32(_LOWEST_SCORE)
            for phase in range(PHASES):
                peak = max(peak, before[row * PHASES + phase])
            peaks[i, row], top = peak, max(top, peak)
            landings = _larger(landings, load(leaps[row], 0, TEMPI) + peak)
        store(spare, 3 * PHASES, landings)
        for row in range(TEMPI):
            leap = spare[3 * PHASES + row]
            slower = load(before, max(row - 1, 0) * PHASES, PHASES)
            faster = load(before, min(row + 1, TEMPI - 1) * PHASES, PHASES)
            drifted = _larger(slower, faster) + given[TRANSITION_EVIDENCE + DRIFT]
            best = _larger(load(before, row * PHASES, PHASES), drifted)
            # With the row three times over, turning its phases is an offset.
            for copy in range(3):
                store(spare, copy * PHASES, best)
            at = PHASES - turn_bins(row, first_step + i)
            beside = _larger(load(spare, at - 1, PHASES), load(spare, at + 1, PHASES))
            best = _larger(load(spare, at, PHASES), beside + given[TRANSITION_EVIDENCE + WANDER])
            # Taking off the best score keeps the sums small enough for single precision.
            best = rectify(best - leap) + (leap - top + given[TEMPO_EVIDENCE + row])
            anchor, share = ANCHOR_BELOW[row] * PHASES, ANCHOR_SHARE[row]
            best += load(given, anchor, PHASES) * (f32(1) - share)
            store(after, row * PHASES, best + load(given, anchor + PHASES, PHASES) * share)


@kernel
def _trace_back(
    evidence: Floats, leaps: Floats, first_step: int, scores: Floats, peaks: Floats, states: Floats
) -> None:
    """Fill states[i] from states[i + 1], by finding again the move that gave each score."""
    for i in range(len(evidence) - 1, -1, -1):
        row, phase = divmod(states[i + 1], PHASES)
        costs, best = evidence[i, TRANSITION_EVIDENCE:], -np.inf
        for source in range(max(row - 1, 0), min(row + 2, TEMPI)):
            for slip in range(-1, 2):
                state = source * PHASES + (phase - turn_bins(row, first_step + i) + slip) % PHASES
                score = (
                    scores[i, state] + costs[DRIFT] * (source != row) + costs[WANDER] * abs(slip)
                )
                if score > best:
                    best, states[i] = score, state
        for source in range(TEMPI):
            if peaks[i, source] + leaps[row, source] > best:
                best = peaks[i, source] + leaps[row, source]
                for state in range(source * PHASES, (source + 1) * PHASES):
                    if scores[i, state] == peaks[i, source]:
                        states[i] = state


def _leaps() -> np.ndarray:
    """The log-probability of a leap between two rows, to any phase."""
    octaves = np.abs(np.log2(TEMPI_BPM[:, None] / TEMPI_BPM))
    return -(_LEAP_COST + _OCTAVE_COST * (octaves > 0.85)).astype(f32)


def _weighed(heard: Heard, steps: slice, by_tempo: np.ndarray) -> np.ndarray:
    """Some steps' evidence. It counts for little before the network has heard a pulse."""
    evidence = heard.evidence[steps].astype(f32)
    times_s = (steps.start + np.arange(len(evidence))) * STEP_S
    trust = expit(heard.pulse_logits[steps] + _PULSE_BIAS) * np.minimum(times_s / _WARM_UP_S, 1)
    evidence[:, TEMPO_EVIDENCE:TRANSITION_EVIDENCE] *= _TEMPO_TRUST
    evidence[:, :TRANSITION_EVIDENCE] *= trust[:, None].astype(f32)
    evidence[:, TEMPO_EVIDENCE:TRANSITION_EVIDENCE] += by_tempo
    evidence[:, TRANSITION_EVIDENCE:] = log_expit(evidence[:, TRANSITION_EVIDENCE:])
    return evidence


def best_path(
    heard: Heard, min_bpm: float, max_bpm: float, near_rows: np.ndarray | None = None
) -> Path:
    """The path within a range of tempo and, if given, near a tempo row for each step.

    Scores are kept only at the start of each chunk, and computed again on the way back. Keeping
    them all would take 1.6 GB an hour.
    """
    is_barred = np.abs(np.log(TEMPI_BPM.clip(min_bpm, max_bpm) / TEMPI_BPM)) > 0.025
    by_tempo = (-_OUT_OF_RANGE_COST * is_barred).astype(f32)
    count, leaps = len(heard.evidence), _leaps()
    scores = np.zeros((_CHUNK_STEPS + 1, TEMPI * PHASES), f32)
    peaks, spare = np.empty((_CHUNK_STEPS, TEMPI), f32), np.empty(3 * PHASES + TEMPI, f32)

    def advance(first: int, start: np.ndarray) -> np.ndarray:
        evidence = _weighed(heard, slice(first, first + _CHUNK_STEPS), by_tempo)
        if near_rows is not None:
            distances = np.abs(near_rows[first : first + _CHUNK_STEPS, None] - np.arange(TEMPI))
            is_off_level = distances > _LEVEL_ROWS
            evidence[:, TEMPO_EVIDENCE:TRANSITION_EVIDENCE] -= _OFF_LEVEL_COST * is_off_level
        scores[0] = start
        _advance(evidence, leaps, first, scores, peaks, spare)
        return evidence

    firsts, starts = range(0, count, _CHUNK_STEPS), [scores[0].copy()]
    for first in firsts:
        starts.append(scores[len(advance(first, starts[-1]))].copy())
    states = np.full(count + 1, np.argmax(starts.pop()))
    for first in reversed(firsts):
        _trace_back(advance(first, starts.pop()), leaps, first, scores, peaks, states[first:])
    return Path(*np.divmod(states[1:], PHASES))
