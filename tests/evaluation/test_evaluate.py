import json
import os
import shutil

import mir_eval
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rtcue.config.preset import load_preset
from rtcue.evaluation.evaluate import evaluate_clips
from rtcue.evaluation.folder_map import FolderMap
from rtcue.evaluation.scores import ClipScore, Verdicts, calibration_error
from rtcue.files.audio import read_mono
from rtcue.files.clips import find_clips
from rtcue.tracker import Tracker


@pytest.fixture(scope="module")
def folder(tmp_path_factory, save_clip):
    """Two clips with true labels, and one whose labels are off the beat and have no bars."""
    folder = tmp_path_factory.mktemp("music")
    save_clip(folder / "rock/a.wav", 120, 12, 22050)
    save_clip(folder / "rock/b.FLAC", 100, 12, 48000, seed=1)
    music = save_clip(folder / "wrong/c.wav", 132, 12, 22050)
    np.savetxt(folder / "wrong/c.beats", music.beats_s + 0.2)
    return folder


def report(outcome):
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out, parse_constant=pytest.fail)


def test_scores_by_category_with_intervals(run_rtcue, folder):
    result = report(run_rtcue("evaluate", folder, "--json"))
    rock, wrong, overall = *result["categories"].values(), result["overall"]
    assert (rock["clips"], wrong["clips"], overall["clips"]) == (2, 1, 3)
    assert min(rock["F"], rock["F35"], rock["CMLt"]) > 0.9
    assert abs(rock["bias_ms"]) < 10
    assert (wrong["F"], wrong["lock_s"], wrong["downbeatF"]) == (0, None, None)
    assert overall["F"] == pytest.approx(2 / 3 * rock["F"], abs=1e-5)
    low, high = overall["intervals"]["F"]
    assert low < overall["F"] < high
    table = run_rtcue("evaluate", folder).out
    assert f"{overall['F']:.3f}" in next(row for row in table.splitlines() if "overall" in row)
    assert "Scored 3 of 3 files." in table


def test_agrees_with_mir_eval_on_the_beats_as_heard(run_rtcue, folder):
    clip = report(run_rtcue("evaluate", folder, "--json", "--lead-ms", 300))["clips"][0]
    samples, rate_hz = read_mono(folder / "rock/a.wav")
    beats = Tracker(rate_hz, lead_ms=300).process(samples)
    heard_s = np.array([max(beat.time_s, beat.decided_s + 0.3) for beat in beats])
    wanted = mir_eval.beat.evaluate(
        np.loadtxt(folder / "rock/a.beats")[:, 0], heard_s[heard_s <= 12]
    )
    assert clip["F"] == pytest.approx(wanted["F-measure"], abs=1e-6)
    assert clip["AMLt"] == pytest.approx(wanted["Any Metric Level Total"], abs=1e-6)


@pytest.mark.parametrize("flags", ["--room", "--clock", "--joined", "--joined --clock --room"])
def test_each_condition_changes_what_is_scored(run_rtcue, folder, flags):
    plain, changed = (
        report(run_rtcue("evaluate", folder, "--json", *each)) for each in ([], flags.split())
    )
    assert changed["clips"] != plain["clips"]
    assert changed["clips"][0]["F"] > 0.7
    assert changed["clips"][2]["F"] < 0.4


def test_a_preset_file_overrules_the_tracker(run_rtcue, folder, tmp_path):
    (tmp_path / "slow.toml").write_text("[tracker]\nmin_bpm = 48\nmax_bpm = 70\nknn = false\n")
    result = report(run_rtcue("evaluate", folder, "--json", "--preset", tmp_path / "slow.toml"))
    assert (result["tracker"]["max_bpm"], result["tracker"]["knn"]) == (70, False)
    assert result["categories"]["rock"]["CMLt"] == 0


def test_bad_files_are_named_and_counted_while_the_rest_are_scored(run_rtcue, folder, tmp_path):
    music = shutil.copytree(folder, tmp_path / "music")
    os.truncate(music / "rock/a.wav", 400_000)
    (music / "wrong/c.beats").write_text("1.0\n2.0\n")
    shutil.copy(folder / "rock/a.wav", music / "bare.wav")
    status, out, err = run_rtcue("evaluate", music)
    assert status == 3
    assert "Scored 1 of 4 files; 3 not scored." in out
    for cause in ("a.wav: truncated", "bare.wav: no annotation", "c.wav: the first 5 s"):
        assert cause in err
    (music / "rock/b.beats").unlink()
    status, out, _ = run_rtcue("evaluate", music, "--json")
    assert (status, json.loads(out)["scored"]) == (4, 0)


def test_one_core_two_cores_and_a_cluster_agree(folder, dask_address):
    alone, *others = (
        evaluate_clips(find_clips(folder), load_preset().tracker, folder_map=folder_map).to_json()
        for folder_map in (FolderMap(1), FolderMap(2), FolderMap(scheduler=dask_address))
    )
    assert others == [alone, alone]


def test_a_joined_stream_cannot_go_to_a_cluster(run_rtcue, folder, dask_address):
    status, _, err = run_rtcue("evaluate", folder, "--joined", "--scheduler", dask_address)
    assert (status, "leave out --scheduler" in err) == (1, True)


def test_confidence_of_resampled_clips_equals_that_of_their_beats_together():
    rng = np.random.default_rng(0)
    confidences = [rng.random(size).round(1) for size in (30, 0, 50, 20)]
    scores = [ClipScore({}, each, rng.random(len(each)) < each) for each in confidences]
    drawn = np.array([2, 2, 0, 1])
    confidence, right = (np.concatenate([scores[i][part] for i in drawn]) for part in (1, 2))
    assert Verdicts(scores).auc(drawn) == pytest.approx(roc_auc_score(right, confidence))
    assert Verdicts(scores).calibration_error(drawn) == pytest.approx(
        calibration_error(confidence, right)
    )
