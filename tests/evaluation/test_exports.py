import mido
import numpy as np
import pytest
import soundfile

from rtcue.errors import RtcueError
from rtcue.evaluation.exports import export
from rtcue.evaluation.replay import Replay
from rtcue.events import Beat
from rtcue.files.annotations import read_annotation

RATE_HZ = 16000
# Two beats before the bar is known, bars of four, a long silence, and then bars of three.
BEATS = [
    *(
        Beat(1.3 + 0.512345 * i, 117.1, 0.9, max(i - 2, -1) % 4 + 1 if i > 1 else 0, 4)
        for i in range(12)
    ),
    *(Beat(40.95 + 0.4 * i, 150, 0.5, i % 3 + 1, 3) for i in range(7)),
]
TIMES_S = [beat.time_s for beat in BEATS]


@pytest.fixture
def replay(tmp_path):
    soundfile.write(tmp_path / "in.wav", np.full((44 * RATE_HZ, 2), 0.25), RATE_HZ)
    return Replay(tmp_path / "in.wav", 44, BEATS, [])


@pytest.mark.parametrize("name", ["a.beats", "a.CSV", "a.txt"])
def test_text_reads_back_as_an_annotation(tmp_path, replay, name):
    export(replay, tmp_path / name)
    annotation = read_annotation(tmp_path / name)
    assert annotation.beats_s == pytest.approx(TIMES_S, abs=1e-6)
    assert annotation.beat_in_bar.tolist() == [beat.beat_in_bar for beat in BEATS]


def test_midi_notes_sound_on_the_beats_and_downbeats_start_bars(tmp_path, replay):
    export(replay, tmp_path / "a.mid")
    file = mido.MidiFile(tmp_path / "a.mid")
    messages = list(file)
    is_note = [message.type == "note_on" for message in messages]
    assert np.cumsum([m.time for m in messages])[is_note] == pytest.approx(TIMES_S, abs=2e-6)
    tick, bar_start, bar_ticks, places = 0, 0, 0, []
    for message in file.merged_track:
        tick += message.time
        if message.type == "time_signature":
            assert not bar_ticks or (tick - bar_start) % bar_ticks == 0
            bar_start, bar_ticks = tick, message.numerator * file.ticks_per_beat
        elif message.type == "note_on":
            places.append((tick - bar_start) % bar_ticks / file.ticks_per_beat + 1)
    assert places[2:10] == [1, 2, 3, 4, 1, 2, 3, 4]
    assert places[12:] == [1, 2, 3, 1, 2, 3, 1]


def test_clicks_start_on_the_beats_across_blocks(tmp_path, replay):
    export(replay, tmp_path / "a.flac")
    samples, rate_hz = soundfile.read(tmp_path / "a.flac")
    assert (samples.shape, rate_hz) == ((44 * RATE_HZ, 2), RATE_HZ)
    clicks = np.flatnonzero(np.abs(samples[:, 1] - 0.125) > 1e-3)
    starts = clicks[np.diff(clicks, prepend=0) > 100]
    ends = clicks[np.diff(clicks, append=len(samples)) > 100]
    assert starts.tolist() == [round(time_s * RATE_HZ) for time_s in TIMES_S]
    assert np.all(ends - starts > 0.035 * RATE_HZ)


@pytest.mark.parametrize("name", ["a.beats", "a.csv", "a.txt", "a.mid", "a.aif", "a.svg"])
def test_no_beats_is_no_fault(tmp_path, replay, name):
    export(Replay(replay.audio_path, 44, [], []), tmp_path / name)
    assert {path.name for path in tmp_path.iterdir()} == {"in.wav", name}


def test_a_format_that_cannot_hold_the_audio_leaves_nothing(tmp_path):
    soundfile.write(tmp_path / "in.wav", np.zeros((100, 8)), 96000)
    with pytest.raises(RtcueError, match=r"a\.mp3: cannot be written .*8 channels at 96000 Hz"):
        export(Replay(tmp_path / "in.wav", 1, [], []), tmp_path / "a.mp3")
    assert [path.name for path in tmp_path.iterdir()] == ["in.wav"]
