"""What a user stored with the first release opens whole. Only the command line is used here."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.stored

RELEASE = "bcc9bb6"
HERE = Path(__file__).parent
PRINTED = ("gig", "default", "drummer", "dj", "acoustic", "light", "paper")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    release, folder = tmp_path_factory.mktemp("release"), tmp_path_factory.mktemp("stored")
    archive = subprocess.check_output(
        ["git", "archive", "--format=zip", RELEASE, "rtcue", "presets"], cwd=HERE.parents[1]
    )
    zipfile.ZipFile(io.BytesIO(archive)).extractall(release)
    environment = os.environ | {"PYTHONPATH": str(release), "RTCUE_CONFIG_DIR": str(folder)}
    script = [sys.executable, HERE / "make_with_release.py"]
    subprocess.run(script, cwd=folder, env=environment, check=True, timeout=900)
    return folder


@pytest.fixture
def rtcue(run_rtcue, stored, monkeypatch):
    """Run a command that must succeed, among the stored files."""
    monkeypatch.chdir(stored)
    monkeypatch.setenv("RTCUE_CONFIG_DIR", str(stored))

    def run(*arguments):
        outcome = run_rtcue(*arguments)
        assert outcome.status == 0, outcome.err
        return outcome

    return run


def within(part, whole):
    """`whole`, less the keys that `part` lacks. A later release may add keys."""
    if isinstance(part, dict):
        return {key: within(value, whole.get(key)) for key, value in part.items()}
    if isinstance(part, list) and len(part) == len(whole):
        return list(map(within, part, whole))
    return whole


@pytest.mark.parametrize(
    "name",
    ["gig", *(f"printed_{name}" for name in PRINTED)],
)
def test_a_preset_keeps_every_value(rtcue, name):
    saved = tomllib.loads(Path(f"{name}.toml").read_text(encoding="utf-8"))
    for key in ("format", "extends"):
        saved.pop(key, None)
    assert saved["tracker"]["max_bpm"]
    assert within(saved, tomllib.loads(rtcue("presets", f"{name}.toml").out)) == saved


def test_calibration_keeps_every_figure(rtcue):
    saved = [
        {"input": "Scarlett 2i2", "delay_ms": 12.5, "midi_port": ""},
        {"input": "Scarlett 2i2", "delay_ms": 31.25, "midi_port": "Digitakt"},
    ]
    assert within(saved, json.loads(rtcue("calibrate", "--show", "--json").out)) == saved


@pytest.fixture
def replayed(rtcue, tmp_path):
    """The times of a replay's beats, their confidence, and how long after a true beat they fall."""

    def replay(*arguments):
        rtcue("replay", *arguments, "-o", tmp_path / "out.csv")
        rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
        times_s, confidence = np.array([[r["time_s"], r["confidence"]] for r in rows], float).T
        errors_s = times_s[:, None] - json.loads(Path("true_beats.json").read_text())
        return times_s, confidence, np.array([min(row, key=abs) for row in errors_s])

    return replay


@pytest.mark.parametrize("shape", ["full", "small", "none"])
def test_a_users_weights_track_with_their_own_confidence(replayed, shape):
    times_s, confidence, errors_s = replayed("song.wav", "--preset", f"my_{shape}.toml")
    settled = (times_s > 7.25) & (times_s < 13.25)  # Between beats, so that it holds twelve.
    assert np.diff(times_s[settled]) == pytest.approx([0.5] * 11, abs=0.02)
    assert np.abs(errors_s[settled]).max() < 0.03
    assert np.median(confidence[settled]) == pytest.approx(0.8, abs=0.02)


def test_a_recording_is_replayed_with_its_controls(replayed):
    """It was nudged by 100 ms and halved, 7 s in."""
    times_s, _, errors_s = replayed("night")
    before, after = (times_s > 4.2) & (times_s < 6.2), (times_s > 9.3) & (times_s < 13.3)
    assert np.diff(times_s[before]) == pytest.approx([0.5] * 3, abs=0.02)
    assert errors_s[before] == pytest.approx(0, abs=0.03)
    assert np.diff(times_s[after]) == pytest.approx([1.0] * 3, abs=0.04)
    assert errors_s[after] == pytest.approx(0.1, abs=0.03)


@pytest.fixture
def similar(rtcue, tmp_path, model):
    """Run `similar find` or `similar index` on a copy of the model's index."""
    index = ("--index", shutil.copy(f"{model}.index", tmp_path))

    def run(command, *arguments):
        if command == "find":
            return json.loads(rtcue("similar", "find", *arguments, *index, "--json").out)
        return rtcue("similar", command, *arguments, *index, "--jobs", 1).out

    return run


@pytest.mark.parametrize("model", ["shipped", "mine"])
class TestAnIndex:
    def test_answers_at_once_as_it_did(self, similar, model):
        before = json.loads(Path(f"{model}.json").read_text())
        assert len(before["matches"]) == 3
        assert within(before, similar("find", "music/house/110.wav")) == before

    def test_compares_with_a_song_analysed_today(self, similar):
        best, *_ = similar("find", "unindexed.wav")["matches"]
        assert Path(best["path"]) == Path("music/house/126.wav").resolve()
        assert best["timbre"] > 0.999 and best["rhythm"] > 0.8

    @pytest.mark.parametrize("arguments", [["music/house"], ["music/house", "--rebuild"], []])
    def test_is_read_again_in_all_its_folders(self, similar, arguments):
        assert "Read 4, unchanged 0, removed 0" in similar("index", *arguments)
        assert "Read 0, unchanged 4, removed 0" in similar("index")
        best, *others = similar("find", "music/sixteenths/110.wav")["matches"]
        assert Path(best["path"]) == Path("music/sixteenths/126.wav").resolve()
        assert (round(best["bpm"]), len(others)) == (126, 2)


@pytest.mark.parametrize("model", ["shipped"])
def test_a_users_model_makes_a_new_index_like_the_old(similar):
    similar("index", "--rebuild", "--model", "mine.npz")
    now = similar("find", "music/house/110.wav")["matches"]
    before = json.loads(Path("mine.json").read_text())["matches"]
    assert {m["path"]: m["timbre"] for m in now} == pytest.approx(
        {m["path"]: m["timbre"] for m in before}, abs=0.01
    )
