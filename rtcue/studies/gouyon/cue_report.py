"""The page that `rtcue study cues` writes."""

from collections import Counter
from pathlib import Path

import numpy as np

from rtcue.core.cues import CUE_NAMES
from rtcue.core.cues.sets import CUE_SETS
from rtcue.evaluation.intervals import mean_interval, paired_interval
from rtcue.studies.gouyon.best_cues import BestCues
from rtcue.studies.gouyon.claims import correlation_text, judge_claims, p_text
from rtcue.studies.gouyon.crossval import FOLDS
from rtcue.studies.gouyon.cue_study import CueStudy
from rtcue.studies.gouyon.example import example_plot
from rtcue.studies.gouyon.instances import TASKS
from rtcue.studies.gouyon.paper import CITATION, FEATURE_SETS, SET_ACCURACIES, SET_NAMES
from rtcue.studies.gouyon.statistics import ALPHA
from rtcue.studies.plots import interval_plot
from rtcue.studies.report import Report, as_text

_AXIS = "accuracy (%)"
_CHANCE = 50
_TASK_NOTES = (
    "Paper's method: a beat is each feature's maximum over nine frames, and a non-beat is one "
    "random frame between beats. A maximum of nine tends to be the larger even in noise.",
    "Fair: a non-beat is a maximum over nine frames too, so noise scores 50%.",
    "Random beats: the paper's method with the beats moved to random places. Whatever lies above "
    "50% here comes from the method, not from the beats.",
    "Half-beat: as Fair, with each non-beat midway between two beats.",
)


def summary(study: CueStudy) -> list[str]:
    """The main findings, a sentence each."""
    verdicts, fair_verdicts = (
        Counter(claim.verdict for claim in judge_claims(study.analyses[task]))
        for task in ("paper", "fair")
    )
    agreement = correlation_text(*study.agreement())
    top = int(np.argmax(study.paper.set_means))
    ours, fair, random, half = (as_text(study.intervals[task][top].mean) for task in TASKS)
    small = sum(piece.beats <= FOLDS for piece in study.pieces)
    return [
        f"{study.corpus.origin} Seed: {study.corpus.seed}.",
        f"Pieces: {len(study.pieces)}. Categories: {len(study.paper.members)}. "
        f"Beats: {sum(piece.beats for piece in study.pieces)}. Skipped: {len(study.skipped)}, "
        f"of which too short for ten folds: {study.too_short}. "
        f"Kept, though some folds lack a class: {small}.",
        f"Rank correlation of the 18 sets with the paper's: {agreement}. "
        f"With random beats it is {as_text(study.agreement('random_beats')[0], 2)}, and by the "
        f"fair method {as_text(study.agreement('fair')[0], 2)}.",
        f"The best set, {SET_NAMES[top]}, scores {ours}% by the paper's method and {random}% with "
        f"random beats; {fair}% by the fair method and {half}% against half-beats.",
        f"Of the paper's claims, {verdicts['held']} held, {verdicts['not held']} did not and "
        f"{verdicts['not testable']} could not be tested. "
        f"By the fair method, {fair_verdicts['held']} held.",
    ]


def write_report(study: CueStudy) -> Path:
    report = Report("Acoustic cues to beat induction")
    report.text(
        f"A repeat of {CITATION}. Within each piece, a k-NN (k = 3) tells beats from non-beats in "
        "ten-fold cross-validation. The paper's music is not public, so compare ranks and findings."
    )
    report.bullets(summary(study))
    for section in (_sets, _controls, _categories, _tests, _single_cues, _claims, _example):
        section(report, study)
    report.skipped(study.skipped)
    path = report.place_in(study.corpus.out, "cues.html")
    report.write(path, study.corpus.inputs)
    return path


def _sets(report: Report, study: CueStudy) -> None:
    report.heading("Feature sets")
    ours = study.intervals["paper"]
    report.plot(
        interval_plot(SET_NAMES, {"this data": ours, "the paper": SET_ACCURACIES}, _AXIS, _CHANCE),
        "The paper's Figure 3: mean accuracy of each feature set, with 95% intervals over pieces.",
    )
    rows = [
        [name, about, len(CUE_SETS[name]), theirs, *tasks]
        for (name, (about, theirs)), *tasks in zip(
            FEATURE_SETS.items(), *study.intervals.values(), strict=True
        )
    ]
    report.table(
        ["Set", "Features", "Size", "In the paper", *TASKS.values()],
        rows,
        f"Accuracy in percent, with 95% intervals. FS17 holds {len(CUE_NAMES)} cues here and 274 "
        "in the paper.",
    )


