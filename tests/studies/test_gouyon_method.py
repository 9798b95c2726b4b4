import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from rtcue.core.cues import BASE_NAMES, CUE_NAMES
from rtcue.evaluation.features import frame_features
from rtcue.studies.gouyon.best_cues import BestCues
from rtcue.studies.gouyon.claims import judge_claims
from rtcue.studies.gouyon.crossval import cross_validate, deal_folds
from rtcue.studies.gouyon.instances import Places, beat_frames, place_instances
from rtcue.studies.gouyon.paper import SET_ACCURACIES, SET_NAMES
from rtcue.studies.gouyon.piece import classify
from rtcue.studies.gouyon.statistics import Analysis, rank_correlation


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_cross_validation_equals_scikit_learn(rng):
    labels = np.arange(63) % 2
    instances = (rng.normal(size=(63, 6)) + labels[:, None] / 2) * [1, 1e4, 1e-6, 3, 1, 0]
    instances[0, 3] = 500
    folds, subsets = deal_folds(labels, rng), [[0], [2], [1, 2], [4, 3, 0], [0, 1, 2, 3, 4, 5]]
    model = make_pipeline(MinMaxScaler(), KNeighborsClassifier(3))
    expected = [
        100 * cross_val_score(model, instances[:, subset], labels, cv=PredefinedSplit(folds)).mean()
        for subset in subsets
    ]
    np.testing.assert_allclose(cross_validate(instances, labels, folds, subsets), expected)


def test_folds_are_even_and_stratified(rng):
    labels = rng.permutation(47) < 24
    folds = deal_folds(labels, rng)
    for members in (folds, folds[labels], folds[~labels]):
        assert np.ptp(np.bincount(members, minlength=10)) == 1


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.floats(-1, 12), max_size=60), st.integers(0, 9))
def test_non_beats_lie_between_beats_and_clear_of_their_regions(beats_s, seed):
    beats = beat_frames(np.array(beats_s), 860)
    tasks = place_instances(beats, np.random.default_rng(seed))
    for task, (kept, non_beats, reach) in tasks.items():
        assert len(non_beats) == max(len(kept) - 1, 0)
        assert np.all((kept[:-1] < non_beats) & (non_beats < kept[1:]))
        assert np.all((kept >= 4) & (kept + 4 < 860))
        avoided = kept if task == "random_beats" else beats
        assert np.all(np.abs(non_beats[:, None] - avoided) > 4 + reach)
    assert len(tasks["random_beats"].beats) == len(tasks["paper"].beats)


