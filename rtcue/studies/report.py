"""One self-contained HTML page of text, tables, plots and claims. Every string stays text."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from rtcue.evaluation.folder_map import Skipped
from rtcue.evaluation.intervals import Interval
from rtcue.files.writing import Inputs, write_text
from rtcue.version import VERSION

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem;
  color: #1b1b1b; background: #fff; overflow-wrap: break-word }
h2 { margin-top: 2.5rem }
figure { margin: 1.5rem 0; overflow-x: auto }
figcaption, footer { color: #555; font-size: .9rem }
img { max-width: 100% }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; border-bottom: 1px solid #ddd; text-align: left }
.number { text-align: right; white-space: nowrap }
.held { color: #0a6b2d; font-weight: 600 }
.not-held { color: #b3261e; font-weight: 600; white-space: nowrap }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Claim(NamedTuple):
    """Something that a paper says, and what this data says to it."""

    text: str
    held: bool | None
    """None if this data cannot test it."""
    evidence: str

    @property
    def verdict(self) -> str:
        return "not testable" if self.held is None else "held" if self.held else "not held"


def as_text(value: object, decimals: int = 1) -> str:
    """A float or an interval, rounded; a dash for NaN or None; anything else as it prints."""
    if isinstance(value, Interval):
        mean, low, high = (as_text(float(part), decimals) for part in value)
        return f"{mean} ({low} to {high})" if isfinite(value.low) else mean
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return "\N{EN DASH}"
    return f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)


def _cell(text: str, style: str = "", tag: str = "td") -> str:
    opening = f'{tag} class="{style}"' if style else tag
    return f"<{opening}>{escape(text)}</{tag}>"


def _verdict(claim: Claim) -> str:
    return _cell(claim.verdict, claim.verdict.replace(" ", "-"))


class Report:
    """A page, built from top to bottom."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts = [f"<h1>{self._title}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def bullets(self, items: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>")

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        caption: str = "",
        decimals: int = 1,
    ) -> None:
        """Cells are shown by `as_text`. A column that holds no strings is aligned right."""
        rows = list(rows)
        styles = [
            "" if any(isinstance(row[column], str) for row in rows) else "number"
            for column in range(len(header))
        ]
        texts = [[as_text(value, decimals) for value in row] for row in rows]
        self._table(header, styles, (map(_cell, row, styles) for row in texts), caption)

    def plot(self, svg: bytes, caption: str) -> None:
        """A picture from `rtcue.studies.plots`."""
        source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
        self._figure(f'<img alt="{escape(caption)}" src="{source}">', caption)

    def claims(
        self,
        claims: Iterable[Claim],
        caption: str = "",
        controls: Mapping[str, Iterable[Claim]] | None = None,
    ) -> None:
        """Each control adds a column: its title, and the same claims judged in another way."""
        controls = controls or {}
        rows = (
            [_cell(claim.text), _verdict(claim), _cell(claim.evidence), *map(_verdict, others)]
            for claim, *others in zip(claims, *controls.values(), strict=True)
        )
        header = ("Claim", "On this data", "Evidence", *controls)
        self._table(header, [""] * len(header), rows, caption)

    def skipped(self, files: Sequence[Skipped]) -> None:
        """A section that names each file left out and why, if there is any."""
        if files:
            self.heading(f"Skipped files ({len(files)})")
            self.bullets(file.cause for file in files)

    def place_in(self, folder: Path, own_name: str) -> Path:
        """`report.html`, unless that holds some other page, such as another study's report."""
        usual = folder / "report.html"
        is_taken = usual.is_file() and f"<title>{self._title}<".encode() not in usual.read_bytes()
        return folder / own_name if is_taken else usual

    def write(self, path: Path | str, inputs: Inputs = ()) -> None:
        lines = [
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"<title>{self._title}</title>\n<style>{_STYLE}</style>",
            *self._parts,
            f"<footer>rtcue {VERSION}</footer>\n</html>\n",
        ]
        write_text(path, "\n".join(lines), inputs)

    def _table(
        self,
        header: Sequence[str],
        styles: Sequence[str],
        rows: Iterable[Iterable[str]],
        caption: str,
    ) -> None:
        titles = [_cell(title, style, "th") for title, style in zip(header, styles, strict=True)]
        body = "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in (titles, *rows))
        self._figure(f"<table>\n{body}\n</table>", caption)

    def _figure(self, content: str, caption: str) -> None:
        self._parts.append(f"<figure>{content}<figcaption>{escape(caption)}</figcaption></figure>")
