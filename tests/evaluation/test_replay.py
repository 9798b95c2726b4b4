import json
import shutil
import tracemalloc
from dataclasses import asdict, replace

import numpy as np
import pytest
import soundfile
from matplotlib.image import imread

from rtcue.config.preset import load_preset
from rtcue.controls import Configure, Half, Range
from rtcue.core.model.weights import SHIPPED_FOLDER
from rtcue.files.recording import Recorder, TimedControl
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
    recorder.add_control(TimedControl(frame, 6.0, Half()))
    recorder.close()
    tracker = Tracker(MUSIC.rate_hz, settings)
    beats = tracker.process(MUSIC.samples[:frame])
    tracker.half()
    beats += tracker.process(MUSIC.samples[frame:])
    expected_s = pytest.approx([beat.time_s for beat in beats], abs=1e-6)
    assert printed_s(run_rtcue("replay", tmp_path / "gig")) == expected_s != tracked_s().expected


def record(folder, settings, *controls):
    """A recording of the music, with the beats that these settings give."""
    recorder = Recorder(folder, MUSIC.rate_hz, 1, settings)
    recorder.add_audio(MUSIC.samples)
    tracker = Tracker(MUSIC.rate_hz, settings)
    for control in Configure(settings), *controls:
        control.apply(tracker, 0.0)
        recorder.add_control(TimedControl(0, 0.0, control))
    for beat in tracker.process(MUSIC.samples):
        recorder.add_beat(beat)
    recorder.close()
    return folder


def test_a_format_1_recording_repeats_each_kind_of_call(run_rtcue, tmp_path):
    settings = load_preset().tracker
    gig, tracker, beats = record(tmp_path / "gig", settings), Tracker(MUSIC.rate_hz), []
    entries = [{"event": "recording", "format": 1, "rtcue": "0", "settings": asdict(settings)}]
    calls = [("configure", replace(settings, lead_ms=90)), ("set_tempo", 120.0), ("nudge", 9.0)]
    calls += [("tap", 1.9 + count / 2) for count in range(4)]
    calls += [("hold",), ("follow",), ("double",), ("half",), ("resync", 5.9)]
    step = MUSIC.rate_hz // 2
    for index, (method, *values) in enumerate(calls):
        beats += tracker.process(MUSIC.samples[index * step : (index + 1) * step])
        getattr(tracker, method)(*values)
        entries += [
            {"event": "control", "time_s": 0.0, "control": "nudge", "values": [50.0]},
            {"event": "call", "frame": (index + 1) * step, "method": method, "values": values},
        ]
    beats += tracker.process(MUSIC.samples[len(calls) * step :])
    entries += [{"event": "beat", **asdict(beat)} for beat in beats]
    lines = [json.dumps(entry, default=asdict) + "\n" for entry in entries]
    (gig / "events.jsonl").write_text("".join(lines))
    outcome = run_rtcue("replay", gig)
    assert printed_s(outcome) == pytest.approx([beat.time_s for beat in beats], abs=1e-6)
    assert "recorded by rtcue 0," in outcome.err
    assert "different tracker" not in outcome.err


def test_other_weights_are_told_and_missing_ones_give_way_to_a_preset(run_rtcue, tmp_path):
    weights = shutil.copy(SHIPPED_FOLDER / "full.npz", tmp_path / "mine.npz")
    gig = record(tmp_path / "gig", replace(load_preset().tracker, network=str(weights)))
    assert "different tracker" not in run_rtcue("replay", gig).err
    shutil.copy(SHIPPED_FOLDER / "small.npz", weights)
    assert "different tracker" in run_rtcue("replay", gig).err
    weights.unlink()
    status, _, err = run_rtcue("replay", gig)
    assert (status, "mine.npz" in err, "--preset default" in err) == (1, True, True)
    outcome = run_rtcue("replay", gig, "--preset", "light")
    assert printed_s(outcome) == tracked_s(preset="light")
    assert "different tracker" in outcome.err


@pytest.mark.parametrize("cut", ["input.au", "events.jsonl"])
def test_a_recording_that_was_cut_short_is_not_blamed_on_the_tracker(run_rtcue, tmp_path, cut):
    path = record(tmp_path / "gig", load_preset().tracker) / cut
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    status, _, err = run_rtcue("replay", tmp_path / "gig")
    assert (status, "different tracker" in err) == (0, False)


@pytest.mark.parametrize("controls", [(), (Range(60, 130),)])
def test_flags_hold_through_a_recordings_own_settings(run_rtcue, tmp_path, controls):
    gig = record(tmp_path / "gig", load_preset().tracker, *controls)
    slow_s = printed_s(run_rtcue("replay", gig, "--max-bpm", 80))
    assert 60 / np.median(np.diff(slow_s)) == pytest.approx(62, abs=1)
    fast_s = printed_s(run_rtcue("replay", gig, "--min-bpm", 180, "--max-bpm", 280))
    assert 60 / np.median(np.diff(fast_s)) == pytest.approx(248, abs=3)
    assert run_rtcue("replay", gig, "--min-bpm", 180).status == 0


def test_an_unknown_entry_is_named_and_not_skipped(run_rtcue, tmp_path):
    log = record(tmp_path / "gig", load_preset().tracker) / "events.jsonl"
    log.write_text(log.read_text().replace('"control",', '"Control",'))
    status, _, err = run_rtcue("replay", log.parent)
    assert (status, "entry 2: unknown event 'Control'" in err) == (1, True)


def test_a_preset_gives_its_first_songs_tempo(run_rtcue, song, tmp_path):
    (tmp_path / "gig.toml").write_text("[[song]]\nbpm = 62\n")
    for source in song, record(tmp_path / "gig", load_preset().tracker):
        beats_s = printed_s(run_rtcue("replay", source, "--preset", tmp_path / "gig.toml"))
        assert 60 / np.median(np.diff(beats_s)) == pytest.approx(62, abs=1)


def test_memory_does_not_follow_the_length(run_rtcue, tmp_path):
    peaks = []
    for repeats in (1, 1, 12):
        soundfile.write(tmp_path / "a.wav", np.tile(MUSIC.samples, repeats), MUSIC.rate_hz)
        tracemalloc.start()
        assert run_rtcue("replay", tmp_path / "a.wav", "-o", tmp_path / "b.wav").status == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < MUSIC.samples.nbytes
