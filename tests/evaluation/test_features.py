import numpy as np
import pytest
import soundfile

import rtcue
from rtcue.cli import main
from rtcue.core.cues import CUE_NAMES
from rtcue.evaluation import features
from rtcue.synth import synthesise


@pytest.fixture
def song(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples = synthesise(120, 2, 48000, start_s=0.2).samples
    soundfile.write("song.wav", np.stack([samples, samples / 2], axis=1), 48000, "FLOAT")
    return tmp_path / "song.wav"


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["features", *arguments])
    return stop.value.code


def test_a_file_and_its_samples_give_the_same_features(song):
    from_file, from_samples = (
        rtcue.frame_features(song),
        rtcue.frame_features(*soundfile.read(song)),
    )
    assert tuple(from_file) == CUE_NAMES
    np.testing.assert_array_equal(from_file.matrix, from_samples.matrix)


@pytest.mark.parametrize("rate_hz", [8000, 44100, 96000])
def test_a_click_is_in_the_frame_nearest_to_its_time(rate_hz):
    samples = np.zeros(rate_hz)
    samples[rate_hz // 2] = 1
    measured = rtcue.frame_features(samples, rate_hz, "energy")
    assert measured.times_s[np.argmax(measured["energy"])] == pytest.approx(0.5, abs=0.0058)


def test_no_samples_give_no_frames():
    assert rtcue.frame_features(np.zeros(0), 44100, "FS5").matrix.shape == (0, 36)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros(9),), "rate_hz must be"),
        ((np.zeros(9), 100), "8000 to 192000"),
        ((np.zeros(9, np.int16), 44100), "floats"),
        ((np.zeros((2, 900)), 44100), r"shape \(2, 900\)"),
        (("song.wav", 44100), "its own rate"),
    ],
)
def test_wrong_input_is_named(arguments, cause):
    with pytest.raises(rtcue.RtcueError, match=cause):
        rtcue.frame_features(*arguments)


def test_too_many_values_are_refused(song, monkeypatch):
    monkeypatch.setattr(features, "MAX_VALUES", 1000)
    with pytest.raises(rtcue.RtcueError, match="fewer cues"):
        rtcue.frame_features(song)


def test_the_command_writes_every_cue_by_name(song):
    assert run("song.wav") == 0
    expected = rtcue.frame_features(song)
    with np.load("song.features.npz") as stored:
        assert list(stored) == ["time_s", *CUE_NAMES]
        np.testing.assert_array_equal(stored["erb_3.growth"], expected["erb_3.growth"])


def test_the_command_writes_chosen_cues_as_csv(song):
    assert run("song.wav", "--cues", "fs1, flatness", "--cues", "FS9", "--out", "a.CSV") == 0
    table = np.genfromtxt("a.CSV", delimiter=",", names=True)
    assert table.dtype.names == ("time_s", "energy", "flatness", "phase_deviation")
    expected = rtcue.frame_features(song, cues="flatness")
    np.testing.assert_allclose(table["flatness"], expected["flatness"], 1e-6)
    np.testing.assert_allclose(table["time_s"], expected.times_s, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.wav"], "missing.wav"),
        (["song.wav", "--out", "song.wav"], ".npz or .csv"),
        (["song.wav", "--cues", "FS19"], "FS18"),
    ],
)
def test_a_fault_is_one_line_and_writes_nothing(song, capsys, arguments, cause):
    assert run(*arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert list(song.parent.iterdir()) == [song]
