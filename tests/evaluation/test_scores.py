import mir_eval
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from rtcue.evaluation.scores import calibration_error, confidence_auc, score_beats, score_clip
from rtcue.events import Beat
from rtcue.files.annotations import Annotation

TRUE_S = np.arange(1, 30, 0.5)
TRUTH = Annotation(TRUE_S, np.arange(len(TRUE_S)) % 4 + 1)


def beats_at(times_s, decided_before_s=0.2, first_in_bar=1):
    return [
        Beat(time_s, 120, 0.9, (i + first_in_bar - 1) % 4 + 1, 4, time_s - decided_before_s)
        for i, time_s in enumerate(times_s)
    ]


def test_late_beats_fail_only_the_tight_window():
    assert score_beats(TRUE_S, TRUE_S + 0.05) == pytest.approx(
        {"F": 1, "F35": 0, "CMLt": 1, "AMLt": 1, "bias_ms": 50, "lock_s": 0}
    )


def test_double_tempo_is_allowed_only_by_amlt_and_never_locks():
    scores = score_beats(TRUE_S, np.arange(1, 29.6, 0.25))
    assert scores["F"] == pytest.approx(2 / 3, abs=0.01)
    assert (scores["CMLt"], scores["AMLt"], scores["lock_s"]) == (0, 1, np.inf)


def test_no_beats_score_nothing():
    scores = score_beats(TRUE_S, [])
    assert (scores["F"], scores["AMLt"], scores["lock_s"]) == (0, 0, np.inf)
    assert np.isnan(scores["bias_ms"])


def test_the_warm_up_counts_only_for_time_to_lock():
    scores = score_beats(TRUE_S, [1.0, 1.5, 2.0, 2.2, *TRUE_S[5:]])
    assert (scores["F"], scores["lock_s"]) == (1, 2.5)


def test_beats_after_the_audio_are_not_scored():
    assert score_beats(TRUE_S, [*TRUE_S[TRUE_S < 20], 20.2], duration_s=19.9)["F"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_mir_eval_end_to_end(seed):
    rng = np.random.default_rng(seed)
    heard_s = np.sort(rng.choice(TRUE_S, 50, replace=False) + rng.normal(0, 0.04, 50))
    ours, theirs = score_beats(TRUE_S, heard_s), mir_eval.beat.evaluate(TRUE_S, heard_s)
    assert ours["F"] == theirs["F-measure"]
    assert ours["CMLt"] == theirs["Correct Metric Level Total"]
    assert ours["AMLt"] == theirs["Any Metric Level Total"]


def test_a_beat_decided_too_late_counts_when_it_could_sound():
    beats = beats_at(TRUE_S, decided_before_s=0.02)
    assert score_clip(TRUTH, beats, lead_s=0.05).measures["bias_ms"] == pytest.approx(30)
    late = score_clip(TRUTH, beats, lead_s=0.1)
    assert late.measures["F"] == 0
    assert not late.right.any()


def test_downbeats_are_scored_only_where_annotated():
    assert score_clip(TRUTH, beats_at(TRUE_S)).measures["downbeatF"] == 1
    assert score_clip(TRUTH, beats_at(TRUE_S, first_in_bar=3)).measures["downbeatF"] == 0
    barless = Annotation(TRUE_S, np.zeros(len(TRUE_S), int))
    assert np.isnan(score_clip(barless, beats_at(TRUE_S)).measures["downbeatF"])


def test_auc_agrees_with_scikit_learn_ties_included():
    rng = np.random.default_rng(0)
    confidence = rng.random(500).round(1)
    right = rng.random(500) < confidence
    assert confidence_auc(confidence, right) == pytest.approx(roc_auc_score(right, confidence))
    assert np.isnan(confidence_auc([0.2, 0.9], [True, True]))


def test_calibration_error_weights_each_bin_by_its_beats():
    confidence, right = [1.0, 1.0, 1.0, 0.25], [True, True, False, False]
    assert calibration_error(confidence, right) == pytest.approx(3 / 4 * 1 / 3 + 1 / 4 * 0.25)
