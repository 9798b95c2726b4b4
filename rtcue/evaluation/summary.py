"""The scores of many clips, overall and by category, as a table or as JSON."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rtcue.evaluation.folder_map import Skipped
from rtcue.evaluation.intervals import Interval, bootstrap, mean_interval, median_interval
from rtcue.evaluation.scores import ClipScore, Verdicts
from rtcue.files.clips import Clip

FORMAT = 1

# Each measure's key, with its heading and number format in the table.
_COLUMNS = {
    "F": ("F", ".3f"),
    "F35": ("F35", ".3f"),
    "CMLt": ("CMLt", ".3f"),
    "AMLt": ("AMLt", ".3f"),
    "downbeatF": ("downbeat F", ".3f"),
    "bias_ms": ("bias ms", "+.1f"),
    "lock_s": ("lock s", ".1f"),
    "confidence_auc": ("AUC", ".3f"),
    "calibration_error": ("cal. error", ".3f"),
}

Summary = dict[str, Interval]


def summarise(scores: Sequence[ClipScore], bound_confidence: bool = True) -> Summary:
    """Each measure's mean over clips; for `lock_s`, which may be infinite, its median.

    Confidence is judged on the beats of all the clips together. Its bounds cost the most.
    """
    summary = {
        name: (median_interval if name == "lock_s" else mean_interval)(
            [score.measures[name] for score in scores]
        )
        for name in scores[0].measures
    }
    verdicts = Verdicts(scores)
    pooled = {"confidence_auc": verdicts.auc, "calibration_error": verdicts.calibration_error}
    for name, statistic in pooled.items():
        summary[name] = (
            bootstrap(statistic, len(scores))
            if bound_confidence
            else Interval(statistic(np.arange(len(scores))), np.nan, np.nan)
        )
    return summary


@dataclass
class Evaluation:
    """The score of each clip that could be read, in the order given."""

    results: list[tuple[Clip, ClipScore]]
    skipped: list[Skipped]
    columns: ClassVar[dict[str, tuple[str, str]]] = _COLUMNS

    def summarise(self, scores: Sequence[ClipScore], is_overall: bool) -> Summary:
        return summarise(scores, is_overall)

    def values(self, measure: str = "F") -> np.ndarray:
        """One value a clip, as `paired_interval` takes them."""
        return np.array([score.measures[measure] for _, score in self.results])

    @cached_property
    def overall(self) -> Summary:
        return self.summarise([score for _, score in self.results], True) if self.results else {}

    @cached_property
    def categories(self) -> dict[str, Summary]:
        return {name: self.summarise(scores, False) for name, scores in self._groups.items()}

    @cached_property
    def _groups(self) -> dict[str, list[ClipScore]]:
        groups = defaultdict(list)
        for clip, score in self.results:
            groups[clip.category].append(score)
        return dict(sorted(groups.items()))

    def table(self) -> str:
        """A row a category, the overall row with its interval, and what was left out."""
        total = len(self.results) + len(self.skipped)
        count = f"Scored {len(self.results)} of {total} files"
        count += f"; {len(self.skipped)} not scored." if self.skipped else "."
        if not self.results:
            return count
        rows = [["category", "clips", *(heading for heading, _ in self.columns.values())]]
        for name, summary in self.categories.items():
            shown = "".join(letter if letter.isprintable() else "?" for letter in name)
            rows.append([shown, str(len(self._groups[name])), *self._cells(summary, "mean")])
        rows.append(["overall", str(len(self.results)), *self._cells(self.overall, "mean")])
        rows.append(["  95% from", "", *self._cells(self.overall, "low")])
        rows.append(["        to", "", *self._cells(self.overall, "high")])
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]
        return "\n".join([*lines, count])

    def _cells(self, summary: Summary, part: str) -> list[str]:
        values = (
            (getattr(summary[name], part), style) for name, (_, style) in self.columns.items()
        )
        return [
            "-" if math.isnan(value) else "never" if math.isinf(value) else format(value, style)
            for value, style in values
        ]

    def to_json(self) -> dict[str, Any]:
        """Plain values. What is undefined or infinite is None."""
        return {
            "format": FORMAT,
            "scored": len(self.results),
            "not_scored": len(self.skipped),
            "overall": _plain(self.overall, len(self.results)),
            "categories": {
                name: _plain(summary, len(self._groups[name]))
                for name, summary in self.categories.items()
            },
            "clips": [
                {"name": clip.name, "category": clip.category}
                | {name: _number(value) for name, value in score.measures.items()}
                for clip, score in self.results
            ],
            "skipped": [{"file": str(item), "cause": cause} for item, cause in self.skipped],
        }


def _number(value: float) -> float | None:
    return round(value, 6) if math.isfinite(value) else None


def _plain(summary: Summary, clips: int) -> dict[str, Any]:
    means = {name: _number(interval.mean) for name, interval in summary.items()}
    bounds = {name: [_number(low), _number(high)] for name, (_, low, high) in summary.items()}
    return {"clips": clips, **means, "intervals": bounds}
