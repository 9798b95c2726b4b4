"""The page that `rtcue study tracking` writes."""

from collections.abc import Sequence
from pathlib import Path

from rtcue.core.cues.sets import CUE_SETS
from rtcue.evaluation.intervals import Interval
from rtcue.studies.gouyon.claims import correlation_text
from rtcue.studies.gouyon.instances import TASKS
from rtcue.studies.gouyon.paper import CITATION, SET_NAMES
from rtcue.studies.gouyon.tracking_piece import MODES
from rtcue.studies.gouyon.tracking_study import TrackingStudy
from rtcue.studies.plots import interval_plot, scatter_plot
from rtcue.studies.report import Report

_MODE_NOTES = (
    "Off: every cue of the set has the same weight.",
    "On: the tracker weights the cues as it goes, by how they fit its own beats.",
    "Oracle: before each piece, the true beats choose the set's best cues, which then have the "
    "same weight. No live tracker could do this.",
)


def _counts(study: TrackingStudy) -> str:
    return (
        f"{study.corpus.origin} Seed: {study.corpus.seed}. Pieces: {len(study.results)}. "
        f"Skipped: {len(study.skipped)}."
    )


def summary(study: TrackingStudy) -> list[str]:
    """The main findings, a line each."""
    findings = (f"{c.verdict.capitalize()}: {c.text} {c.evidence}" for c in study.claims)
    return [_counts(study), *findings]


def write_report(study: TrackingStudy) -> Path:
    report = Report("Does choosing cues help a tracker?")
    report.text(
        f"{CITATION} ends with the idea of choosing cues for each piece as it plays. Here the live "
        "tracker runs on each of its feature sets, without the network or the k-NN vote, and is "
        "scored as in rtcue evaluate."
    )
    report.text(_counts(study))
    report.claims(
        study.claims,
        "A gain holds if its paired 95% interval lies above zero. A verdict needs ten pieces. "
        "The best fixed set is picked in hindsight on the same pieces, which favours it.",
    )
    _selection(report, study)
    _prediction(report, study)
    report.skipped(study.skipped)
    path = study.corpus.out / "tracking.html"
    report.write(path, study.corpus.inputs)
    return path


def _selection(report: Report, study: TrackingStudy) -> None:
    report.heading("Selection off, on, and by an oracle")
    report.bullets(_MODE_NOTES)
    report.plot(interval_plot(SET_NAMES, study.intervals, "F"), "F, with 95% intervals.")
    gains: dict[str, Sequence[Interval | float]] = {"off": [0.0] * len(SET_NAMES), **study.gains}
    report.plot(
        interval_plot(SET_NAMES, gains, "gain in F", baseline=0),
        "What each adds to selection off, with paired 95% intervals.",
    )
    columns = [
        SET_NAMES,
        [len(CUE_SETS[name]) for name in SET_NAMES],
        *(f.mean(axis=0) for f in study.f.values()),
        *study.gains.values(),
        *(cmlt.mean(axis=0) for cmlt in study.cmlt.values()),
    ]
    header = ["Set", "Size", *(f"F {mode}" for mode in MODES), "On minus off", "Oracle minus off"]
    header += [f"CMLt {mode}" for mode in MODES]
    report.table(header, zip(*columns, strict=True), "A single cue leaves nothing to choose.", 3)


def _prediction(report: Report, study: TrackingStudy) -> None:
    report.heading("Does classification predict tracking?")
    report.table(
        ["Task", "Across sets", "Across pieces"],
        (
            [title, *(correlation_text(*pair) for pair in study.prediction(task).values())]
            for task, title in TASKS.items()
        ),
        "Rank correlation of the accuracy of rtcue study cues with F, selection off.",
    )
    for task in ("paper", "fair"):
        points = zip(study.mean_accuracy(task), study.f["off"].mean(axis=0), strict=True)
        report.plot(
            scatter_plot(dict(zip(SET_NAMES, points, strict=True)), "accuracy (%)", "F"),
            f"{TASKS[task]}: each set's accuracy, and its F with selection off.",
        )
