"""One tempo and phase, read from the filter's belief. The reading changes peak reluctantly."""

import numpy as np

from rtcue.core.kernel import Record, f32, inner_kernel, layout
from rtcue.core.lanes import load, store, zeros
from rtcue.core.model.filter import PHASES, ROW_LOG_RATIO, TEMPI, TEMPI_BPM
from rtcue.core.units import STEP_S

HIT_S = 0.07
"""A beat this close to a true one is right."""

_ROW_REACH = 3
_BIN_REACH = 3
# Another peak must be this many times as probable before the reading changes to it.
_TEMPO_LOYALTY = 4.0
_PHASE_LOYALTY = 2.0
_GAIN_RATE = STEP_S / 4.0
_LARGEST_SLIP_S = 0.02

ESTIMATE = layout(
    by_phase=(f32, 3 * PHASES),  # It is stored three times, so that no window wraps.
    row=np.float64,
    phase=np.float64,
    period_s=np.float64,
    gain=np.float64,  # How much faster than its row's tempo the phase has been running.
    support=np.float64,  # The probability of this peak.
)


@inner_kernel
def _rows_near(belief: Record, row: int) -> tuple[int, int]:
    first, end = int(belief.first_row), int(belief.end_row)
    row = min(max(row, first), end - 1)
    return max(row - _ROW_REACH, first), min(row + _ROW_REACH + 1, end)


@inner_kernel
def _tempo_peak(belief: Record, row: int) -> tuple[float, float]:
    """The mass near a row, and its centre."""
    first, end = _rows_near(belief, row)
    mass, moment = 1e-30, 1e-30 * first
    for near in range(first, end):
        mass += belief.by_tempo[near]
        moment += belief.by_tempo[near] * near
    return mass, moment / mass


@inner_kernel
def _phase_peak(e: Record, centre: int) -> tuple[float, float]:
    mass, moment = 1e-30, 0.0
    for off in range(-_BIN_REACH, _BIN_REACH + 1):
        here = e.by_phase[PHASES + centre % PHASES + off]
        mass += here
        moment += here * off
    return mass, centre + moment / mass


@inner_kernel
def _sum_rows_near(e: Record, belief: Record, row: int) -> None:
    first, end = _rows_near(belief, row)
    by_phase = zeros(PHASES)
    for near in range(first, end):
        by_phase += load(belief.belief, (near + 1) * PHASES, PHASES)
    for turn in range(3):
        store(e.by_phase, turn * PHASES, by_phase)


@inner_kernel
def read_estimate(e: Record, belief: Record) -> None:
    likeliest = 0
    for row in range(TEMPI):
        if belief.by_tempo[row] > belief.by_tempo[likeliest]:
            likeliest = row
    rival_mass, rival_row = _tempo_peak(belief, likeliest)
    mass, row = _tempo_peak(belief, int(e.row + 0.5))
    e.row = rival_row if rival_mass > _TEMPO_LOYALTY * mass else row
    # Rows are 2.5% apart, so the phase's own speed gives the last digits of the tempo.
    e.gain *= abs(e.row - row) < _ROW_REACH
    e.period_s = 60 / TEMPI_BPM[0] * np.exp(-ROW_LOG_RATIO * e.row - e.gain)

    _sum_rows_near(e, belief, int(e.row + 0.5))
    likeliest = 0
    for phase_bin in range(PHASES):
        if e.by_phase[phase_bin] > e.by_phase[likeliest]:
            likeliest = phase_bin
    rival_mass, rival_bin = _phase_peak(e, likeliest)
    expected = e.phase + STEP_S / e.period_s
    mass, centre = _phase_peak(e, int(expected * PHASES + 0.5))
    if rival_mass > _PHASE_LOYALTY * mass:
        mass, centre = rival_mass, rival_bin
    centre = _phase_peak(e, int(centre + PHASES + 0.5))[1]
    e.phase, e.support = centre / PHASES % 1.0, mass / belief.total
    slip_s = ((e.phase - expected + 0.5) % 1.0 - 0.5) * e.period_s
    if abs(slip_s) < _LARGEST_SLIP_S:
        e.gain += _GAIN_RATE * slip_s / STEP_S
        e.gain = min(max(e.gain, -ROW_LOG_RATIO), ROW_LOG_RATIO)


@inner_kernel
def beat_probability(belief: Record, ahead_s: float) -> float:
    """The probability that a beat falls within `HIT_S` of a moment this far ahead."""
    mass = 0.0
    for row in range(belief.first_row, belief.end_row):
        beats_per_s = TEMPI_BPM[row] / 60
        turn, reach = f32(ahead_s * beats_per_s), f32(HIT_S * beats_per_s)
        for phase_bin in range(PHASES):
            phase = f32(phase_bin) / f32(PHASES) + turn
            if abs(phase - np.rint(phase)) < reach:
                mass += belief.belief[row + 1, phase_bin]
    return mass / belief.total


@inner_kernel
def peak_near(
    e: Record, belief: Record, period_s: float, phase: float, phases: int
) -> tuple[float, float, float]:
    """The belief's peak nearest to a tempo and phase, however small that peak is.

    With `phases` above 1, the best of that many evenly spaced phases is taken. Returns the
    peak's probability, how far it is ahead of the phase, and its width, both in its own beats.
    """
    row = int(np.floor(np.log(60 / period_s / TEMPI_BPM[0]) / ROW_LOG_RATIO + 0.5))
    if not belief.first_row - _ROW_REACH <= row < belief.end_row + _ROW_REACH:
        return 0.0, 0.0, 0.0
    _sum_rows_near(e, belief, row)
    best_mass = best_centre = ahead_bins = 0.0
    for turn in range(phases):
        start = (phase + turn / phases) % 1.0 * PHASES + PHASES
        centre = _phase_peak(e, int(start + 0.5))[1]
        mass, centre = _phase_peak(e, int(centre + 0.5))
        if mass > best_mass:
            best_mass, best_centre, ahead_bins = mass, centre, centre - start
    middle, moment = int(best_centre + 0.5), 0.0
    for off in range(-_BIN_REACH, _BIN_REACH + 1):
        moment += e.by_phase[PHASES + middle % PHASES + off] * (middle + off - best_centre) ** 2
    return best_mass / belief.total, ahead_bins / PHASES, np.sqrt(moment / best_mass) / PHASES
