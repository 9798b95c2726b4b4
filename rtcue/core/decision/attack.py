"""Finds where a sound starts, to a millisecond. The spectra blur that moment over 23 ms."""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.lanes import load, total
from rtcue.core.units import HOP_SAMPLES, RATE_HZ

_SLICE_SAMPLES = 32
_SLICE_S = _SLICE_SAMPLES / RATE_HZ
_SLICES = 512
_HOP_SLICES = HOP_SAMPLES // _SLICE_SAMPLES
_AFTER_SLICES = 6
_BEFORE_SLICES = 16
# This share of the loudest moment near by is added to the energy before a rise, so that a faint
# sound out of silence does not win.
_FLOOR = 0.06
_CLEAR_RISE = 2.2
_APART_SLICES = 10
_LOUDER = 2.0
# A sharp attack rises this far above the hop before it and a share of the usual energy.
_SHARP_RISE = 4.0
_USUAL_SHARE = 0.4
_USUAL_RATE = 0.025
_SHARP_SLICES = 4

REACH_S = 0.055
"""How far from the expected time an attack is looked for."""
WAIT_S = REACH_S + (_AFTER_SLICES + 1) * _SLICE_S

ENVELOPE = layout(
    # This is the energy of the difference between samples, which leaves out held bass notes.
    energy=(f32, _SLICES),
    slices=np.int64,
    last_sample=f32,
    last_energy=np.float64,  # The mean energy of a slice in the last hop,
    usual_energy=np.float64,  # and in about the last half second.
    sharp_s=np.float64,  # When there was last a sharp attack, on a beat or off it.
)


@inner_kernel
def _note_sharp_attack(envelope: Record) -> None:
    loudest = mean = 0.0
    for first in range(envelope.slices - _HOP_SLICES, envelope.slices, _SHARP_SLICES):
        energy = _mean(envelope, first, first + _SHARP_SLICES)
        loudest, mean = max(loudest, energy), mean + energy * _SHARP_SLICES / _HOP_SLICES
    if loudest > _SHARP_RISE * (envelope.last_energy + _USUAL_SHARE * envelope.usual_energy):
        envelope.sharp_s = envelope.slices * _SLICE_S
    envelope.last_energy = mean
    envelope.usual_energy += _USUAL_RATE * (mean + 1e-30 - envelope.usual_energy)


@inner_kernel
def extend_envelope(envelope: Record, hop: Floats) -> None:
    first = (hop[0] - envelope.last_sample) ** 2
    for i in range(1, _SLICE_SAMPLES):
        first += (hop[i] - hop[i - 1]) ** 2
    at = envelope.slices % _SLICES
    envelope.energy[at] = first
    for i in range(1, _HOP_SLICES):
        start = i * _SLICE_SAMPLES
        change = load(hop, start, _SLICE_SAMPLES) - load(hop, start - 1, _SLICE_SAMPLES)
        envelope.energy[at + i] = total(change * change)
    envelope.slices += _HOP_SLICES
    envelope.last_sample = hop[HOP_SAMPLES - 1]
    _note_sharp_attack(envelope)


@inner_kernel
def _mean(envelope: Record, first: int, end: int) -> float:
    energy = 0.0
    for i in range(first, end):
        energy += envelope.energy[i & (_SLICES - 1)]
    return energy / (end - first)


@inner_kernel
def _sharpest_rise(
    envelope: Record, first: int, end: int, floor: float, least_energy: float
) -> tuple[int, float]:
    sharpest, start, energy = _CLEAR_RISE, first, 0.0
    for i in range(first, end):
        after = _mean(envelope, i, i + _AFTER_SLICES)
        rise = after / (_mean(envelope, i - _BEFORE_SLICES, i) + floor)
        if rise > sharpest and after > least_energy:
            sharpest, start, energy = rise, i, after
    return start, energy


@inner_kernel
def find_attack(envelope: Record, near_s: float) -> tuple[float, float]:
    """The time and energy of the sharpest rise near a recent moment; energy 0 if none is clear."""
    first = max(int((near_s - REACH_S) / _SLICE_S), envelope.slices - _SLICES + _BEFORE_SLICES)
    end = min(int((near_s + REACH_S) / _SLICE_S), envelope.slices - _AFTER_SLICES)
    loudest = 1e-30
    for i in range(first, end):
        loudest = max(loudest, _mean(envelope, i, i + _AFTER_SLICES))
    start, energy = _sharpest_rise(envelope, first, end, _FLOOR * loudest, 0.0)
    # The follower's own stroke can come out of quiet just before the band's, which is louder.
    later = _sharpest_rise(envelope, start + _APART_SLICES, end, _FLOOR * loudest, _LOUDER * energy)
    if energy and later[1]:
        start, energy = later
    # A click shorter than the window rises as sharply from any slice that it follows.
    for _ in range(_AFTER_SLICES):
        if envelope.energy[start & (_SLICES - 1)] < 0.2 * energy:
            start += 1
    return (start + 0.3) * _SLICE_S, energy
