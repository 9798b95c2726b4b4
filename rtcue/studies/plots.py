"""Plots for a report, as SVG. The same numbers give the same bytes."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from rtcue.evaluation.intervals import Interval

_SETTINGS: dict[Any, Any] = {
    # A dollar sign in a folder's name is not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "rtcue",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_LONGEST_LABEL = 32


@contextmanager
def new_figure(width_in: float = 9, height_in: float = 4) -> Iterator[Figure]:
    """Draw, and call `to_svg`, inside this block."""
    with rc_context(_SETTINGS), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure((width_in, height_in), layout="constrained")


def to_svg(figure: Figure) -> bytes:
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def plot_label(text: str) -> str:
    """A user's text, made short enough for an axis and legal in XML."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def interval_plot(
    labels: Sequence[str],
    series: Mapping[str, Sequence[Interval | float]],
    axis_label: str,
    baseline: float | None = None,
) -> bytes:
    """A point a label for each series. An interval gets error bars; NaN leaves a gap."""
    places = np.arange(len(labels))
    shifts = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.6 / len(series)
    with new_figure() as figure:
        axes = figure.subplots()
        for (name, points), shift, marker in zip(series.items(), shifts, cycle("osD^vP")):
            mean, low, high = np.array([np.broadcast_to(point, 3) for point in points], float).T
            bars = np.maximum([mean - low, high - mean], 0)
            axes.errorbar(places + shift, mean, bars, fmt=marker, markersize=4, label=name)
        if baseline is not None:
            axes.axhline(baseline, color="grey", linestyle=":")
        axes.set_xticks(places, map(plot_label, labels), rotation=35, ha="right")
        axes.set_xticks(places + 0.5, minor=True)
        axes.tick_params(which="minor", length=0)
        axes.grid(axis="y", alpha=0.3)
        axes.grid(axis="x", which="minor", alpha=0.3)
        axes.set_ylabel(axis_label)
        if len(series) > 1:
            figure.legend(loc="outside upper center", ncols=min(len(series), 4))
        return to_svg(figure)


def scatter_plot(points: Mapping[str, tuple[float, float]], x_label: str, y_label: str) -> bytes:
    """Named points."""
    with new_figure(7, 4.5) as figure:
        axes = figure.subplots()
        axes.plot(*zip(*points.values(), strict=True), "o", markersize=4)
        for name, point in points.items():
            axes.annotate(plot_label(name), point, (3, 3), textcoords="offset points", fontsize=8)
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid(alpha=0.3)
        return to_svg(figure)
