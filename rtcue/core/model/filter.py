"""A forward filter over tempo and phase: the probability of each, given all that was heard.

Rows are tempi, evenly spaced in their logarithm, and columns are phases. Each step advances
every row at its own tempo, applies the transition model, and multiplies by the likelihood.
"""

from typing import Any

import numpy as np

from rtcue.config.tracker import TEMPO_LIMITS_BPM
from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.lanes import load, store, total, zeros
from rtcue.core.units import STEP_S
from rtcue.core.vector import exp, sigmoid

TEMPI = 80
PHASES = 32
TEMPI_BPM = np.geomspace(*TEMPO_LIMITS_BPM, TEMPI)
ROW_LOG_RATIO = float(np.log(TEMPI_BPM[1] / TEMPI_BPM[0]))

# The same sound can be a beat at a fast tempo and an off-beat at a slow one, so evidence about
# phase is given at a few anchor tempi and interpolated between them.
ANCHORS_BPM = (55, 88, 140, 225)
ANCHORS = len(ANCHORS_BPM)
_ANCHOR_PLACE = np.interp(np.log(TEMPI_BPM), np.log(ANCHORS_BPM), range(ANCHORS))
ANCHOR_BELOW = np.minimum(_ANCHOR_PLACE.astype(np.uint32), ANCHORS - 2)
ANCHOR_SHARE = (_ANCHOR_PLACE - ANCHOR_BELOW).astype(f32)

# The kinds of transition: to the next tempo, to the next phase, to any tempo at the same
# phase, to any phase at the same tempo, and to anywhere.
DRIFT, WANDER, TEMPO_JUMP, PHASE_JUMP, RESTART = range(5)
TRANSITIONS = 5
TRANSITION_SCALES = np.array([1, 1, 1 / TEMPI, 1 / PHASES, 1 / (TEMPI * PHASES)], f32)

# Evidence is one vector of logarithms: phase by anchor, then tempo, then the transitions as logits.
TEMPO_EVIDENCE = ANCHORS * PHASES
TRANSITION_EVIDENCE = TEMPO_EVIDENCE + TEMPI
EVIDENCE = TRANSITION_EVIDENCE + TRANSITIONS

_TURN_BINS = PHASES * STEP_S * TEMPI_BPM / 60
_STRONGEST = f32(8)
_LEAST_TRANSITION = f32(1e-9)

FILTER = layout(
    belief=(f32, (TEMPI + 2, PHASES)),  # Row k is at k + 1, between two rows of zeros.
    prior=(f32, (TEMPI, 2 * PHASES)),  # Each row twice over, so that turning it is an offset.
    likelihood=(f32, TRANSITION_EVIDENCE),
    by_phase=(f32, PHASES),
    by_tempo=(f32, TEMPI),
    transitions=(f32, TRANSITIONS),
    total=f32,
    first_row=np.int64,
    end_row=np.int64,
    steps=np.int64,
)
"""`belief`, `by_phase` and `by_tempo` are probabilities once divided by `total`."""


def tempo_row(bpm: Floats | float) -> Floats:
    """The fractional row of a tempo."""
    return np.log(bpm / TEMPI_BPM[0]) / ROW_LOG_RATIO


def set_tempo_range(state: Record, min_bpm: float, max_bpm: float) -> None:
    first = max(int(np.floor(tempo_row(min_bpm) - 0.5)), 0)
    end = min(int(np.ceil(tempo_row(max_bpm) + 0.5)) + 1, TEMPI)
    state["first_row"], state["end_row"] = first, end
    state["belief"][: first + 1] = state["belief"][end + 1 :] = 0
    state["by_tempo"][:first] = state["by_tempo"][end:] = 0
    state["total"] = state["total"] or 1


@inner_kernel
def turn_bins(row: int, step: int) -> int:
    """Whole bins, carrying the remainder forward: interpolating would blur the phase."""
    return int((step + 1) * _TURN_BINS[row] + 0.5) - int(step * _TURN_BINS[row] + 0.5)


@inner_kernel
def read_evidence(state: Record, evidence: Floats) -> None:
    for i in range(TRANSITION_EVIDENCE):
        state.likelihood[i] = exp(min(max(evidence[i], -_STRONGEST), _STRONGEST))
    for i in range(TRANSITIONS):
        state.transitions[i] = TRANSITION_SCALES[i] * (
            sigmoid(evidence[TRANSITION_EVIDENCE + i]) + _LEAST_TRANSITION
        )


@inner_kernel
def apply_transitions(state: Record) -> None:
    scale = f32(1) / state.total
    drift = state.transitions[DRIFT] * scale
    tempo_jump = load(state.by_phase, 0, PHASES) * (state.transitions[TEMPO_JUMP] * scale)
    for row in range(state.first_row, state.end_row):
        at = (row + 1) * PHASES
        beside = load(state.belief, at - PHASES, PHASES) + load(state.belief, at + PHASES, PHASES)
        floor = (
            state.transitions[PHASE_JUMP] * scale * state.by_tempo[row] + state.transitions[RESTART]
        )
        prior = scale * load(state.belief, at, PHASES) + drift * beside + tempo_jump + floor
        store(state.prior, row * 2 * PHASES, prior)
        store(state.prior, row * 2 * PHASES + PHASES, prior)


@inner_kernel
def turned(doubled_rows: Floats, row: int, bins: int) -> tuple[Any, Any]:
    """A row moved on by some bins, and the sum of it moved one bin more and one fewer."""
    at = row * 2 * PHASES
    further = load(doubled_rows, at + (-bins - 1) % PHASES, PHASES)
    nearer = load(doubled_rows, at + (-bins + 1) % PHASES, PHASES)
    return load(doubled_rows, at + -bins % PHASES, PHASES), further + nearer


@inner_kernel
def row_likelihood(state: Record, row: int) -> tuple[Any, Any]:
    """The likelihood of each phase at one tempo, in the parts that its two anchors give."""
    at = ANCHOR_BELOW[row] * PHASES
    above = state.likelihood[TEMPO_EVIDENCE + row] * ANCHOR_SHARE[row]
    below = state.likelihood[TEMPO_EVIDENCE + row] - above
    anchors = state.likelihood
    return below * load(anchors, at, PHASES), above * load(anchors, at + PHASES, PHASES)


@kernel
def advance_filter(state: Record, evidence: Floats) -> None:
    read_evidence(state, evidence)
    apply_transitions(state)
    by_phase = zeros(PHASES)
    for row in range(state.first_row, state.end_row):
        same, beside = turned(state.prior, row, turn_bins(row, state.steps))
        below, above = row_likelihood(state, row)
        belief = (same + state.transitions[WANDER] * beside) * (below + above)
        store(state.belief, (row + 1) * PHASES, belief)
        state.by_tempo[row] = total(belief)
        by_phase += belief
    store(state.by_phase, 0, by_phase)
    state.total = total(by_phase)
    state.steps += 1
