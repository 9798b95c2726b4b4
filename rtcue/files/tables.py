"""Text tables of numbers, as programs and spreadsheets save them."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from rtcue.errors import RtcueError
from rtcue.text import decode_text

MAX_TEXT_BYTES = 20_000_000

_SHEET_ERROR = r"#(?:N/A|NAME\?|(?:VALUE|DIV/0|REF|NUM|NULL)!)"
# An Audacity label's frequency range is on a line of its own, after a backslash.
_COMMENT = re.compile(rf'[ "]*(?!{_SHEET_ERROR})(?:[#%\\]|//)')
_FAILED_NUMBER = re.compile(
    rf"{_SHEET_ERROR}|nan|n/?a|null|none|-?inf(?:inity)?|\W{{0,2}}\d+[.,\uff0e]\d+\s?\S{{0,3}}",
    re.I,
)
_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_ONE_COMMA_NUMBER = re.compile(r"\d+(,\d+)?(\s.*)?")


class Row(NamedTuple):
    """A line that is neither empty nor a comment."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def to_number(cell: str) -> float | None:
    """The value of a cell with a decimal point or comma, or None."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def lacks_its_number(row: Row, column: int, below: Row) -> bool:
    """Whether a row is data with a damaged or missing cell, rather than a title or header."""
    own = row.cell(column)
    numbers, numbers_below = (
        {index for index, cell in enumerate(each.cells) if to_number(cell) is not None} - {column}
        for each in (row, below)
    )
    filled = {index for index, cell in enumerate(row.cells) if cell} - {column}
    looks_like_data = bool(numbers) and numbers in (filled, numbers_below)
    if looks_like_data and (not own or re.search(r"\d[.,]\d", own)):
        return True
    return bool(_FAILED_NUMBER.fullmatch(own))


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise RtcueError(error.strerror) from None
    if len(data) > MAX_TEXT_BYTES:
        raise RtcueError(f"it is over the limit of {MAX_TEXT_BYTES // 10**6} MB")
    if "\0" in (text := decode_text(data)):
        raise RtcueError("it is not plain text; save it as text or CSV, in UTF-8")
    return text


def split_rows(text: str) -> list[Row]:
    """The cells of each line, without comments, empty rows or empty cells at the end."""
    numbered = [
        (number, line)
        for number, line in enumerate(text.replace("\x1a", "").split("\n"), 1)
        if line.strip() and not _COMMENT.match(line)
    ]
    separator = _separator([line.strip() for _, line in numbered])
    rows = []
    for number, line in numbered:
        try:
            cells = line.split() if separator is None else _split(line, separator)
        except csv.Error as error:
            raise RtcueError(f"line {number}: {error}") from None
        cells = [cell.strip().strip("\"'").strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
    return rows


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _separator(lines: list[str]) -> str | None:
    """The delimiter that most lines use, or None if it is white space."""
    numeric = [line for line in lines if re.search(r"\d", line)]

    def on_most(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in numeric) > len(numeric)

    for separator in ";|":
        if on_most(rf"^[^\t]*[{separator}]"):
            return separator
    if on_most(r"[^,\s] *\t"):
        return "\t"
    return "," if on_most(",") and not _has_decimal_commas(lines) else None


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether lines such as `12,5` hold one number, where they could hold two."""
    data = [line for line in lines if line[0].isdigit()]
    if not data or not all(map(_ONE_COMMA_NUMBER.fullmatch, data)):
        return False
    above = lines.index(data[0]) - 1
    has_two_headings = above >= 0 and re.fullmatch(r"[^,]+,\S[^,]*", lines[above])
    if has_two_headings:
        return False
    pairs = [line.split()[0].partition(",") for line in data]
    if len({whole for whole, _, _ in pairs}) == len(pairs) and all(
        re.fullmatch(r"1[0-6]|\d", part) for _, _, part in pairs
    ):
        raise RtcueError(
            f"{data[0][:40]!r} could be one number or two; write times with a decimal point"
        )
    return True
