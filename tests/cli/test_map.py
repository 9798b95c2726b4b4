import mido
import numpy as np
import pytest

from rtcue.files.annotations import read_annotation


@pytest.fixture
def music(tmp_path, save_clip, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save_clip(tmp_path / "song.wav", 124, 30, 22050, bass=True, chords=True, start_s=1.7)


def tempo_track(path):
    """The tempi and the signatures."""
    track = mido.MidiFile(path).tracks[0]
    tempi_bpm = [mido.tempo2bpm(each.tempo) for each in track if each.type == "set_tempo"]
    return tempi_bpm, [each.numerator for each in track if each.type == "time_signature"]


@pytest.mark.parametrize("command", ["map", "replay"])
def test_a_song_to_a_click_has_one_tempo_after_its_lead_in(run_rtcue, music, command):
    assert run_rtcue(command, "song.wav", "-o", "a.mid").status == 0
    tempi_bpm, signatures = tempo_track("a.mid")
    assert tempi_bpm[1:] == pytest.approx([124], abs=0.03)
    assert signatures == [4]


def test_every_format_is_written(run_rtcue, music, tmp_path):
    names = ["a.beats", "a.csv", "a.txt", "a.flac", "a.png"]
    status, out, err = run_rtcue("map", "song.wav", *(f"--out={name}" for name in names))
    assert (status, out) == (0, "")
    assert "a steady 124.00 BPM, in bars of 4." in err
    assert all((tmp_path / name).stat().st_size for name in names)
    assert read_annotation("a.txt").beats_s == pytest.approx(music.beats_s, abs=0.003)
    assert run_rtcue("map", "song.wav").out == (tmp_path / "a.beats").read_text()


def test_corrected_beats_and_bars_are_kept(run_rtcue, music, tmp_path):
    beats_s = np.round(1 + np.cumsum(np.random.default_rng(0).uniform(0.4, 0.7, 19)), 4)
    places = [3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 5, 1, 2, 3, 1, 2, 3, 1, 2]
    np.savetxt("mine.beats", np.column_stack([beats_s, places]), ["%.4f", "%d"], "\t")
    arguments = ["map", "song.wav", "--beats", "mine.beats", "-o", "a.mid", "-o", "a.csv"]
    assert run_rtcue(*arguments).status == 0
    kept = read_annotation("a.csv")
    assert (list(kept.beats_s), list(kept.beat_in_bar)) == (list(beats_s), places)
    tempi_bpm, signatures = tempo_track("a.mid")
    assert tempi_bpm[1:] == pytest.approx(60 / np.diff(beats_s), abs=0.01)
    assert signatures == [4, 5, 3]


def test_bars_are_heard_for_beats_that_have_none(run_rtcue, music):
    np.savetxt("mine.txt", music.beats_s.round(2))
    assert run_rtcue("map", "song.wav", "--beats=mine.txt", "-oa.beats", "-oa.mid").status == 0
    assert list(read_annotation("a.beats").beat_in_bar) == list(music.beat_in_bar)
    assert tempo_track("a.mid")[0][1:] == pytest.approx([124], abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--beats", "mine.txt", "-o", "mine.txt"], "would be overwritten"),
        (["--beats", "mine.txt"], "after the end"),
        (["--beats", "missing.txt"], "missing.txt"),
        (["--channels", "2"], "from 1 to 1"),
        (["-o", "a.doc"], "suffix"),
    ],
)
def test_a_mistake_is_one_line(run_rtcue, music, arguments, cause):
    np.savetxt("mine.txt", music.beats_s + 100)
    status, _, err = run_rtcue("map", "song.wav", *arguments)
    assert (status, err.count("\n")) == (1, 1)
    assert cause in err


def test_the_songs_own_annotation_is_replaced_only_by_force(run_rtcue, music, tmp_path):
    (tmp_path / "song.beats").write_text("1\n2\n")
    assert run_rtcue("map", "song.wav", "-o", "song.beats").status == 1
    assert (tmp_path / "song.beats").read_text() == "1\n2\n"
    assert run_rtcue("map", "song.wav", "-o", "song.beats", "--force").status == 0
    assert len(read_annotation("song.beats").beats_s) == len(music.beats_s)