def test_half_beats_lie_midway_and_random_beats_anywhere(rng):
    beats = 10 + 40 * np.arange(400)
    tasks = place_instances(beats, rng)
    np.testing.assert_array_equal(tasks["half_beat"].non_beats, beats[:-1] + 20)
    assert stats.chisquare(np.bincount(tasks["random_beats"].beats % 40 // 5)).pvalue > 0.01


def test_a_beat_is_each_features_maximum_over_nine_frames():
    features = np.stack([np.arange(40), -np.arange(40)], axis=1)
    beats, non_beats = Places(np.array([10, 30]), np.array([21]), 0).values(features)
    assert (beats.tolist(), non_beats.tolist()) == ([[14, -6], [34, -26]], [[21, -21]])


def test_on_noise_the_papers_method_scores_high_and_the_fair_one_is_at_chance(rng):
    accuracies = {}
    for _ in range(6):
        features = frame_features(rng.normal(0, 0.1, 30 * 44100), 44100).matrix
        beats = beat_frames(np.arange(0, 30, 0.5), len(features))
        for task, places in place_instances(beats, rng).items():
            accuracies.setdefault(task, []).append(classify(*places.values(features), rng)[:18])
    means = {task: np.mean(rows, axis=0) for task, rows in accuracies.items()}
    for task in ("paper", "random_beats"):
        assert means[task][SET_NAMES.index("FS5")] > 97
    for task in ("fair", "half_beat"):
        assert means[task].mean() == pytest.approx(50, abs=2)
        np.testing.assert_allclose(means[task], 50, atol=7)


def test_a_feature_that_never_varies_is_at_chance(rng):
    same = np.zeros((50, len(CUE_NAMES)))
    assert set(classify(same, same, rng)) == {50}


@pytest.fixture
def analysis(rng):
    categories = np.repeat(["a", "b", "c"], [3, 9, 5])
    by_set = rng.normal(80, 5, (17, 18)) + np.arange(18) / 2 + 2 * (categories == "b")[:, None]
    return Analysis(by_set, np.zeros((17, len(CUE_NAMES))), categories)


def test_the_anova_equals_least_squares_on_nested_models(analysis):
    category = np.repeat(np.argmax(list(analysis.members.values()), axis=0), 18)
    feature_set = np.tile(np.arange(18), 17)

    def residual(*factors):
        design = np.hstack([np.eye(factor.max() + 1)[factor] for factor in factors])
        values = analysis.by_set.ravel()
        return np.sum((values - design @ np.linalg.lstsq(design, values)[0]) ** 2)

    additive, full = residual(category, feature_set), residual(18 * category + feature_set)
    expected = {
        "feature set": (residual(category) - additive, 17),
        "category": (residual(feature_set) - additive, 2),
        "interaction": (additive - full, 34),
    }
    assert analysis.error[:2] == pytest.approx((252, full / 252))
    for name, (squares, degrees) in expected.items():
        f = squares / degrees / (full / 252)
        row = (degrees, squares / degrees, f, stats.f.sf(f, degrees, 252))
        assert analysis.effects[name] == pytest.approx(row)


def test_t_tests_use_the_anovas_error_and_are_adjusted(analysis):
    first, second = analysis.by_set[:, 17], analysis.by_set[:, 0]
    t = (first - second).mean() / np.sqrt(2 * analysis.error.mean_square / 17)
    expected = (t, 153 * 2 * stats.t.sf(t, 252), 153 * stats.ttest_rel(first, second).pvalue)
    assert analysis.compare("FS18", "FS1")[3:] == pytest.approx(expected)
    categories = analysis.compare_categories("b", "c")
    t = categories.difference / np.sqrt(analysis.error.mean_square * (1 / 9 + 1 / 5) / 18)
    assert categories.p == pytest.approx(3 * 2 * stats.t.sf(t, 252))
    assert len(list(analysis.contrasts())) == 153 + 3


def test_rank_correlation():
    assert rank_correlation([1, 2, 30, np.nan], [9, 5, 4, 0])[0] == -1
    assert np.isnan(rank_correlation([1, 1, 1], [1, 2, 3])).all()


def test_a_tie_goes_to_the_cue_that_is_better_overall():
    by_cue = np.zeros((3, len(CUE_NAMES)))
    by_cue[:, :3] = [[99, 99, 0], [50, 90, 0], [50, 60, 70]]
    best = BestCues(Analysis(np.zeros((3, 18)), by_cue, ["a", "a", "b"]))
    assert [b.cue for b in best.by_piece] == [CUE_NAMES[column] for column in (1, 1, 2)]
    assert (best.overall, best.by_category["b"]) == ((CUE_NAMES[1], 83, 1), (CUE_NAMES[2], 70, 1))
    assert (best.winners, best.pieces_won[:4].tolist()) == (2, [1, 2, 1, 0])


def like_the_paper(rng):
    """Accuracies made to follow everything that the paper reports."""
    is_rock = np.arange(400)[:, None] < 200
    noise = rng.normal(0, 6, (100, 18))
    by_set = SET_ACCURACIES + np.vstack([noise, -noise] * 2)
    by_set += np.where(is_rock, 1, -1) * np.linspace(6, 0, 18)
    cue_means = np.repeat([50.0, 70, 80], len(BASE_NAMES))[: len(CUE_NAMES)]
    by_cue = cue_means + rng.normal(0, 5, (400, len(CUE_NAMES)))
    by_cue[:, CUE_NAMES.index("mfcc_1.rise")] = 88
    by_cue[:, -1:] = np.where(is_rock, 89, 70)
    return by_set, by_cue, np.where(is_rock[:, 0], "Rock", "classical")


def test_the_papers_own_figures_bear_out_every_claim(rng):
    assert [claim for claim in judge_claims(Analysis(*like_the_paper(rng))) if not claim.held] == []


def test_a_claim_says_when_the_paired_test_disagrees(rng):
    by_set, by_cue, categories = like_the_paper(rng)
    by_set[:, 17] = by_set[:, 16] + rng.normal(0.2, 0.1, len(by_set))
    claims = {claim.text: claim for claim in judge_claims(Analysis(by_set, by_cue, categories))}
    assert claims["FS18 does as well as all features together."][1:] == (
        True,
        "FS18 minus FS17: +0.2 (p = 1.000, but p < 0.001 by piece).",
    )


def test_claims_fail_on_the_opposite_figures(rng):
    by_set, by_cue, categories = like_the_paper(rng)
    claims = judge_claims(Analysis(150 - by_set, 150 - by_cue, categories))
    about_order = [
        claim for claim in claims if "better than" in claim.text and "suit" not in claim.text
    ]
    assert len(about_order) >= 10
    assert {claim.verdict for claim in about_order} == {"not held"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("accuracy", [90, np.nan])
def test_one_piece_or_none_tests_no_difference(accuracy):
    analysis = Analysis(np.full((1, 18), accuracy), np.full((1, len(CUE_NAMES)), accuracy), ["a"])
    assert {claim.held for claim in judge_claims(analysis)[:20]} == {None}
