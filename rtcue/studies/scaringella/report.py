"""The page and tables that `rtcue study retrieval` writes."""

from pathlib import Path

import numpy as np

from rtcue.evaluation.intervals import Interval, mean_interval
from rtcue.files.writing import write_csv
from rtcue.studies.plots import interval_plot
from rtcue.studies.report import Claim, Report, as_text
from rtcue.studies.scaringella.measures import RANKS
from rtcue.studies.scaringella.paper import BALLROOM_ACCURACIES, CITATION, PRECISIONS, TIMBRE_GAIN
from rtcue.studies.scaringella.study import RetrievalStudy

MODELS = {
    "timbre_paper": "the paper's timbre system",
    "timbre_paper_hidden": "the paper's timbre patterns, read from the hidden layer",
    "timbre_outputs": "pooled modulations and cepstra, read from the outputs",
    "timbre": "the same, read from the hidden layer; what --by timbre searches",
    "rhythm": "the paper's rhythm system, aligned to onsets",
    "rhythm_hidden": "the paper's rhythm patterns, read from the hidden layer",
    "rhythm_beat_synchronous_outputs": "patterns on a grid of beats, read from the outputs",
    "rhythm_beat_synchronous": "the same, read from the hidden layer; what --by rhythm searches",
    "both": "the mean of the timbre and rhythm_beat_synchronous cosines",
    "mfcc_gaussian": "the paper's baseline: a Gaussian of 20 MFCCs, and symmetric KL",
}
MAIN_MODELS = ("timbre", "rhythm", "rhythm_beat_synchronous", "both", "mfcc_gaussian")
_MEASURES = (*(f"p_at_{rank}" for rank in RANKS), "accuracy_1nn")
TITLES = (*(f"Precision at {rank}" for rank in RANKS), "10-fold 1-NN accuracy")
_AXIS = "precision at 1 (%)"


def _claims(study: RetrievalStudy) -> list[Claim]:
    def claim(text: str, model: str, over: str) -> Claim:
        gain = study.gain(model, over)
        evidence = f"Precision at 1 of {model} less {over}: {as_text(gain)} points."
        return Claim(text, gain.low > 0, evidence)

    return [
        claim(
            f"The paper's timbre features beat the MFCC Gaussian (there by {TIMBRE_GAIN} points).",
            "timbre_paper",
            "mfcc_gaussian",
        ),
        claim("The improved timbre features beat it.", "timbre", "mfcc_gaussian"),
        claim(
            "Rhythm patterns gain from being aligned to bars and normalised for tempo.",
            "rhythm_beat_synchronous",
            "rhythm",
        ),
    ]


def summary(study: RetrievalStudy) -> list[str]:
    """What was scored and the main findings, a sentence or two each."""
    songs, performers = len(study.songs), len(set(study.collection.performers))
    lines = [
        f"The music is from {study.folder}. Seed: {study.collection.seed}.",
        f"Songs: {songs}. Labels: {len(study.labels)}. Skipped: {len(study.skipped)}. "
        f"Queries, which share a label with some candidate: {study.queries.sum()}.",
        f"Performers: {performers}. A query's neighbours exclude its own."
        if performers < songs
        else "No artist filter: a song may find another by its own artist, which raises precision.",
    ]
    if study.seen:
        lines.append(f"The model was trained on {study.seen} of these songs, which flatters it.")
    firsts = ", ".join(f"{name} {as_text(study.intervals(name)[0].mean)}" for name in MAIN_MODELS)
    lines.append(f"Precision at 1 (%): {firsts}; chance {np.nanmean(study.collection.chance):.1f}.")
    return lines + [claim.evidence for claim in _claims(study)]


def _cells(*intervals: Interval) -> list[object]:
    return ["" if np.isnan(value) else round(value, 2) for each in intervals for value in each]


def _columns(*names: str) -> list[str]:
    return [name + ending for name in names for ending in ("", "_low", "_high")]


def _write_tables(study: RetrievalStudy, out: Path) -> None:
    intervals = {name: study.intervals(name) for name in MODELS}
    chance = study.collection.chance
    write_csv(
        out / "precision.csv",
        ["model", *_MEASURES[:-1]],
        ([name, *(round(each.mean, 2) for each in intervals[name][:-1])] for name in MAIN_MODELS),
    )
    write_csv(
        out / "models.csv",
        ["model", *_columns(*_MEASURES), "chance"],
        ([name, *_cells(*intervals[name]), round(np.nanmean(chance), 2)] for name in MODELS),
    )
    rows = []
    for name in MODELS:
        columns = [study.by_label(values) for values in study.scores[name].precision.T]
        for label, count, by_chance, *found in zip(
            study.labels, study.query_counts, study.by_label(chance), *columns, strict=True
        ):
            rows.append([name, label, count, *_cells(*found), _cells(by_chance)[0]])
    header = ["model", "label", "queries", *_columns(*_MEASURES[:-1]), "chance"]
    write_csv(out / "by_label.csv", header, rows)


def _models(report: Report, study: RetrievalStudy) -> None:
    report.heading("Each model, beside the paper")
    chance = mean_interval(study.collection.chance).mean
    rows: list[list[object]] = []
    for name in MODELS:
        rows.append([name, *study.intervals(name)])
        published = PRECISIONS.get(name, {})
        rows += [[f"\N{EM SPACE}paper: {table}", *row, None] for table, row in published.items()]
    rows.append(["chance", *[chance] * len(TITLES)])
    report.table(["Model", *TITLES], rows, "Percent, with 95% bootstrap intervals over queries.")
    report.bullets(f"{name}: {meaning}." for name, meaning in MODELS.items())
    firsts = {"this data": [study.intervals(name)[0] for name in MODELS]}
    report.plot(interval_plot(list(MODELS), firsts, _AXIS, chance), "The dotted line is chance.")
    report.table(
        ["System", TITLES[-1]],
        BALLROOM_ACCURACIES.items(),
        "The paper's Table 4, on the Ballroom set.",
    )


def _labels(report: Report, study: RetrievalStudy) -> None:
    report.heading("By label")
    shown = ("timbre_paper", *MAIN_MODELS)
    series = {name: study.by_label(study.scores[name].precision[:, 0]) for name in shown}
    chance = [each.mean for each in study.by_label(study.collection.chance)]
    report.table(
        ["Label", "Queries", "Chance", *shown],
        zip(study.labels, study.query_counts, chance, *series.values(), strict=True),
        "Precision at 1, in percent.",
        decimals=0,
    )
    report.plot(interval_plot(study.labels, series, _AXIS), "Precision at 1 by the query's label.")


def write_report(study: RetrievalStudy, out: Path) -> Path:
    _write_tables(study, out)
    report = Report("Finding music by timbre and rhythm")
    report.text(
        f"A repeat of {CITATION}. Each song in turn is the query, and a neighbour is right if it "
        "shares a label. The paper had other music, no artist twice, and networks trained on 50 "
        "genres, so compare differences between models and not the figures themselves."
    )
    report.bullets(summary(study))
    _models(report, study)
    _labels(report, study)
    report.heading("Claims")
    report.claims(_claims(study), "A claim holds if the whole interval lies above zero.")
    report.skipped(study.skipped)
    path = report.place_in(out, "retrieval.html")
    report.write(path)
    return path