def _controls(report: Report, study: CueStudy) -> None:
    report.heading("How much is the method?")
    report.bullets(_TASK_NOTES)
    series = {TASKS[task]: intervals for task, intervals in study.intervals.items()}
    report.plot(interval_plot(SET_NAMES, series, _AXIS, _CHANCE), "The four tasks side by side.")
    overall = np.array([piece.by_set.mean(axis=1) for piece in study.pieces]).T
    rows = [
        [
            title,
            study.analyses[task].pieces,
            mean_interval(means),
            paired_interval(means, overall[0]),
            study.agreement(task)[0],
        ]
        for (task, title), means in zip(TASKS.items(), overall, strict=True)
    ]
    header = ["Task", "Pieces", "Mean of the sets", "Minus the paper's method", "Rank correlation"]
    caption = "The rank correlation is of the 18 sets, with the figures in the paper."
    report.table(header, rows, caption, decimals=2)


def _categories(report: Report, study: CueStudy) -> None:
    report.heading("Categories")
    members, by_set = study.paper.members, study.paper.by_set
    intervals = {name: mean_interval(by_set[members[name]].mean(axis=1)) for name in members}
    names = sorted(members, key=lambda name: intervals[name].mean)
    report.plot(
        interval_plot(names, {"": [intervals[name] for name in names]}, _AXIS),
        "The paper's Figure 4: mean accuracy of each category over all sets, with 95% intervals.",
    )
    report.table(
        ["Category", "Pieces", "Mean of the sets"],
        ([name, int(members[name].sum()), intervals[name]] for name in names),
    )
    report.table(
        ["Category", *SET_NAMES],
        ([name, *by_set[members[name]].mean(axis=0)] for name in names),
        "Each set in each category. Both tables are by the paper's method.",
    )


def _tests(report: Report, study: CueStudy) -> None:
    report.heading("Analysis of variance")
    analysis = study.paper
    rows = [
        [name, degrees, mean_square, f, p_text(p) if np.isfinite(p) else ""]
        for name, (degrees, mean_square, f, p) in (
            analysis.effects | {"error": analysis.error}
        ).items()
    ]
    report.table(["Source", "Degrees of freedom", "Mean square", "F", "Significance"], rows)
    for factor in ("feature set", "category"):
        pairs = [contrast for kind, contrast in study.contrasts if kind == factor]
        tested = [pair for pair in pairs if np.isfinite(pair.p)]
        alike = [f"{pair.first} and {pair.second}" for pair in tested if pair.p >= ALPHA]
        report.text(
            f"Bonferroni-adjusted t-tests by {factor}: {len(tested) - len(alike)} of {len(tested)} "
            f"pairs differ at the 5% level. Those that do not: {'; '.join(alike) or 'none'}."
        )
    report.text("t_tests.csv has every test.")


def _single_cues(report: Report, study: CueStudy) -> None:
    report.heading("The best single feature")
    for task in ("paper", "fair"):
        if not study.analyses[task].pieces:
            continue
        best = BestCues(study.analyses[task])
        report.table(
            ["Music", "Best feature", "Accuracy", "Features tied"],
            [["all pieces", *best.overall], *([name, *b] for name, b in best.by_category.items())],
            f"{TASKS[task]}. Of {len(CUE_NAMES)} features, {best.winners} are the best for some "
            "piece when a tie goes to the one that is better overall, and "
            f"{np.count_nonzero(best.pieces_won)} when every tie counts.",
        )
    report.text(
        "best_features.csv names the best for each piece, and features.csv scores them all."
    )


def _claims(report: Report, study: CueStudy) -> None:
    report.heading("The paper's claims")
    report.text(
        "Differences are in percentage points, and their p values are Bonferroni-adjusted. "
        "Verdicts rest on t-tests with the ANOVA's error term. Where a test that takes the piece "
        "as its unit (paired, for sets) disagrees, its p is given too. "
        "That two sets do not differ means only that no difference was found, which is likelier "
        "with few pieces. rtcue study tracking tests the paper's closing hypothesis."
    )
    fair = judge_claims(study.analyses["fair"])
    report.claims(judge_claims(study.paper), controls={"By the fair method": fair})


def _example(report: Report, study: CueStudy) -> None:
    report.heading("How instances are taken")
    clip = study.clips[0]
    report.plot(
        example_plot(clip, study.corpus.seed),
        f"The paper's Figure 2, on {clip.name}. Each shaded region is the nine frames of a beat.",
    )
