"""The network's input, against the same formulas over whole arrays in float64."""

import numpy as np
import pytest
from scipy import signal
from scipy.spatial import distance

from rtcue.core.kernel import new_record
from rtcue.core.model.features import (
    BAND_FEATURES,
    FEATURES,
    extract_band_features,
    extract_pitch_features,
)

STEPS = 200
STEP_S = 1024 / 44100


def perceive(bands, notes):
    state, rows = new_record(FEATURES), []
    for hops, semitones in zip(bands.astype(np.float32), notes.astype(np.float32), strict=True):
        extract_band_features(state, *hops)
        extract_pitch_features(state, semitones)
        rows.append(state["values"].copy())
    return np.array(rows)


@pytest.fixture(scope="module")
def power():
    rng = np.random.default_rng(0)
    return rng.lognormal(-12, 3, (STEPS, 2, 36)), rng.lognormal(-12, 3, (STEPS, 60))


def smoothed(values, rate):
    return signal.lfilter([rate], [1, rate - 1], values, axis=0)


def delayed(values):
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def fading_peak(values):
    decay = np.exp(-np.arange(STEPS) * STEP_S / 2)
    return np.maximum.accumulate(values / decay) * decay


def band_peak(bands):
    return fading_peak(bands[..., :32].max(axis=1).sum(axis=1))


def test_band_features(power):
    bands, peak = power[0][..., :32], band_peak(power[0])[:, None, None]
    hops = np.hstack([delayed(bands), bands]) / peak + 3e-7
    before, now = hops[:, :2].mean(axis=1), hops[:, 2:].mean(axis=1)
    level = np.log(now / 3e-7)
    hop_rise = np.diff(np.log(hops[:, 1:]), axis=1).clip(0).reshape(STEPS, 8, 8)
    expected = [
        level / 4 - 2,
        2 * np.log1p(np.log(now / before).clip(0)),
        (level - smoothed(level, STEP_S / 0.8)) / 2,
        2 * np.log1p(1.5 * hop_rise.mean(axis=2)),
    ]
    np.testing.assert_allclose(perceive(*power)[:, :BAND_FEATURES], np.hstack(expected), atol=1e-3)


def test_note_features(power):
    bands, notes = power
    notes = notes / fading_peak(np.maximum(notes.sum(axis=1), band_peak(bands) / 1000))[:, None]
    levels, expected = np.log1p(notes / 3e-4), []
    for rate in (0.6, STEP_S / 0.25, STEP_S / 1.0):
        past = np.pad(delayed(smoothed(levels, rate)), ((0, 0), (1, 1)))
        before = np.max([past[:, 1:-1], 0.8 * past[:, :-2], 0.8 * past[:, 2:]], axis=0)
        expected += list(1.2 * np.log1p((levels - before).clip(0).reshape(-1, 10, 6).sum(2)).T)
    octaves = np.sqrt(notes).reshape(STEPS, 5, 12)
    chromas = [smoothed(part.sum(axis=1), 0.35) for part in np.split(octaves, [2], axis=1)]
    for chroma in chromas:
        for memory_s in (0.2, 0.6, 1.8):
            past = smoothed(chroma, STEP_S / memory_s)
            change = [1, *map(distance.cosine, chroma[1:], past)]
            expected.append(6 * np.sqrt(change) - 1)
    for chroma in chromas:
        expected.append([8 * distance.cosine(row, np.ones(12)) for row in chroma])
        expected.append(2 * np.sqrt(chroma.max(axis=1)))
    np.testing.assert_allclose(perceive(*power)[:, BAND_FEATURES:].T, expected, atol=1e-3)


@pytest.mark.parametrize("gain", [1e-6, 1e9])
def test_the_level_changes_nothing(power, gain):
    bands, notes = power
    np.testing.assert_allclose(perceive(bands * gain, notes * gain), perceive(*power), atol=1e-3)


def test_a_long_silence_leaves_finite_values():
    assert np.isfinite(perceive(np.zeros((5000, 2, 36)), np.zeros((5000, 60)))).all()
