"""The front end, onsets, patterns and networks, on signals whose answers are known."""

import numpy as np
import pytest
import soundfile
import soxr

from rtcue.similar import auditory, patterns
from rtcue.similar.auditory import FRAME_RATE_HZ, RATE_HZ
from rtcue.similar.model import load_model
from rtcue.similar.onsets import find_onsets
from rtcue.similar.passages import passages
from rtcue.similar.song import describe
from rtcue.similar.train import Design, fit_network
from rtcue.synth import synthesise

TIMES_S = np.arange(5 * RATE_HZ) / RATE_HZ


def tone(hz):
    return (np.sqrt(2) * np.sin(2 * np.pi * hz * TIMES_S)).astype(np.float32)


def onsets_s(audio):
    changes = auditory.loudness_changes(auditory.loudness(audio / audio.std()))
    return find_onsets(changes) / FRAME_RATE_HZ


@pytest.fixture
def wav(tmp_path):
    def save(samples, rate_hz=RATE_HZ):
        soundfile.write(tmp_path / "a.wav", samples, rate_hz, "FLOAT")
        return tmp_path / "a.wav"

    return save


def test_loudness_is_one_sone_at_40_db_and_doubles_every_ten():
    assert auditory.sones(np.array([0.0, 40, 50, 70])) == pytest.approx([0, 1, 2, 8])


def test_the_ear_favours_3_khz():
    low, middle, high = (auditory.loudness(tone(hz))[100].max() for hz in (100, 3300, 9000))
    assert middle > 2 * max(low, high)


def test_masking_spreads_upwards():
    bands = auditory.loudness(tone(1500))[100]
    assert bands[bands.argmax() + 3] > 2 * bands[bands.argmax() - 3]


@pytest.mark.parametrize("bpm", [70, 123, 190])
def test_one_onset_a_click_even_as_the_level_falls(bpm):
    music = synthesise(bpm, 8, RATE_HZ, pattern="click")
    fading = music.samples * np.geomspace(1, 0.05, len(music.samples), dtype=np.float32)
    assert onsets_s(fading) == pytest.approx(music.beats_s, abs=0.03)


@pytest.mark.parametrize(("gap_s", "count"), [(0.04, 4), (0.15, 8)])
def test_onsets_in_different_bands_merge_within_the_least_interval(gap_s, count):
    def strokes(delay_s):
        return np.exp(-((TIMES_S - delay_s) % 1) / 0.02) * (TIMES_S >= 1)

    assert len(onsets_s(tone(150) * strokes(0.2) + tone(5000) * strokes(0.2 + gap_s))) == count


@pytest.mark.parametrize("hz", [12, 40, 90])
def test_timbre_patterns_resolve_modulations_past_the_live_hop(wav, hz):
    (passage,) = passages(wav(0.1 * tone(3000) * (1 + 0.4 * np.sin(2 * np.pi * hz * TIMES_S))))
    cosines = patterns.timbre_trap(passage).reshape(-1, auditory.BANDS, 49)
    strongest = np.square(cosines[len(cosines) // 2]).sum(axis=0).argmax()
    # A window of a quarter of a second resolves 4 Hz.
    assert 4 + 2 * strongest == pytest.approx(hz, abs=4)


def test_rhythm_patterns_resolve_beat_rates(wav):
    (passage,) = passages(wav(0.1 * tone(1000) * (1 + 0.8 * np.sin(2 * np.pi * 2.5 * TIMES_S))))
    cosines = patterns.rhythm_trap(passage).reshape(-1, 6, 13)
    assert 1 + np.square(cosines).sum(axis=(0, 1)).argmax() / 4 == pytest.approx(2.5, abs=0.25)


def test_rhythm_ignores_tempo_and_hears_the_groove(wav):
    def song(pattern, bpm, seed):
        music = synthesise(bpm, 16, RATE_HZ, pattern=pattern, seed=seed)
        found = describe(wav(music.samples), load_model())
        assert found.bpm == pytest.approx(bpm, rel=0.01)
        return found.vectors["rhythm"]

    slow, fast = song("backbeat", 104, 0), song("backbeat", 132, 1)
    assert slow @ fast > max(0.8, slow @ song("funk", 104, 0), slow @ song("house", 104, 0))


def test_level_rate_channels_offset_and_bad_samples_do_not_matter(wav):
    mono = synthesise(118, 10, 44100, bass=True, chords=True).samples
    plain = describe(wav(mono, 44100), load_model())
    other = 0.05 * soxr.resample(mono, 44100, 48000)[:, None] * [1, -1]
    other[[5, 9]] = [[np.nan], [np.inf]]
    changed = describe(wav(other + np.array([0.001, -0.001]), 48000), load_model())
    assert plain.vectors["timbre"] @ changed.vectors["timbre"] > 0.99
    assert plain.vectors["rhythm"] @ changed.vectors["rhythm"] > 0.9


def test_a_drone_has_vectors_too(wav):
    song = describe(wav(0.1 * tone(220)), load_model())
    assert [np.linalg.norm(v) for v in song.vectors.values()] == pytest.approx([1, 1])


def test_a_long_file_is_heard_in_passages_and_its_silence_is_left_out(wav, monkeypatch):
    monkeypatch.setattr("rtcue.similar.passages.PASSAGE_S", 6)
    music = synthesise(120, 18, RATE_HZ, pattern="kick", start_s=6.25)
    _, last = passages(wav(music.samples))
    assert last.beat_frames / FRAME_RATE_HZ % 0.5 == pytest.approx(0.25, abs=0.03)
    assert len(last.beat_frames) >= 11


def test_a_network_learns_several_labels_a_pattern_and_decorrelates_them():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(12000, 3))
    mixed = (causes @ rng.normal(size=(3, 20)) * np.geomspace(1, 1e3, 20) + 50).astype(np.float32)
    network = fit_network(mixed, causes > 0, Design(3, 32, 8, standardised=True), seed=0)
    assert np.mean((network.activations(mixed, hidden=False) > 0.5) == (causes > 0)) > 0.95
    for hidden in (True, False):
        features = network.features(mixed, hidden)
        assert np.corrcoef(features.T) == pytest.approx(np.eye(features.shape[1]), abs=0.01)
        assert features.mean(axis=0) == pytest.approx(0, abs=1e-3)
