"""Finds where a sound starts, to a millisecond. The spectra blur that moment over 23 ms."""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.lanes import load, total
from rtcue.core.units import HOP_SAMPLES, RATE_HZ

_SLICE_SAMPLES = 32
_SLICE_S = _SLICE_SAMPLES / RATE_HZ
_SLICES = 512
_AFTER_SLICES = 6
_BEFORE_SLICES = 16
# This share of the loudest moment near by is added to the energy before a rise, so that a faint
# sound out of silence does not win.
_FLOOR = 0.06
_CLEAR_RISE = 2.2

REACH_S = 0.055
"""How far from the expected time an attack is looked for."""
WAIT_S = REACH_S + (_AFTER_SLICES + 1) * _SLICE_S

ENVELOPE = layout(
    # This is the energy of the difference between samples, which leaves out held bass notes.
    energy=(f32, _SLICES),
    slices=np.int64,
    last_sample=f32,
)


@inner_kernel
def extend_envelope(envelope: Record, hop: Floats) -> None:
    first = (hop[0] - envelope.last_sample) ** 2
    for i in range(1, _SLICE_SAMPLES):
        first += (hop[i] - hop[i - 1]) ** 2
    at = envelope.slices % _SLICES
    envelope.energy[at] = first
    for i in range(1, HOP_SAMPLES // _SLICE_SAMPLES):
        start = i * _SLICE_SAMPLES
        change = load(hop, start, _SLICE_SAMPLES) - load(hop, start - 1, _SLICE_SAMPLES)
        envelope.energy[at + i] = total(change * change)
    envelope.slices += HOP_SAMPLES // _SLICE_SAMPLES
    envelope.last_sample = hop[HOP_SAMPLES - 1]


@inner_kernel
def _mean(envelope: Record, first: int, end: int) -> float:
    energy = 0.0
    for i in range(first, end):
        energy += envelope.energy[i & (_SLICES - 1)]
    return energy / (end - first)


@inner_kernel
def find_attack(envelope: Record, near_s: float) -> tuple[float, float]:
    """The time and energy of the sharpest rise near a recent moment; energy 0 if none is clear."""
    first = max(int((near_s - REACH_S) / _SLICE_S), envelope.slices - _SLICES + _BEFORE_SLICES)
    end = min(int((near_s + REACH_S) / _SLICE_S), envelope.slices - _AFTER_SLICES)
    loudest = 1e-30
    for i in range(first, end):
        loudest = max(loudest, _mean(envelope, i, i + _AFTER_SLICES))
    sharpest, start, energy = _CLEAR_RISE, first, 0.0
    for i in range(first, end):
        after = _mean(envelope, i, i + _AFTER_SLICES)
        rise = after / (_mean(envelope, i - _BEFORE_SLICES, i) + _FLOOR * loudest)
        if rise > sharpest:
            sharpest, start, energy = rise, i, after
    # A click shorter than the window rises as sharply from any slice that it follows.
    for _ in range(_AFTER_SLICES):
        if envelope.energy[start & (_SLICES - 1)] < 0.2 * energy:
            start += 1
    return (start + 0.3) * _SLICE_S, energy
