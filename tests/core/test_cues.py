"""Each cue against a reference in float64, made from the samples with numpy and scipy alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import fft, signal, stats

from rtcue.core.cues import BASE_NAMES, CUE_NAMES, CUES, GROUPS, prepare_cues
from rtcue.core.cues.sets import CUE_SETS, expand_cues
from rtcue.core.kernel import new_record
from rtcue.core.spectrum import SPECTRUM
from rtcue.errors import RtcueError
from rtcue.evaluation.features import frame_features
from rtcue.synth import synthesise

RATE = 44100
HZ = np.arange(513) * RATE / 1024


@pytest.fixture(scope="module")
def samples():
    music = synthesise(130, 3, bass=True, chords=True, start_s=0.2).samples
    return music + np.random.default_rng(0).normal(0, 1e-3, len(music)).astype(np.float32)


@pytest.fixture(scope="module")
def cues(samples):
    return frame_features(samples, RATE)


@pytest.fixture(scope="module")
def bins(samples):
    frames = np.lib.stride_tricks.sliding_window_view(np.append(np.zeros(512), samples), 1024)
    return fft.rfft(frames[::512] * signal.get_window("hann", 1024)) / 256


def table(cues, names):
    return np.stack([cues[name] for name in names], axis=1).astype(float)


def triangles(edges_hz):
    """No side is narrower than the spacing of the bins."""
    corners = np.lib.stride_tricks.sliding_window_view(edges_hz, 3)
    widened = [[min(low, mid - HZ[1]), mid, max(high, mid + HZ[1])] for low, mid, high in corners]
    return np.array([np.interp(HZ, corner, [0, 1, 0]) for corner in widened])


def variations(values):
    before = np.vstack([np.zeros_like(values[:1]), values[:-1]])
    rate = 512 / RATE / 2
    usual = signal.lfilter([rate], [1, rate - 1], np.abs(values), axis=0)
    rise = np.maximum(values - before, 0)
    return rise, np.log1p(rise / (np.abs(before) + 0.1 * usual + 1e-27))


def erb_power(bins):
    rates = np.linspace(*21.4 * np.log10(1 + np.array([50, 20000]) / 228.8), 38)
    return np.abs(bins) ** 2 @ triangles((10 ** (rates / 21.4) - 1) * 228.8).T


@pytest.mark.parametrize(
    ("group", "edges_hz"),
    [
        ("energy", [0, 22050]),
        ("dixon", [0, 100, 216.1, 467.2, 1009.8, 2182.8, 4718.1, 10199.6, 22050]),
        ("scheirer", [0, 200, 400, 800, 1600, 3200, 22050]),
    ],
)
def test_wide_bands(cues, bins, group, edges_hz):
    expected = [np.histogram(HZ, edges_hz, weights=np.abs(row) ** 2)[0] for row in bins]
    np.testing.assert_allclose(table(cues, GROUPS[group].names), expected, rtol=1e-3)


def test_erb_bands(cues, bins):
    np.testing.assert_allclose(table(cues, GROUPS["erb"].names), erb_power(bins), rtol=1e-3)


def test_klapuri_registers(cues, bins):
    expected = variations(erb_power(bins))[1].reshape(-1, 4, 9).sum(axis=2)
    np.testing.assert_allclose(table(cues, CUE_SETS["FS4"]), expected, atol=1e-3)


def test_onset_functions(cues, bins):
    size, phase = np.abs(bins), np.unwrap(np.angle(bins), axis=0)
    predicted = size[1:-1] * np.exp(1j * (2 * phase[1:-1] - phase[:-2]))
    expected = [
        np.sum(np.maximum(size[2:] - size[1:-1], 0) ** 2, axis=1),
        np.abs(bins[2:] - predicted).sum(axis=1),
        np.abs(np.angle(np.exp(1j * np.diff(phase, 2, axis=0)))).mean(axis=1),
    ]
    np.testing.assert_allclose(table(cues, CUE_SETS["FS10"])[2:].T, expected, rtol=1e-3)


def test_spectral_features(cues, bins):
    def describe(size):
        places = signal.find_peaks(size, height=size.mean())[0]
        peaks = size[places]
        around = np.convolve(peaks, np.ones(3) / 3)[2:-2]
        return [
            size.mean(),
            stats.gmean(size),
            stats.gmean(size) / size.mean(),
            np.sum(size[HZ < 100] ** 2) / np.sum(size**2),
            stats.kurtosis(size, fisher=False),
            stats.skew(size),
            peaks.mean(),
            np.average(HZ[places], weights=peaks),
            np.abs(peaks[1:-1] - around).sum() / peaks.sum(),
        ]

    expected = [describe(size) for size in np.abs(bins)]
    np.testing.assert_allclose(table(cues, CUE_SETS["FS11"]), expected, rtol=1e-3)


def test_mfccs(cues, bins):
    mels = np.linspace(0, 2595 * np.log10(1 + 22050 / 700), 22)
    power = np.abs(bins) ** 2 @ triangles(700 * (10 ** (mels / 2595) - 1)).T
    expected = fft.dct(np.log(power))[:, :13] / np.sqrt(40)
    np.testing.assert_allclose(table(cues, GROUPS["mfcc"].names), expected, atol=2e-3)


@pytest.mark.parametrize("group", GROUPS.values(), ids=GROUPS)
def test_both_measures_of_variation(cues, group):
    rise, growth = variations(table(cues, group.names))
    np.testing.assert_allclose(table(cues, group.cues(".rise")), rise, rtol=1e-6)
    if not group.logarithmic:
        np.testing.assert_allclose(table(cues, group.cues(".growth")), growth, atol=1e-4)


@pytest.mark.parametrize("gain", [2.0**-12, 2.0**15])
def test_the_level_changes_no_z_score(samples, cues, gain):
    ours, theirs = cues.matrix[1:], frame_features(samples * gain, RATE).matrix[1:]
    np.testing.assert_allclose(*stats.zscore(np.array([ours, theirs], float), axis=1), atol=0.01)


def odd_sound(kind, rng):
    return {
        "silence": np.zeros(3000),
        "constant": np.ones(3000),
        "impulse": signal.unit_impulse(3000, "mid"),
        "nyquist": (-1.0) ** np.arange(3000),
        "noise": rng.uniform(-1, 1, 3000),
    }[kind]


KINDS = st.sampled_from(["silence", "constant", "impulse", "nyquist", "noise"])


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(KINDS, st.integers(-13, 4)), min_size=1, max_size=6))
def test_values_stay_finite(parts):
    rng = np.random.default_rng(0)
    sound = np.concatenate([odd_sound(kind, rng) * 10.0**power for kind, power in parts])
    assert np.isfinite(frame_features(sound, RATE).matrix).all()


def test_nothing_varies_in_a_long_silence():
    cues = frame_features(np.zeros(60 * 8000), 8000)
    assert np.isfinite(cues.matrix).all()
    assert not table(cues, [name for name in CUE_NAMES if name not in BASE_NAMES])[1:].any()


def test_the_sets_have_the_papers_dimensions():
    sizes = [len(expand_cues([f"FS{number}"])) for number in range(1, 19)]
    assert sizes == [1, 8, 6, 4, 36, 17, 1, 1, 1, 3, 9, 9, 9, 1, 12, 12, len(CUE_NAMES), 59]
    assert len(CUE_NAMES) >= 274


@pytest.mark.parametrize("name", CUE_SETS)
def test_a_set_has_the_same_values_alone_as_among_all(samples, cues, name):
    alone = frame_features(samples, RATE, name)
    np.testing.assert_array_equal(alone.matrix, table(cues, CUE_SETS[name]))


def test_only_the_groups_needed_are_measured():
    state, spectrum = new_record(CUES), new_record(SPECTRUM)
    prepare_cues(state, spectrum, expand_cues(["FS5", "mfcc_2.rise"]))
    assert [name for name, on in zip(GROUPS, state["enabled"], strict=True) if on] == [
        "erb",
        "mfcc",
    ]
    assert not spectrum["wants_semitones"]


def test_names_ignore_case_and_repeats():
    assert expand_cues(["fs1", "ENERGY", "note_c2"]) == ("energy", "note_C2")


def test_a_wrong_name_is_told_the_nearest_and_the_sets():
    with pytest.raises(RtcueError, match=r"'flatnes'.*did you mean 'flatness'.*FS18"):
        expand_cues(["flatnes"])
