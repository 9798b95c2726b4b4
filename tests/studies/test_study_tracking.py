import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile

from rtcue import Tracker
from rtcue.cli import main
from rtcue.config.tracker import TrackerSettings
from rtcue.core.cues import CUE_NAMES
from rtcue.evaluation.folder_map import Done
from rtcue.evaluation.scores import score_clip
from rtcue.files.clips import Clip, find_clips
from rtcue.studies.gouyon import tracking_piece
from rtcue.studies.gouyon.piece import SET_COLUMNS, instances_of
from rtcue.studies.gouyon.tracking_piece import TrackedPiece, oracle_choice, true_contrast
from rtcue.studies.gouyon.tracking_study import TrackingStudy
from rtcue.synth import synthesise


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The kick is on the beat and a louder hi-hat between beats."""
    folder = tmp_path_factory.mktemp("music")
    music = synthesise(124, 10, 22050, pattern="house")
    noise = np.random.default_rng(0).normal(0, 1e-3, len(music.samples))
    soundfile.write(folder / "house.wav", music.samples + noise, 22050)
    np.savetxt(folder / "house.beats", music.beats_s, "%.4f")
    soundfile.write(folder / "unannotated.wav", music.samples, 22050)
    return folder


def test_the_command_scores_the_live_tracker_and_resumes(folder, tmp_path, capsys, monkeypatch):
    def run():
        with pytest.raises(SystemExit) as stop:
            main(["study", "tracking", str(folder), "--out", str(tmp_path), "--jobs", "1"])
        assert stop.value.code == 1
        return list(csv.DictReader((tmp_path / "tracking.csv").read_text().splitlines()))

    rows = run()
    samples, rate_hz = soundfile.read(folder / "house.wav")
    truth = find_clips(folder)[0].read_annotation()
    for row in rows[::4]:
        for mode in ("off", "on"):
            settings = TrackerSettings((row["feature_set"],), "none", mode == "on", knn=False)
            beats = Tracker(rate_hz, settings).process(samples)
            expected = score_clip(truth, beats, 10, settings.lead_ms / 1000).measures
            assert float(row[f"F_{mode}"]) == pytest.approx(expected["F"], abs=1e-5)
            assert float(row[f"CMLt_{mode}"]) == pytest.approx(expected["CMLt"], abs=1e-5)
    assert len(rows) == 18
    assert max(float(row["F_oracle"]) for row in rows) > 0.9
    assert "unannotated.wav" in capsys.readouterr().err
    assert "unannotated.wav" in (tmp_path / "tracking.html").read_text("utf-8")
    monkeypatch.delattr(tracking_piece, "track_and_score")
    assert run() == rows


def test_the_oracle_chooses_the_cues_that_mark_the_true_beats(folder, tmp_path):
    contrast = true_contrast(instances_of(find_clips(folder)[0], 0, tmp_path))
    chosen = {CUE_NAMES[column] for column in oracle_choice(SET_COLUMNS["FS2"], contrast)}
    assert "dixon_1" in chosen
    assert "dixon_8" not in chosen


def test_the_oracle_always_chooses_something():
    assert oracle_choice([0, 1, 2], np.array([-3, -1, -2, 9])) == [1]
    assert oracle_choice([1, 2, 3], np.array([9, 2, 0.9, 1])) == [1, 3]


@pytest.mark.parametrize(
    ("pieces", "gain", "slope", "verdicts"),
    [
        (30, 0.05, 1, [True, False, True, *[True, False] * 2]),
        (30, 0.005, -1, [False, False, True, *[False, True] * 2]),
        (30, -0.05, 1, [False, False, False, *[True, False] * 2]),
        (9, 0.05, 1, [None] * 7),
    ],
)
def test_verdicts_follow_from_paired_scores(pieces, gain, slope, verdicts):
    rng, results = np.random.default_rng(0), []
    for _ in range(pieces):
        off = rng.uniform(0.1, 0.7) + np.arange(18) / 100 + rng.normal(0, 0.001, 18)
        scores = np.array([[off, off + gain, off]] * 2)
        accuracy = np.tile(70.0 + slope * (np.arange(18) - off.mean()), (4, 1))
        results.append((Clip(Path("a.wav"), "a", "rock"), TrackedPiece(scores, accuracy)))
    study = TrackingStudy(None, Done(results, []))
    assert [claim.held for claim in study.claims] == verdicts
    assert study.gains["on"][4] == pytest.approx((gain, gain, gain))
