import os

import pytest

from rtcue.errors import RtcueError
from rtcue.files.clips import find_audio, find_clips


def lay(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("0.5\n1.0\n")


def test_finds_audio_in_any_case_and_skips_hidden_files(tmp_path):
    lay(
        tmp_path, "a.WAV", "rock/b.Mp3", "rock/live/c.flac", "rock/._b.Mp3", ".trash/d.wav", "e.pdf"
    )
    (tmp_path / "rock/loop").symlink_to(tmp_path)
    clips = find_clips(tmp_path)
    assert [(clip.name, clip.category) for clip in clips] == [
        ("a", tmp_path.name),
        ("rock/b", "rock"),
        ("rock/live/c", "rock"),
    ]


@pytest.mark.parametrize(
    ("audio", "label"),
    [
        ("{}/Song.wav", "{}/song.BEATS"),
        ("{}/song.wav", "{}/song.wav.txt"),
        ("{}/song.wav", "{}/song_beats.csv"),
        ("{}/caf\u00e9.wav", "{}/cafe\u0301.beats"),
        ("{}/song.wav", "{}/annotations/song.beats"),
        ("{}/audio/song.wav", "{}/beats/song.beats"),
        ("audio/{}/song.wav", "beats/{}/song.beats"),
        ("{}/song.wav", "annotations/{}/song.beats"),
        ("{0}/{0}_1.wav", "annotations/{}_1.beats"),
    ],
)
def test_each_clip_gets_its_own_annotation(tmp_path, audio, label):
    for genre in ("jazz", "rock"):
        lay(tmp_path, audio.format(genre), label.format(genre))
    for clip, genre in zip(find_clips(tmp_path), ("jazz", "rock"), strict=True):
        assert [path.samefile(tmp_path / label.format(genre)) for path in clip.annotations] == [
            True
        ]
        assert clip.read_annotation().beats_s.tolist() == [0.5, 1.0]


def test_annotations_in_a_folder_of_their_own(tmp_path):
    lay(tmp_path, "music/rock/a.wav", "labels/a.csv")
    (clip,) = find_clips(tmp_path / "music", tmp_path / "labels")
    assert clip.annotations == (tmp_path / "labels/a.csv",)


def test_a_beats_file_wins_over_lyrics(tmp_path):
    lay(tmp_path, "a.wav", "a.beats", "a.txt")
    assert find_clips(tmp_path)[0].annotations == (tmp_path / "a.beats",)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["rock/01.wav", "jazz/01.wav", "jazz/01.beats"], "no annotation"),
        (["rock/01.wav", "jazz/01.wav", "01.beats"], "could belong to"),
        (["rock/01.wav", "rock/01.csv", "rock/01.txt"], "equally well"),
    ],
)
def test_a_doubtful_annotation_is_never_used(tmp_path, names, cause):
    lay(tmp_path, *names)
    with pytest.raises(RtcueError, match=cause):
        find_clips(tmp_path)[-1].read_annotation()


def test_two_formats_of_one_song_keep_apart(tmp_path):
    lay(tmp_path, "a.mp3", "a.wav", "a.beats")
    assert [(c.name, len(c.annotations)) for c in find_clips(tmp_path)] == [
        ("a.mp3", 1),
        ("a.wav", 1),
    ]


def test_a_folder_without_audio(tmp_path):
    with pytest.raises(RtcueError, match="holds no WAV"):
        find_audio(tmp_path)
    with pytest.raises(RtcueError, match="no such folder"):
        find_audio(tmp_path / "missing")


def test_an_unreadable_subfolder_is_named_once_and_skipped(tmp_path, monkeypatch, capsys):
    lay(tmp_path, "a.wav", "a.beats", "lost+found/b.wav")
    scandir = os.scandir

    def refusing(path):
        # Permissions would not stop root, which is who runs the tests in a container.
        if str(path).endswith("lost+found"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert [clip.name for clip in find_clips(tmp_path)] == ["a"]
    assert capsys.readouterr().err == f"skipped {tmp_path / 'lost+found'}: Permission denied\n"
    with pytest.raises(RtcueError, match="Permission denied"):
        find_audio(tmp_path / "lost+found")
