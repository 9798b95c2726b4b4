from contextlib import nullcontext

import pytest

from rtcue.errors import RtcueError
from rtcue.files.writing import check_output, whole_file, write_csv, write_text


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_the_old_file_and_no_draft(tmp_path, fault):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises((KeyboardInterrupt, RtcueError)), whole_file(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise fault
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.txt", "old")]


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_safe_under_any_name(tmp_path, link):
    (tmp_path / "in.wav").write_text("audio")
    getattr(tmp_path / "out.wav", link)(tmp_path / "in.wav")
    with pytest.raises(RtcueError, match="is an input"):
        write_text(tmp_path / "out.wav", "beats", [tmp_path / "in.wav"])
    assert (tmp_path / "in.wav").read_text() == "audio"


def test_an_input_is_safe_behind_a_missing_folder(tmp_path):
    (tmp_path / "in.wav").write_text("audio")
    with pytest.raises(RtcueError, match="is an input"):
        write_text(tmp_path / "new/../in.wav", "beats", [tmp_path / "in.wav"])


def test_folders_are_made_but_never_replaced(tmp_path):
    write_text(tmp_path / "new/a.txt", "é")
    assert (tmp_path / "new/a.txt").read_bytes() == "é".encode()
    with pytest.raises(RtcueError, match="not an ordinary file"):
        write_text(tmp_path / "new", "")
    with pytest.raises(RtcueError, match="not a writable folder"):
        write_text(tmp_path / "new/a.txt/b.txt", "")


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_csv(tmp_path / "a.csv", ["name", "bias"], [["=1+1", -2.5]])
    assert (tmp_path / "a.csv").read_text().splitlines() == ["name,bias", "'=1+1,-2.5"]


@pytest.mark.parametrize(
    ("name", "others", "is_kept"),
    [
        ("rock/audio/song.csv", [], True),
        ("rock/audio/SONG.wav.txt", [], True),
        ("rock/audio/song_beats.csv", ["rock/audio/song.beats"], True),
        ("rock/beats/song.beats", [], True),
        ("rock/out/song.beats", ["rock/audio/song.beats"], False),
        ("far/away/from/it/song.beats", [], False),
        ("rock/audio/song.features.csv", [], False),
        ("rock/audio/song.mid", [], False),
    ],
)
def test_the_inputs_annotation_needs_force(tmp_path, name, others, is_kept):
    audio, path = tmp_path / "rock/audio/song.wav", tmp_path / name
    check_output(path, [audio], force=False)
    for each in (audio, name, *others):
        write_text(tmp_path / each, "old")
    with pytest.raises(RtcueError, match=r"annotation of .*--force") if is_kept else nullcontext():
        write_text(path, "new", [audio], force=False)
    assert path.read_text() == ("old" if is_kept else "new")
    write_text(path, "forced", [audio], force=True)
    assert path.read_text() == "forced"
