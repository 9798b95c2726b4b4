"""The kernels before the cues, each against numpy or scipy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, special

from rtcue.core import vector
from rtcue.core.audio.intake import INTAKE, prepare_intake, take
from rtcue.core.bands import BANK, apply_bank, prepare_bank, triangles
from rtcue.core.kernel import new_record
from rtcue.core.spectrum import SPECTRUM, prepare_spectrum, update_spectrum

RATES = [8000, 11025, 16000, 22050, 32000, 44100, 44101, 48000, 88200, 96000, 176400, 192000]
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def noise(*shape):
    return np.random.default_rng(0).uniform(-0.5, 0.5, shape).astype(np.float32)


def run_intake(samples, rate_hz, block_frames=10**9):
    """The hops joined up, how many samples had been taken at each, and the state."""
    intake = new_record(INTAKE)
    prepare_intake(intake, rate_hz)
    samples = np.array(samples, np.float32).reshape(len(samples), -1)
    hops, taken = [], []
    for start in range(0, len(samples), block_frames):
        block, frame = samples[start : start + block_frames], 0
        while frame < len(block):
            frame, has_hop = take(intake, block.reshape(-1), block.shape[1], frame)
            if has_hop:
                hops.append(intake["hop"].copy())
                taken.append(start + frame)
    return np.concatenate(hops), np.array(taken), intake


def test_log():
    x = np.geomspace(1e-37, 1e38, 2001, dtype=np.float32)
    np.testing.assert_allclose(list(map(vector.log, x)), np.log(x.astype(float)), 1e-6, 1e-6)


def test_exp_and_sigmoid():
    x = np.linspace(-70, 70, 2001, dtype=np.float32)
    limited = x.astype(float).clip(-60, 60)
    np.testing.assert_allclose(list(map(vector.exp, x)), np.exp(limited), 1e-5)
    np.testing.assert_allclose(list(map(vector.sigmoid, x)), special.expit(limited), 1e-5)


@pytest.mark.parametrize("count", [0, 1, 7, 100])
def test_dot_and_copy(count):
    a, b = noise(2, 128)
    assert vector.dot(a, b, count) == pytest.approx(a[:count] @ b[:count], abs=1e-5)
    shifted = np.append(a[3 : 3 + count], a[count:])
    vector.copy(a[3:], a, count)
    np.testing.assert_array_equal(a, shifted)


def test_triangles():
    edges_hz, bins_hz = np.array([100, 250, 700, 900]), np.arange(100) * 10.0
    expected = [np.interp(bins_hz, edges_hz[i : i + 3], [0, 1, 0]) for i in range(2)]
    np.testing.assert_allclose(triangles(edges_hz, bins_hz), expected, atol=1e-12)
    assert triangles(np.array([11, 12, 13]), bins_hz).sum() == pytest.approx(1)


@seeded
@given(st.lists(st.tuples(st.integers(0, 99), st.integers(1, 60)), min_size=1, max_size=12))
def test_a_bank_is_a_matrix_product(spans):
    weights, spectrum = 1 + noise(len(spans), 100), 1 + noise(100)
    for row, (first, width) in zip(weights, spans, strict=True):
        row[:first] = row[first + width :] = 0
    bank, out = new_record(BANK), np.full(len(spans), np.nan, np.float32)
    prepare_bank(bank, weights)
    apply_bank(bank, spectrum, out)
    np.testing.assert_allclose(out, weights @ spectrum, 1e-5)


@pytest.mark.parametrize("rate_hz", RATES)
def test_resampling_keeps_a_tone_in_time_and_holds_back_a_millisecond_at_most(rate_hz):
    def tones(count, rate_hz):
        pitches_hz = np.array([[110], [1234], [2500]])
        return 0.25 * np.sin(2 * np.pi * pitches_hz * np.arange(count) / rate_hz).sum(axis=0)

    resampled, taken, _ = run_intake(tones(rate_hz, rate_hz), rate_hz)
    np.testing.assert_allclose(resampled[100:], tones(len(resampled), 44100)[100:], atol=0.003)
    held_s = taken / rate_hz - 512 * np.arange(1, len(taken) + 1) / 44100
    assert held_s.max() <= 0.00111


@pytest.mark.parametrize("rate_hz", [88200, 96000, 192000])
def test_ultrasound_does_not_fold_down(rate_hz):
    resampled, _, _ = run_intake(np.sin(2 * np.pi * 33000 * np.arange(9000) / rate_hz), rate_hz)
    assert np.abs(resampled[100:]).max() < 0.01


@seeded
@given(st.sampled_from(RATES), st.integers(1, 5), st.integers(1, 3000))
def test_block_size_changes_no_sample(rate_hz, channels, block_frames):
    samples = noise(6000, channels)
    whole, cut = run_intake(samples, rate_hz), run_intake(samples, rate_hz, block_frames)
    np.testing.assert_array_equal(whole[0], cut[0])


@pytest.mark.parametrize("gains", [[1], [1, 0.5], [0, 1], [1, -1], [1, -0.5, 0.25, -1]])
def test_channels_add_up_whatever_their_polarity(gains):
    mono = noise(2048)
    mixed, _, intake = run_intake(np.outer(mono, gains), 44100)
    np.testing.assert_allclose(mixed, mono * np.abs(gains).sum(), atol=1e-6)
    assert intake["peak"] == pytest.approx(np.abs(mono[-512:]).max(), abs=0.02)


def test_samples_that_are_not_sound_become_zero():
    samples = noise(512)
    expected = np.append(np.zeros(5), samples[5:])
    samples[:5] = np.nan, np.inf, -np.inf, 1e30, 1e-40
    np.testing.assert_array_equal(run_intake(samples, 44100)[0], expected)


def run_spectrum(samples):
    spectrum = new_record(SPECTRUM)
    prepare_spectrum(spectrum)
    spectrum["wants_semitones"] = True
    for hop in samples.astype(np.float32).reshape(-1, 512):
        update_spectrum(spectrum, hop)
    return spectrum


def test_power_is_a_periodogram_of_the_last_two_hops():
    samples = noise(5 * 512)
    power = signal.periodogram(samples[-1024:], 1, "hann", None, False, False, "spectrum")[1]
    np.testing.assert_allclose(run_spectrum(samples)["power"], 4 * power[:513], 1e-3)


def test_semitones_equal_those_of_a_long_transform():
    samples = signal.sosfilt(signal.butter(10, 1500, fs=44100, output="sos"), noise(12 * 512))
    # The decimating filter delays the sound by 24.5 samples, which is about 24.
    frame = samples[-4096 - 24 : -24]
    hz, power = signal.periodogram(frame, 44100, "hann", detrend=False, scaling="spectrum")
    expected = 2 * triangles(440 * 2 ** (np.arange(35 - 69, 97 - 69) / 12), hz) @ power
    below_1_khz = slice(48)
    measured = run_spectrum(samples)["semitone_power"]
    np.testing.assert_allclose(measured[below_1_khz], expected[below_1_khz], 0.03)


@pytest.mark.parametrize("note", [48, 69, 83, 95])
def test_a_note_is_strongest_in_its_own_semitone(note):
    tone = np.sin(2 * np.pi * 440 * 2 ** ((note - 69) / 12) * np.arange(12 * 512) / 44100)
    assert np.argmax(run_spectrum(tone)["semitone_power"]) == note - 36
