import tracemalloc

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from rtcue.config.preset import load_preset
from rtcue.files.recording import Recorder
from rtcue.synth import synthesise
from rtcue.tracker import Tracker

MUSIC = synthesise(124, 10, 22050)


@pytest.fixture
def song(tmp_path):
    soundfile.write(tmp_path / "song.wav", MUSIC.samples, MUSIC.rate_hz, "FLOAT")
    return tmp_path / "song.wav"


def printed_s(outcome):
    assert outcome.status == 0, outcome.err
    return [float(line.split()[0]) for line in outcome.out.splitlines()]


def tracked_s(**settings):
    beats = Tracker(MUSIC.rate_hz, **settings).process(MUSIC.samples)
    assert len(beats) > 10
    return pytest.approx([beat.time_s for beat in beats], abs=1e-6)


def test_prints_the_beats_of_a_tracker_and_writes_nothing(run_rtcue, song):
    assert printed_s(run_rtcue("replay", song)) == tracked_s()
    assert printed_s(run_rtcue("replay", song, "--lead-ms", 200)) == tracked_s(lead_ms=200)
    assert list(song.parent.iterdir()) == [song]


def test_a_plot_leaves_the_beats_as_they_are(run_rtcue, song, tmp_path):
    outcome = run_rtcue("replay", song, "-o", tmp_path / "a.png", "-o", tmp_path / "new/a.beats")
    assert (outcome.status, outcome.out) == (0, "")
    assert (tmp_path / "new/a.beats").read_text() == run_rtcue("replay", song).out
    assert imread(tmp_path / "a.png").std() > 0.1


def test_channels(run_rtcue, tmp_path):
    pair = np.c_[synthesise(90, 10, 22050).samples, MUSIC.samples]
    soundfile.write(tmp_path / "a.wav", pair, MUSIC.rate_hz, "FLOAT")
    assert printed_s(run_rtcue("replay", tmp_path / "a.wav", "--channels", 2)) == tracked_s()
    assert "from 1 to 2" in run_rtcue("replay", tmp_path / "a.wav", "--channels", 3).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "song.wav"], "is an input"),
        (["-o", "a.xlsx"], "choose from .beats"),
        (["--preset", "drumer"], "drummer"),
        (["--lead-ms", "900"], "0 to 500"),
        (["--lead-ms", "soon"], "--lead-ms"),
    ],
)
def test_a_fault_is_one_line_and_nothing_is_written(run_rtcue, song, monkeypatch, flags, cause):
    monkeypatch.chdir(song.parent)
    before = song.read_bytes()
    status, out, err = run_rtcue("replay", song, "-o", "good.csv", *flags)
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert cause in err
    assert [path.read_bytes() for path in song.parent.iterdir()] == [before]


def test_a_recording_repeats_its_controls(run_rtcue, tmp_path):
    settings, frame = load_preset().tracker, 6 * MUSIC.rate_hz
    recorder = Recorder(tmp_path / "gig", MUSIC.rate_hz, 1, settings)
    recorder.add_audio(MUSIC.samples)
    recorder.note("call", frame=frame, method="half", values=[])
    recorder.close()
    tracker = Tracker(MUSIC.rate_hz, settings)
    beats = tracker.process(MUSIC.samples[:frame])
    tracker.half()
    beats += tracker.process(MUSIC.samples[frame:])
    expected_s = pytest.approx([beat.time_s for beat in beats], abs=1e-6)
    assert printed_s(run_rtcue("replay", tmp_path / "gig")) == expected_s != tracked_s().expected


def test_memory_does_not_follow_the_length(run_rtcue, tmp_path):
    peaks = []
    for repeats in (1, 1, 12):
        soundfile.write(tmp_path / "a.wav", np.tile(MUSIC.samples, repeats), MUSIC.rate_hz)
        tracemalloc.start()
        assert run_rtcue("replay", tmp_path / "a.wav", "-o", tmp_path / "b.wav").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < MUSIC.samples.nbytes
