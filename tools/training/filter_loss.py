"""Training through the tempo and phase filter.

The loss is the negative log-likelihood of the true tempo and phase under the filter's belief, so
the network learns to give the evidence that this filter needs, and how far to trust the past.
"""

import numpy as np
import torch

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout, new_record
from rtcue.core.lanes import load, store, total, zeros
from rtcue.core.model import filter as grid
from rtcue.core.model.filter import (
    ANCHOR_BELOW,
    DRIFT,
    PHASE_JUMP,
    PHASES,
    RESTART,
    TEMPI,
    TEMPO_EVIDENCE,
    TEMPO_JUMP,
    TRANSITION_EVIDENCE,
    TRANSITION_SCALES,
    TRANSITIONS,
    WANDER,
    advance_filter,
    apply_transitions,
    read_evidence,
    row_likelihood,
    turn_bins,
    turned,
)
from rtcue.core.vector import copy

# Caps the loss, so that a wrong label or an arguable octave cannot dominate a batch.
_LEAST_MATCH = f32(2e-4)

_WORK = layout(
    filter=grid.FILTER,
    later=(f32, (TEMPI + 2, PHASES)),
    turned=(f32, (TEMPI, 2 * PHASES)),
    prior=(f32, (TEMPI + 2, PHASES)),
    by_tempo=(f32, TEMPI),
)
_SAVED = layout(
    belief=(f32, (TEMPI + 2, PHASES)), by_phase=(f32, PHASES), by_tempo=(f32, TEMPI), total=f32
)


@inner_kernel
def _row(rows: Floats, row: int):
    return load(rows, (row + 1) * PHASES, PHASES)


@inner_kernel
def _copy_belief(source: Record, target: Record, first: int, end: int) -> None:
    for row in range(first, end):
        store(target.belief, (row + 1) * PHASES, _row(source.belief, row))
    copy(source.by_phase, target.by_phase, PHASES)
    copy(source.by_tempo, target.by_tempo, TEMPI)
    target.total = source.total


@inner_kernel
def _add_step_loss(
    work: Record, now: Record, tempo_target: Floats, phase_target: Floats, weight: np.float32
) -> np.float32:
    """Add this step's own loss to `later`, the gradient on the normalised belief."""
    phases, matched = load(phase_target, 0, PHASES), zeros(PHASES)
    for row in range(work.filter.first_row, work.filter.end_row):
        matched += _row(now.belief, row) * tempo_target[row]
    match = total(matched * phases) / now.total + _LEAST_MATCH
    pull = phases * (weight / match)
    for row in range(work.filter.first_row, work.filter.end_row):
        store(work.later, (row + 1) * PHASES, _row(work.later, row) - pull * tempo_target[row])
    return -weight * np.log(match)


@inner_kernel
def _through_evidence(work: Record, now: Record, step: int, gradient: Floats) -> None:
    state = work.filter
    expected, on_wander = zeros(PHASES), zeros(PHASES)
    for row in range(state.first_row, state.end_row):
        expected += _row(work.later, row) * _row(now.belief, row)
    scale = f32(1) / now.total
    mean = total(expected) * scale
    for row in range(state.first_row, state.end_row):
        same, beside = turned(state.prior, row, turn_bins(row, step))
        below, above = row_likelihood(state, row)
        on_belief = (_row(work.later, row) - mean) * scale
        on_turned = on_belief * (below + above)
        store(work.turned, row * 2 * PHASES, on_turned)
        store(work.turned, row * 2 * PHASES + PHASES, on_turned)
        on_wander += on_turned * beside
        on_likelihood = on_belief * (same + state.transitions[WANDER] * beside)
        at = ANCHOR_BELOW[row] * PHASES
        store(gradient, at, load(gradient, at, PHASES) + on_likelihood * below)
        store(gradient, at + PHASES, load(gradient, at + PHASES, PHASES) + on_likelihood * above)
        gradient[TEMPO_EVIDENCE + row] = total(on_likelihood * (below + above))
    gradient[TRANSITION_EVIDENCE + WANDER] = total(on_wander)


@inner_kernel
def _through_transitions(work: Record, step: int, gradient: Floats) -> None:
    state = work.filter
    scale = f32(1) / state.total
    by_phase, on_drift, on_transitions = (
        zeros(PHASES),
        zeros(PHASES),
        gradient[TRANSITION_EVIDENCE:],
    )
    for row in range(state.first_row, state.end_row):
        same, beside = turned(work.turned, row, -turn_bins(row, step))
        on_prior = same + state.transitions[WANDER] * beside
        store(work.prior, (row + 1) * PHASES, on_prior)
        work.by_tempo[row] = total(on_prior)
        by_phase += on_prior
    tempo_jump = by_phase * state.transitions[TEMPO_JUMP]
    for row in range(state.first_row, state.end_row):
        beside = _row(work.prior, row - 1) + _row(work.prior, row + 1)
        on_drift += beside * _row(state.belief, row)
        later = _row(work.prior, row) + state.transitions[DRIFT] * beside + tempo_jump
        store(
            work.later,
            (row + 1) * PHASES,
            later + state.transitions[PHASE_JUMP] * work.by_tempo[row],
        )
        on_transitions[PHASE_JUMP] += work.by_tempo[row] * state.by_tempo[row] * scale
    on_transitions[RESTART] = total(by_phase)
    on_transitions[DRIFT] = total(on_drift) * scale
    on_transitions[TEMPO_JUMP] = total(by_phase * load(state.by_phase, 0, PHASES)) * scale
    for i in range(TRANSITIONS):
        on_transitions[i] *= state.transitions[i] * (
            f32(1) - state.transitions[i] / TRANSITION_SCALES[i]
        )


@kernel
def _sequence_loss(
    work: Record,
    saved: Floats,
    evidence: Floats,
    tempo_target: Floats,
    phase_target: Floats,
    weight: Floats,
    gradient: Floats,
) -> float:
    state = work.filter
    first, end = state.first_row, state.end_row
    _copy_belief(state, saved[0], first, end)
    for step in range(len(evidence)):
        advance_filter(state, evidence[step])
        _copy_belief(state, saved[step + 1], first, end)
    loss = 0.0
    for step in range(len(evidence) - 1, -1, -1):
        now = saved[step + 1]
        loss += _add_step_loss(work, now, tempo_target[step], phase_target[step], weight[step])
        _copy_belief(saved[step], state, first, end)
        read_evidence(state, evidence[step])
        apply_transitions(state)
        _through_evidence(work, now, step, gradient[step])
        _through_transitions(work, step, gradient[step])
    return loss


class FilterLoss(torch.autograd.Function):
    """The summed loss of a batch. Targets are arrays (sequence, step, ...) that peak at 1."""

    @staticmethod
    def forward(ctx, evidence, tempo_target, phase_target, weight, ranges_bpm):
        values = evidence.detach().contiguous().numpy()
        gradient = np.zeros_like(values)
        saved = np.empty(values.shape[1] + 1, _SAVED)
        loss = 0.0
        for i, range_bpm in enumerate(ranges_bpm):
            work = new_record(_WORK)
            grid.set_tempo_range(work["filter"], *range_bpm)
            targets = tempo_target[i], phase_target[i], weight[i]
            loss += _sequence_loss(work, saved, values[i], *targets, gradient[i])
        ctx.gradient = torch.from_numpy(gradient)
        return torch.tensor(loss, dtype=torch.float32)

    @staticmethod
    def backward(ctx, on_loss):
        return ctx.gradient * on_loss, None, None, None, None
