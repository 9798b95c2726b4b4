"""A polyphase resampler to the engine's rate. It holds back at most 1 ms and shifts nothing."""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, kernel, layout
from rtcue.core.lanes import load, total
from rtcue.core.units import HOP_SAMPLES, RATE_HZ

_PHASES = 256
_TAP_RUN = 16
_MAX_TAPS = 64

RESAMPLER = layout(
    taps=(f32, (_PHASES + 1, _MAX_TAPS)),
    tap_count=np.int64,
    rate_hz=np.float64,
    inputs_per_output=np.float64,
)


def lowpass(offsets: Floats, cutoff: float, half_width: float) -> Floats:
    """A Kaiser-windowed sinc with unit gain along the last axis. Cutoff is in cycles a sample."""
    window = np.i0(6 * np.sqrt(np.maximum(0, 1 - (offsets / half_width) ** 2)))
    taps = np.sinc(2 * cutoff * offsets) * window
    return taps / taps.sum(axis=-1, keepdims=True)


def prepare_resampler(resampler: Record, rate_hz: float) -> None:
    ratio = rate_hz / RATE_HZ
    resampler["rate_hz"], resampler["inputs_per_output"] = rate_hz, ratio
    if rate_hz == RATE_HZ:
        return
    count = _TAP_RUN * max(1, round(ratio))
    offsets = np.arange(count) - (count // 2 - 1) - np.linspace(0, 1, _PHASES + 1)[:, None]
    resampler["taps"][:, :count] = lowpass(offsets, 0.47 / max(1, ratio), count / 2)
    resampler["tap_count"] = count


@kernel
def inputs_needed(resampler: Record, hops: int) -> int:
    """How many input samples complete this many hops."""
    last = int((hops * HOP_SAMPLES - 1) * resampler.inputs_per_output)
    return last + resampler.tap_count // 2 + 1


@kernel
def resample_hop(resampler: Record, mono: Floats, first: int, hop_index: int, hop: Floats) -> None:
    """Fill one hop. `mono[0]` is input sample number `first`."""
    if resampler.tap_count == 0:
        source = mono[hop_index * HOP_SAMPLES - first :]
        for i in range(HOP_SAMPLES):
            hop[i] = source[i]
        return
    # Positions within a hop are fixed-point, with 32 bits of fraction.
    start = hop_index * HOP_SAMPLES * resampler.inputs_per_output
    start -= first + resampler.tap_count // 2 - 1
    position = np.uint64(start * 2.0**32)
    stride = np.uint64(resampler.inputs_per_output * 2.0**32)
    for i in range(HOP_SAMPLES):
        whole = position >> np.uint64(32)
        phase = ((position & np.uint64(2**32 - 1)) + np.uint64(2**23)) >> np.uint64(24)
        taps = np.int64(phase) * _MAX_TAPS
        weighted = load(resampler.taps, taps, _TAP_RUN) * load(mono, whole, _TAP_RUN)
        for run in range(_TAP_RUN, resampler.tap_count, _TAP_RUN):
            samples = load(mono, np.int64(whole) + run, _TAP_RUN)
            weighted += load(resampler.taps, taps + run, _TAP_RUN) * samples
        hop[i] = total(weighted)
        position += stride
