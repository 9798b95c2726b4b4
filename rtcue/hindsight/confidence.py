"""How likely each beat is to be right, judged by whether the network, left to itself, agrees."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit, logit

from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.filter import (
    FILTER,
    PHASES,
    TEMPI,
    TEMPI_BPM,
    advance_filter,
    set_tempo_range,
    tempo_row,
)
from rtcue.core.units import STEP_S
from rtcue.hindsight.attacks import find_attacks
from rtcue.hindsight.hearing import Heard

_WINDOW_S = 0.07
_NEAR_ROWS = 4
_CHUNK_STEPS = 4096
_SPREADS_BEATS = (1.5, 30.0)
# A logistic regression on the validation clips and songs, with one coefficient for each predictor.
_COEFFICIENTS = np.array([0.15, 0.45, 1.6, -1.0, -4.15])


@kernel
def _agree(state: Record, evidence: Floats, rows: Floats, phases: Floats, out: Floats) -> None:
    """The live filter's belief near a given tempo and phase, at each step."""
    for i in range(len(evidence)):
        advance_filter(state, evidence[i])
        reach = int(PHASES * _WINDOW_S * TEMPI_BPM[rows[i]] / 60 + 0.5)
        near = f32(0)
        for row in range(max(rows[i] - _NEAR_ROWS, 0), min(rows[i] + _NEAR_ROWS + 1, TEMPI)):
            for phase in range(phases[i] - reach, phases[i] + reach + 1):
                near += state.belief[row + 1, phase % PHASES]
        out[i] = near / state.total


def predictors(heard: Heard, beats_s: np.ndarray) -> np.ndarray:
    """(beat, predictor), for two or more beats in a row.

    They are the live filter's agreement near the beat and over its whole passage, the clarity of
    the attacks, the unevenness of the tempo, and a constant.
    """
    first = max(int(beats_s[0] / STEP_S) - 1, 0)
    steps = np.arange(first, min(int(beats_s[-1] / STEP_S), len(heard.evidence)))
    counts = np.interp((steps + 1) * STEP_S, beats_s, np.arange(len(beats_s)))
    beats = counts.astype(int).clip(0, len(beats_s) - 2)
    rows = np.rint(tempo_row(60 / np.diff(beats_s))).astype(np.int64).clip(0, TEMPI - 1)[beats]
    phases, agreement = np.rint(counts * PHASES).astype(np.int64), np.empty(len(steps), f32)
    state = new_record(FILTER)
    set_tempo_range(state, TEMPI_BPM[0], TEMPI_BPM[-1])
    for at in range(0, len(steps), _CHUNK_STEPS):
        evidence = heard.evidence[steps[at : at + _CHUNK_STEPS]].astype(f32)
        _agree(state, evidence, rows[at:], phases[at:], agreement[at:])
    by_beat = np.bincount(beats, agreement) / np.maximum(np.bincount(beats), 1)
    by_beat = np.pad(by_beat, (0, len(beats_s) - len(by_beat)), "edge")
    columns = [logit(0.01 + 0.98 * gaussian_filter1d(by_beat, s)) for s in _SPREADS_BEATS]
    clarity = find_attacks(heard.energy, beats_s)[1]
    bends = np.abs(np.diff(np.log(np.diff(beats_s)), prepend=np.nan, append=np.nan))
    unevenness = np.log(gaussian_filter1d(np.nan_to_num(bends), 4) + 0.003)
    return np.column_stack(
        [*columns, gaussian_filter1d(clarity, 1), unevenness, np.ones(len(beats_s))]
    )


def confidence(heard: Heard, beats_s: np.ndarray) -> np.ndarray:
    return expit(predictors(heard, beats_s) @ _COEFFICIENTS)
