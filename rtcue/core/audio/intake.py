"""Blocks of any size and channel count in, clean mono hops at the engine's rate out.

Samples wait until a whole hop can be made, so how they were cut into blocks changes nothing.
"""

import numpy as np

from rtcue.config.tracker import MAX_CHANNELS
from rtcue.core.audio.resample import RESAMPLER, inputs_needed, prepare_resampler, resample_hop
from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout, new_record
from rtcue.core.units import HOP_S, HOP_SAMPLES
from rtcue.core.vector import copy, dot

_MAX_HOP_INPUTS = 2304  # One hop at 192 kHz, and the resampler's reach.
_KEPT_SAMPLES = 80

# Anything louder is a fault, not sound; the bound leaves room for floats on a 16-bit scale.
_LOUDEST = f32(2.0**16)
# Anything quieter would square to a subnormal number, which is very slow to compute with.
_QUIETEST = f32(1e-12)
_CLIPPED = f32(0.99)
_LEVEL_DECAY = f32(np.exp(-HOP_S / 0.3))
_POLARITY_RATE = f32(HOP_S / 0.5)

INTAKE = layout(
    waiting=(f32, (MAX_CHANNELS, _MAX_HOP_INPUTS)),
    waiting_samples=np.int64,
    channels=np.int64,
    mono=(f32, _KEPT_SAMPLES + _MAX_HOP_INPUTS),
    hop=(f32, HOP_SAMPLES),
    resampler=RESAMPLER,
    agreement=(f32, MAX_CHANNELS),
    energy=(f32, MAX_CHANNELS),
    inverted=(np.uint8, MAX_CHANNELS),
    samples=np.int64,
    hops=np.int64,
    peak=f32,
    clipped_hop=np.int64,
)


def prepare_intake(intake: Record, rate_hz: float) -> None:
    prepare_resampler(intake["resampler"], rate_hz)
    intake["channels"] = 1
    intake["clipped_hop"] = -(2**31)


@inner_kernel
def _clean(x: np.float32) -> np.float32:
    return x if (abs(x) > _QUIETEST) & (abs(x) < _LOUDEST) else f32(0)


@inner_kernel
def _mix(intake: Record) -> None:
    """Add up the channels, turning over any that would cancel those before it."""
    count = intake.waiting_samples
    mono = intake.mono[_KEPT_SAMPLES:]
    # Positive floats order as their bits do, and a maximum of integers vectorises.
    peak_bits = np.int32(0)
    for channel in range(intake.channels):
        row = intake.waiting[channel]
        for i in range(count):
            peak_bits = max(peak_bits, f32(abs(row[i])).view(np.int32))
        if channel == 0:
            copy(row, mono, count)
            continue
        shared, own = dot(row, mono, count), dot(row, row, count)
        if own > 0:
            intake.agreement[channel] += _POLARITY_RATE * (shared - intake.agreement[channel])
            intake.energy[channel] += _POLARITY_RATE * (own - intake.energy[channel])
        # The margin keeps unrelated channels from flipping back and forth, which would click.
        if abs(intake.agreement[channel]) > f32(0.3) * intake.energy[channel]:
            intake.inverted[channel] = intake.agreement[channel] < 0
        sign = f32(-1) if intake.inverted[channel] else f32(1)
        for i in range(count):
            mono[i] += sign * row[i]
    peak = np.int32(peak_bits).view(np.float32)
    if peak >= _CLIPPED:
        intake.clipped_hop = intake.hops
    intake.peak = _clean(max(peak, intake.peak * _LEVEL_DECAY))


@inner_kernel
def _wait(intake: Record, block: Floats, channels: int, start: int, count: int) -> None:
    at = intake.waiting_samples
    if channels != intake.channels:
        for channel in range(intake.channels, channels):
            for i in range(at):
                intake.waiting[channel, i] = 0
        intake.channels = channels
    source = block[start * channels :]
    # Mono and stereo have loops of their own because a constant stride vectorises.
    if channels == 1:
        row = intake.waiting[0, at:]
        for i in range(count):
            row[i] = _clean(source[i])
    elif channels == 2:
        left, right = intake.waiting[0, at:], intake.waiting[1, at:]
        for i in range(count):
            left[i], right[i] = _clean(source[2 * i]), _clean(source[2 * i + 1])
    else:
        for channel in range(channels):
            row = intake.waiting[channel, at:]
            for i in range(count):
                row[i] = _clean(source[i * channels + channel])
    intake.waiting_samples += count
    intake.samples += count


@kernel
def take(intake: Record, block: Floats, channels: int, start: int) -> tuple[int, bool]:
    """Take interleaved frames from `start` until a hop is full or the block ends.

    Returns the next frame to take, and whether `intake.hop` now holds a new hop.
    """
    wanted = inputs_needed(intake.resampler, intake.hops + 1) - intake.samples
    count = min(wanted, len(block) // channels - start)
    _wait(intake, block, channels, start, count)
    if count < wanted:
        return start + count, False
    _mix(intake)
    first = intake.samples - intake.waiting_samples - _KEPT_SAMPLES
    resample_hop(intake.resampler, intake.mono, first, intake.hops, intake.hop)
    copy(intake.mono[intake.waiting_samples :], intake.mono, _KEPT_SAMPLES)
    intake.waiting_samples = 0
    intake.hops += 1
    return start + count, True


@kernel
def _mix_block(intake: Record, block: Floats, channels: int, hop: int, mono: Floats) -> None:
    for start in range(0, len(mono), hop):
        count = min(hop, len(mono) - start)
        _wait(intake, block, channels, start, count)
        _mix(intake)
        copy(intake.mono[_KEPT_SAMPLES:], mono[start:], count)
        intake.waiting_samples = 0


def mix_down(samples: np.ndarray) -> np.ndarray:
    """The mean of (frames, channels), cleaned and turned over as the tracker's input is."""
    mono, channels = np.empty(len(samples), f32), samples.shape[1]
    block = np.require(samples, f32, ["C", "W"]).reshape(-1)
    _mix_block(new_record(INTAKE), block, channels, HOP_SAMPLES, mono)
    mono /= channels
    return mono
