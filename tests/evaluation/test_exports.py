import mido
import numpy as np
import pytest
import soundfile

from rtcue.errors import RtcueError
from rtcue.evaluation.exports import export
from rtcue.evaluation.exports.beat_map import BeatMap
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
    assert np.cumsum([m.time for m in messages])[is_note] == pytest.approx(TIMES_S, abs=1e-3)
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


def quarter_note_times_s(path):
    """When a sequencer would play each quarter note, and which of them start bars."""
    file, tempo_s, bar_length, place = mido.MidiFile(path), 0.5, 4, 0
    ticks = np.cumsum([message.time for message in file.merged_track])
    times_s, starts_bar = [0.0], []
    for quarter in range(ticks[-1] // file.ticks_per_beat + 1):
        for index in np.flatnonzero(ticks == quarter * file.ticks_per_beat):
            message = file.merged_track[int(index)]
            if message.type == "set_tempo":
                tempo_s = message.tempo / 1e6
                assert 0.14 < tempo_s < 5
            elif message.type == "time_signature":
                assert place == 0
                bar_length = message.numerator
        times_s.append(times_s[-1] + tempo_s)
        starts_bar.append(place == 0)
        place = (place + 1) % bar_length
    return np.array(times_s[:-1]), np.array(starts_bar)


@pytest.mark.parametrize("seed", range(25))
def test_a_maps_songs_lie_on_the_grid_whatever_comes_before_them(tmp_path, replay, seed):
    rng, beats = np.random.default_rng(seed), []
    time_s = rng.choice([0, 0.2, 0.45, 1.1, 7, 70])
    for _ in range(3):
        metre, first, period_s = rng.integers(2, 8), rng.integers(7), rng.uniform(0.3, 0.9)
        for count in range(first, first + rng.integers(8, 50)):
            beats.append(Beat(time_s, 60 / period_s, 1, count % metre + 1, metre))
            time_s += period_s
        time_s += rng.uniform(2.5, 30)
    export(BeatMap(replay.audio_path, time_s, beats, []), tmp_path / "a.mid")
    quarters_s, starts_bar = quarter_note_times_s(tmp_path / "a.mid")
    nearest = [np.abs(quarters_s - beat.time_s).argmin() for beat in beats]
    assert quarters_s[nearest] == pytest.approx([beat.time_s for beat in beats], abs=1e-3)
    assert list(starts_bar[nearest][1:]) == [beat.beat_in_bar == 1 for beat in beats[1:]]


def test_a_live_trackers_slips_leave_no_mark_on_the_tempo_map(tmp_path, replay):
    rng = np.random.default_rng(0)
    counts = [*range(90), 90.4, 91.7, *range(93, 150), *range(150, 170, 2), *range(170, 300)]
    beats = [
        Beat(2 + n / 2 + rng.normal(0, 0.008), 120, 0.8, int(n + 2 * (40 < n < 70)) % 4 + 1, 4)
        for n in counts
    ]
    export(Replay(replay.audio_path, 160, beats, []), tmp_path / "a.mid")
    quarters_s, starts_bar = quarter_note_times_s(tmp_path / "a.mid")
    assert quarters_s[:304] == pytest.approx(np.arange(304) / 2, abs=0.003)
    assert list(np.flatnonzero(starts_bar)[:76]) == list(range(0, 304, 4))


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
