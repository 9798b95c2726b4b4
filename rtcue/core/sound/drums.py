"""Kick and snare strokes, told from the first milliseconds of their attacks by a small network.

`python -m tools.lights.train_drums` makes the weights.
"""

from pathlib import Path

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.sound.resonators import BANDS, FRAME_S
from rtcue.core.vector import dot, log

DRUM_NAMES = ("kick", "snare")
DRUM_COUNT = len(DRUM_NAMES)
WEIGHTS_PATH = Path(__file__).with_name("drums.npz")
SHORTEST_GAP_S = 0.04
"""Strokes on one drum that are closer than this, as in a flam, are one hit."""

# The network sees each band's level at these lags, its recent mean, and its peak over the last
# bars, which says how loud this kit's drums are in that band.
_LAGS_FRAMES = (0, 1, 2, 3, 4, 6, 9)
_KEPT_FRAMES = 16
_MEAN, _PEAK = len(_LAGS_FRAMES) * BANDS, (len(_LAGS_FRAMES) + 1) * BANDS
FEATURE_COUNT = _PEAK + BANDS
HIDDEN = (128, 48)
_FIRST, _SECOND = HIDDEN

_MEAN_RATE = f32(FRAME_S / 0.08)
_PEAK_DECAY = f32(np.exp(-FRAME_S / 3.0))
_QUIETEST_PEAK = f32(1e-6)
_FLOOR = f32(1e-7)
_GAP_FRAMES = round(SHORTEST_GAP_S / FRAME_S)

DRUMS = layout(
    first_weights=(f32, (_FIRST, FEATURE_COUNT)),
    first_biases=(f32, _FIRST),
    second_weights=(f32, (_SECOND, _FIRST)),
    second_biases=(f32, _SECOND),
    last_weights=(f32, (DRUM_COUNT, _SECOND)),
    last_biases=(f32, DRUM_COUNT),
    features=(f32, FEATURE_COUNT),
    first=(f32, _FIRST),
    second=(f32, _SECOND),
    powers=(f32, (_KEPT_FRAMES, BANDS)),
    mean=(f32, BANDS),
    band_peak=(f32, BANDS),
    peak=f32,
    frames=np.int64,
    hit_frame=(np.int64, DRUM_COUNT),
    loudest_hit=(f32, DRUM_COUNT),
    strength=(f32, DRUM_COUNT),
)


def prepare_drums(drums: Record) -> None:
    with np.load(WEIGHTS_PATH) as weights:
        for name in weights:
            drums[name] = weights[name]
    drums["hit_frame"] = -_GAP_FRAMES


@inner_kernel
def _level(power: np.float32) -> np.float32:
    """From about -2 for silence to 2 for the peak."""
    return log(power + _FLOOR) * f32(0.25) + f32(2)


@inner_kernel
def extract_drum_features(d: Record, power: Floats) -> None:
    d.frames += 1
    total = f32(0)
    for b in range(BANDS):
        total += power[b]
        d.powers[d.frames % _KEPT_FRAMES, b] = power[b]
        d.mean[b] += _MEAN_RATE * (power[b] - d.mean[b])
        d.band_peak[b] = max(d.band_peak[b] * _PEAK_DECAY, power[b])
    d.peak = max(d.peak * _PEAK_DECAY, total, _QUIETEST_PEAK)
    gain = f32(1) / d.peak
    for index, lag in enumerate(_LAGS_FRAMES):
        row = d.powers[(d.frames - lag) % _KEPT_FRAMES]
        for b in range(BANDS):
            d.features[index * BANDS + b] = _level(row[b] * gain)
    for b in range(BANDS):
        d.features[_MEAN + b] = _level(d.mean[b] * gain)
        d.features[_PEAK + b] = _level(d.band_peak[b] * gain)


@inner_kernel
def _strength(d: Record, drum: int) -> np.float32:
    """The amplitude of the last few frames against that of this drum's loudest recent hit."""
    power = f32(0)
    for lag in range(3):
        for b in range(BANDS):
            power += d.powers[(d.frames - lag) % _KEPT_FRAMES, b]
    faded = d.loudest_hit[drum] * _PEAK_DECAY ** f32(d.frames - d.hit_frame[drum])
    d.loudest_hit[drum] = max(faded, power, _FLOOR * _QUIETEST_PEAK)
    return max(np.sqrt(power / d.loudest_hit[drum]), f32(0.01))


@inner_kernel
def hear_drums(d: Record, power: Floats) -> None:
    """Take a frame. `d.strength` is then 0 for each drum that was not hit, and up to 1."""
    extract_drum_features(d, power)
    for i in range(_FIRST):
        total = dot(d.first_weights[i], d.features, FEATURE_COUNT)
        d.first[i] = max(total + d.first_biases[i], f32(0))
    for i in range(_SECOND):
        d.second[i] = max(dot(d.second_weights[i], d.first, _FIRST) + d.second_biases[i], f32(0))
    for drum in range(DRUM_COUNT):
        logit = dot(d.last_weights[drum], d.second, _SECOND) + d.last_biases[drum]
        d.strength[drum] = 0
        if logit > 0 and d.frames >= d.hit_frame[drum] + _GAP_FRAMES:
            d.strength[drum] = _strength(d, drum)
            d.hit_frame[drum] = d.frames
