import csv
import re
import shutil

import numpy as np
import pytest
import soundfile

from rtcue.cli import main
from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap
from rtcue.files.clips import find_clips
from rtcue.studies.cache import cached
from rtcue.studies.gouyon import piece
from rtcue.studies.gouyon.corpus import open_corpus
from rtcue.studies.gouyon.cue_study import study_cues
from rtcue.synth import synthesise

ODD_CATEGORY = "=<b>&"


def save(path, samples, beats_s):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path.with_suffix(".wav"), samples, 22050)
    if beats_s is not None:
        np.savetxt(path.with_suffix(".beats"), beats_s, "%.4f")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("music")
    for seed, name in enumerate(["rock/a", "rock/b", f"{ODD_CATEGORY}/c", f"{ODD_CATEGORY}/d"]):
        music = synthesise(100 + 10 * seed, 10, 22050, bass=True, seed=seed)
        save(folder / name, music.samples, music.beats_s)
    save(folder / "rock/short", music.samples, music.beats_s[:5])
    save(folder / "rock/unannotated", music.samples, None)
    save(folder / "rock/silent", 0 * music.samples, music.beats_s)
    save(folder / "rock/broken", music.samples, music.beats_s)
    (folder / "rock/broken.wav").write_text("not audio")
    return folder


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["study", "cues", "--jobs", "1", *map(str, arguments)])
    return stop.value.code


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def accuracies(folder, out, seed=0):
    study = study_cues(open_corpus(folder, out, seed=seed), FolderMap(1))
    return {
        clip.name: np.hstack([result.by_set, result.by_cue]).tolist()
        for clip, result in zip(study.clips, study.pieces, strict=True)
    }


def test_the_command_writes_the_tables_and_the_page(folder, tmp_path, capsys):
    assert run(folder, "--out", tmp_path) == 3
    sets, pieces = read(tmp_path / "feature_sets.csv"), read(tmp_path / "pieces.csv")
    assert [row["feature_set"] for row in sets] == [f"FS{n}" for n in range(1, 19)]
    assert (sets[4]["dimensions"], sets[4]["paper_accuracy"]) == ("36", "99.41")
    assert float(sets[4]["accuracy"]) > 90
    for column in ("accuracy", "fair_accuracy", "random_beats_accuracy", "half_beat_accuracy"):
        by_piece = [float(row[column]) for row in pieces if row["feature_set"] == "FS9"]
        assert float(sets[8][column]) == pytest.approx(np.mean(by_piece), abs=1e-3)
    assert {row["category"] for row in pieces} == {"rock", f"'{ODD_CATEGORY}"}

    page, printed = (tmp_path / "report.html").read_text("utf-8"), capsys.readouterr()
    assert "Pieces: 4." in printed.out
    assert "Skipped: 4, of which too short for ten folds: 1." in page
    for name in ("short", "unannotated", "silent", "broken"):
        assert f"{name}.wav" in page
        assert f"{name}.wav" in printed.err
    assert "<b>" not in page
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 4


def test_with_no_folder_it_synthesises_music_and_says_so(tmp_path, capsys):
    assert run("--out", tmp_path, "--pieces", 1) == 0
    assert "synthesised music" in capsys.readouterr().out
    assert "synthesised music" in (tmp_path / "report.html").read_text("utf-8")
    assert len(read(tmp_path / "best_features.csv")) == 1


@pytest.mark.rig
def test_a_cluster_writes_the_same_bytes_as_one_core(folder, tmp_path, dask_address):
    run(folder, "--out", tmp_path / "here")
    run(folder, "--out", tmp_path / "there", "--scheduler", dask_address)
    here, there = (
        {path.name: path.read_bytes() for path in (tmp_path / name).glob("*.*")}
        for name in ("here", "there")
    )
    assert len(here) == 6
    assert here == there


def test_a_result_depends_on_the_seed_and_on_no_other_piece(folder, tmp_path):
    shutil.copytree(folder / "rock", tmp_path / "fewer/rock")
    every, fewer = (
        accuracies(folder, tmp_path / "1"),
        accuracies(tmp_path / "fewer", tmp_path / "2"),
    )
    assert fewer == {name: every[name] for name in ("rock/a", "rock/b")}
    assert accuracies(tmp_path / "fewer", tmp_path / "2", seed=1) != fewer


def test_an_interrupted_run_resumes_and_a_changed_piece_is_redone(folder, tmp_path, monkeypatch):
    music = shutil.copytree(folder / ODD_CATEGORY, tmp_path / "music")
    expected, heard = accuracies(music, tmp_path / "whole"), []

    def interrupt_the_second(audio, *rest, real=piece.frame_features):
        if not rest:
            heard.append(audio.stem)
            if len(heard) == 2:
                raise KeyboardInterrupt
        return real(audio, *rest)

    monkeypatch.setattr(piece, "frame_features", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        accuracies(music, tmp_path / "out")
    assert accuracies(music, tmp_path / "out") == expected
    assert heard == ["c", "d", "d"]
    np.savetxt(music / "c.beats", np.loadtxt(music / "c.beats") + 0.1, "%.4f")
    assert accuracies(music, tmp_path / "out")["c"] != expected["c"]
    assert heard[3:] == ["c"]


@pytest.mark.parametrize("kept_bytes", [0, 3, 200])
def test_a_damaged_cache_is_computed_again(tmp_path, kept_bytes):
    cached(tmp_path, "name", [], lambda: {"value": 1})
    assert cached(tmp_path, "name", [], lambda: {"value": 2}) == {"value": 1}
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:kept_bytes])
    assert cached(tmp_path, "name", [], lambda: {"value": 3}) == {"value": 3}


def test_a_piece_past_the_limit_is_refused(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(piece, "MAX_BEATS", 10)
    with pytest.raises(RtcueError, match="cut it into parts"):
        piece.study_piece(find_clips(folder)[0], 0, tmp_path)


def test_faults_are_one_line(folder, tmp_path, capsys):
    save(tmp_path / "bare/a", np.zeros(100), None)
    for arguments, cause in [
        ([tmp_path / "missing", "--out", tmp_path / "out"], "no such folder"),
        ([folder, "--out", tmp_path / "bare/a.wav"], "cannot be the output folder"),
        ([tmp_path / "bare", "--out", tmp_path / "out"], "no usable piece"),
    ]:
        assert run(*arguments) == 1
        assert cause in capsys.readouterr().err.splitlines()[-1]
