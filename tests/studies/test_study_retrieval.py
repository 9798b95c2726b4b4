"""`rtcue study retrieval`, its measures and its baseline."""

import csv
import shutil

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from rtcue.similar.labels import find_labelled
from rtcue.studies.scaringella.baseline import symmetric_kl
from rtcue.studies.scaringella.measures import Collection


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def on_a_line(places):
    places = np.asarray(places, float)
    return lambda some: -np.abs(places[some, None] - places)


def test_precision_and_chance_by_hand():
    collection = Collection(np.eye(3, dtype=bool)[[0, 0, 1, 0, 1, 2]], np.arange(6), 0)
    precision = collection.score(on_a_line([0, 1, 3, 7, 15, 99])).precision
    third = 100 / 3
    wanted = [
        [100, 50, 2 * third],
        [100, 50, 2 * third],
        [0, 0, 0],
        [0, 50, 2 * third],
        [0, 50, third],
    ]
    assert precision[:5] == pytest.approx(np.array(wanted))
    assert collection.chance[:5].tolist() == [40, 40, 20, 40, 20]
    assert np.isnan([*precision[5], collection.chance[5]]).all()


def test_a_query_does_not_meet_its_own_performer_and_any_shared_label_counts():
    has_label = np.array([[1, 0], [1, 0], [0, 1], [1, 1]], bool)
    collection = Collection(has_label, np.array([0, 0, 1, 2]), 0)
    precision = collection.score(on_a_line([0, 1, 2, 9])).precision
    assert precision[0].tolist() == [0, 50, 50]
    assert precision[3].tolist() == [100, 100, 100]


def test_accuracy_agrees_with_scikit_learn_on_stratified_folds():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.arange(300) % 3)
    places = labels + rng.normal(0, 0.6, 300)
    collection = Collection(np.eye(3, dtype=bool)[labels], np.arange(300), 1)
    assert np.bincount(3 * collection.folds + labels).tolist() == [10] * 30
    folds = PredefinedSplit(collection.folds)
    wanted = cross_val_score(KNeighborsClassifier(1), places[:, None], labels, cv=folds).mean()
    assert collection.score(on_a_line(places)).accuracy.mean() == pytest.approx(100 * wanted)


def test_symmetric_kl_is_the_textbook_formula():
    rng = np.random.default_rng(0)
    songs = [rng.normal(mean, 1 + mean, (200, 20)) for mean in (0, 0.5, 2)]

    def kl(a, b):
        first, second = (np.cov(frames.T, bias=True) for frames in (a, b))
        inverse, shift = np.linalg.inv(second), a.mean(axis=0) - b.mean(axis=0)
        log_ratio = np.linalg.slogdet(second)[1] - np.linalg.slogdet(first)[1]
        return (np.trace(inverse @ first) + shift @ inverse @ shift - 20 + log_ratio) / 2

    with_ones = [np.column_stack([np.ones(200), frames]) for frames in songs]
    found = symmetric_kl(np.array([frames.T @ frames for frames in with_ones]))(slice(1, 3))
    wanted = [[kl(a, b) + kl(b, a) for b in songs] for a in songs[1:]]
    assert found == pytest.approx(np.array(wanted), rel=1e-3, abs=1e-6)


def test_the_ballroom_sets_own_layout_gives_its_eight_styles(tmp_path):
    plain = ["ChaChaCha", "Jive", "Quickstep", "Samba", "Tango", "VienneseWaltz", "Waltz"]
    for name in [*plain, "Rumba-American", "Rumba-International", "Rumba-Misc", "nada"]:
        (tmp_path / "BallroomData" / name).mkdir(parents=True)
        suffix = ".log" if name == "nada" else ".wav"
        (tmp_path / "BallroomData" / name / f"Media-1{suffix}").write_text(name)
    (tmp_path / "BallroomData" / "allBallroomFiles").write_text("./Jive/Media-1.wav\n")
    for folder in (tmp_path, tmp_path / "BallroomData"):
        songs, skipped = find_labelled(folder)
        assert (len(songs), skipped) == (10, [])
        assert {label for song in songs for label in song.labels} == {
            *map(str.lower, plain),
            "rumba",
        }


@pytest.fixture(scope="module")
def music(tmp_path_factory, save_clip):
    folder = tmp_path_factory.mktemp("styles")
    for label, pattern in (("=<b>house", "house"), ("rock", "sixteenths")):
        for drummer, bpm in ((1, 110), (1, 118), (2, 126)):
            path = folder / label / f"drummer{drummer}_{bpm}.wav"
            save_clip(path, bpm, 8, 22050, pattern=pattern, chords=pattern == "house", seed=bpm)
    shutil.copy(path, path.with_stem("the same again"))
    shutil.copy(path, folder / "loose.wav")
    save_clip(folder / "other" / "brief.wav", 120, 1, 22050)
    return folder


def test_the_study_writes_its_tables_and_page(run_rtcue, music, tmp_path):
    status, out, err = run_rtcue("study", "retrieval", music, "--out", tmp_path, "--jobs", 1)
    assert status == 2 and "brief.wav: too short" in err and "loose.wav: lies in no" in err
    assert "Songs: 6. Labels: 2." in out and "Performers: 2." in out
    precision = {row.pop("model"): row for row in rows(tmp_path / "precision.csv")}
    assert list(precision) == [
        "timbre",
        "rhythm",
        "rhythm_beat_synchronous",
        "both",
        "mfcc_gaussian",
    ]
    # Four queries have one right answer among two candidates, and two have two among four.
    for name in ("timbre", "both", "mfcc_gaussian"):
        assert precision[name] == {"p_at_1": "100.0", "p_at_2": "66.67", "p_at_3": "55.56"}
    models = {row["model"]: row for row in rows(tmp_path / "models.csv")}
    assert models["timbre_paper"]["chance"] == "50.0"
    assert {row["label"] for row in rows(tmp_path / "by_label.csv")} == {"'=<b>house", "rock"}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(figure in page for figure in ("72.9", "65.2", "79.4", "96.0")) and "<b>" not in page

    options = ("--out", tmp_path, "--jobs", 1, "--exclude", "Other", "--performer", r"_(\d+)")
    status, out, _ = run_rtcue("study", "retrieval", music, *options)
    assert status == 1 and "Performers: 3." in out


def test_the_study_says_when_the_model_has_heard_the_songs(run_rtcue, music, tmp_path):
    run_rtcue("similar", "train", music, "--out", tmp_path / "m.npz", "--jobs", 1)
    options = ("--out", tmp_path, "--jobs", 1, "--model", tmp_path / "m.npz")
    assert "trained on 6 of these songs" in run_rtcue("study", "retrieval", music, *options).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--performer", "("), "not a regular expression"),
        (("--performer", "drummer"), "no label has songs of two performers"),
        (("--exclude", "polka"), "'polka'"),
        (("--exclude", "rock"), "fewer than two labels"),
    ],
)
def test_a_study_that_cannot_run_says_why(run_rtcue, music, tmp_path, options, cause):
    status, _, err = run_rtcue(
        "study", "retrieval", music, "--out", tmp_path, "--jobs", 1, *options
    )
    assert status == 1 and cause in err.splitlines()[-1]
