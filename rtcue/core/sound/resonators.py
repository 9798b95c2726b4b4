"""A bank of second-order gammatone filters, which gives each band's power every 4 ms.

The tracker's spectrum has a 23 ms window and a 12 ms hop, which is too late for a light that must
flash with a drum. These filters run on each sample, at the input's own rate.
"""

import numpy as np

from rtcue.config.tracker import MAX_CHANNELS
from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout

FRAME_S = 0.004
BANDS = 24
CENTRES_HZ = np.geomspace(40 + 120, 8000 + 120, BANDS) - 120

_HALF_WIDTHS_HZ = 0.075 * (CENTRES_HZ + 200)
# Anything louder is a fault, not sound; the bound leaves room for floats on a 16-bit scale.
_LOUDEST = f32(2.0**16)
# Without this, silence would decay into subnormal numbers, which are very slow to compute with.
_BIAS = f32(1e-12)

_BAND_ROW = (f32, BANDS)
_CHANNEL = layout(
    first_real=_BAND_ROW,
    first_imag=_BAND_ROW,
    second_real=_BAND_ROW,
    second_imag=_BAND_ROW,
    last_sample=f32,
)
RESONATORS = layout(
    pole_real=_BAND_ROW,
    pole_imag=_BAND_ROW,
    gain=_BAND_ROW,
    total=_BAND_ROW,
    power=_BAND_ROW,
    channels=(_CHANNEL, MAX_CHANNELS),
    frame_samples=np.int64,
    filled_samples=np.int64,
)


def prepare_resonators(bank: Record, rate_hz: float) -> None:
    """A sine at a band's centre gives its mean square. Bands above the rate's reach move down."""
    turns = 2 * np.pi * np.minimum(CENTRES_HZ / rate_hz, 0.42)
    radii = np.exp(-2 * np.pi * _HALF_WIDTHS_HZ / rate_hz)
    responses = 2 * np.sin(turns / 2) / (1 - radii) ** 2
    bank["frame_samples"] = frame_samples = round(FRAME_S * rate_hz)
    bank["pole_real"], bank["pole_imag"] = radii * np.cos(turns), radii * np.sin(turns)
    bank["gain"] = 2 / responses**2 / frame_samples


@inner_kernel
def _ring(bank: Record, c: Record, sample: np.float32) -> None:
    # Differencing keeps a loud bass out of the skirts of the high bands.
    rise = sample - c.last_sample + _BIAS
    c.last_sample = sample
    for b in range(BANDS):
        cos, sin = bank.pole_real[b], bank.pole_imag[b]
        first_real = cos * c.first_real[b] - sin * c.first_imag[b] + rise
        first_imag = cos * c.first_imag[b] + sin * c.first_real[b]
        real = cos * c.second_real[b] - sin * c.second_imag[b] + first_real
        imag = cos * c.second_imag[b] + sin * c.second_real[b] + first_imag
        c.first_real[b], c.first_imag[b] = first_real, first_imag
        c.second_real[b], c.second_imag[b] = real, imag
        bank.total[b] += real * real + imag * imag


@inner_kernel
def fill_frame(bank: Record, block: Floats, start: int) -> tuple[int, bool]:
    """Take rows of (samples, channels) from `start` until a frame is full or the block ends.

    Returns the next row to take, and whether `bank.power` now holds a new frame. The channels'
    powers are added, so that one of reversed polarity cancels nothing.
    """
    end = min(start + bank.frame_samples - bank.filled_samples, len(block))
    for channel in range(block.shape[1]):
        for row in range(start, end):
            sample = block[row, channel]
            _ring(bank, bank.channels[channel], sample if abs(sample) < _LOUDEST else f32(0))
    bank.filled_samples += end - start
    if bank.filled_samples < bank.frame_samples:
        return end, False
    for b in range(BANDS):
        bank.power[b] = bank.total[b] * bank.gain[b]
        bank.total[b] = 0
    bank.filled_samples = 0
    return end, True
