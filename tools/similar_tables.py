"""Run the retrieval study on the corpus and on Groove, and put the tables into docs/similar.md.

Rendering Groove needs the `train` extra and the soundfonts. It is done once for each OUT.

Example: python -m tools.similar_tables ../shared/corpus similar_study
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from rtcue.evaluation.folder_map import FolderMap
from rtcue.files.writing import write_text
from rtcue.similar.labels import find_labelled
from rtcue.similar.model import Model, load_model
from rtcue.similar.train import train
from rtcue.studies.report import as_text
from rtcue.studies.scaringella.report import TITLES, write_report
from rtcue.studies.scaringella.study import RetrievalStudy, study_retrieval
from tools.training.music.groove_styles import render_styles

PAGE = Path(__file__).parents[1] / "docs" / "similar.md"
BEATS = "rhythm_beat_synchronous"
TIMBRES = ("timbre_paper", "timbre_paper_hidden", "timbre_outputs", "timbre")
RHYTHMS = ("rhythm", "rhythm_hidden", f"{BEATS}_outputs", BEATS)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], decimals: int = 1) -> str:
    cells = [header, ["---"] * len(header), *([as_text(c, decimals) for c in row] for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _section(study: RetrievalStudy, models: Sequence[str], pairs: Sequence[tuple[str, str]]) -> str:
    chance = study.collection.chance
    scores = [[f"`{name}`", *study.intervals(name)] for name in models]
    scores.append(["chance", *[float(np.nanmean(chance))] * len(TITLES)])
    gains = [[f"`{name}` less `{over}`", study.gain(name, over)] for name, over in pairs]
    shown = [pairs[0][1], pairs[0][0]]
    columns = [study.by_label(study.scores[name].precision[:, 0]) for name in shown]
    by_chance = [each.mean for each in study.by_label(chance)]
    labels = zip(study.labels, study.query_counts, by_chance, *columns, strict=True)
    parts = (
        f"{study.queries.sum()} queries among {len(study.songs)} clips.",
        _table(["Model", *TITLES], scores),
        _table(["Difference", TITLES[0]], gains),
        _table(
            ["Label", "Queries", "Chance", *(f"`{name}` at 1" for name in shown)],
            (row for row in labels if row[1]),
            decimals=0,
        ),
    )
    return "\n\n".join(parts)


def _study(folder: Path, out: Path, model: Model, *exclude: str) -> RetrievalStudy:
    study = study_retrieval(folder, out, model, exclude, r"drummer\d+", 0, FolderMap())
    write_report(study, out)
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds check/ and midi/")
    parser.add_argument("out", type=Path, help="for the rendered audio and the reports")
    arguments = parser.parse_args()
    corpus, out = arguments.corpus, arguments.out
    for half in ("development", "test"):
        render_styles(corpus / "midi", out / "groove", half)
    by_style = train(find_labelled(out / "groove" / "development")[0], FolderMap())
    sections = {
        "timbre": _section(
            _study(corpus / "check", out / "timbre", load_model(), "drums", "spcup"),
            (*TIMBRES, "rhythm", BEATS, "both", "mfcc_gaussian"),
            [("timbre", "mfcc_gaussian"), ("timbre_paper", "mfcc_gaussian"), (BEATS, "rhythm")],
        )
    }
    for name, model in (("rhythm", load_model()), ("style", by_style)):
        sections[name] = _section(
            _study(out / "groove" / "test", out / name, model),
            (*RHYTHMS, "timbre", "mfcc_gaussian"),
            [(BEATS, "rhythm"), (BEATS, "rhythm_hidden"), (f"{BEATS}_outputs", "rhythm")],
        )
    page = PAGE.read_text(encoding="utf-8")
    for name, text in sections.items():
        print(text, end="\n\n")
        start = page.index(opening := f"<!-- {name} tables -->") + len(opening)
        page = f"{page[:start]}\n\n{text}\n\n{page[page.index('<!-- end -->', start) :]}"
    write_text(PAGE, page)


if __name__ == "__main__":
    main()
