"""Reading beat annotations: `.beats`, plain times, tables, Sonic Visualiser and Audacity."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from rtcue.errors import RtcueError
from rtcue.files.tables import Row, lacks_its_number, read_text, split_rows, to_number

ANNOTATION_SUFFIXES = (".beats", ".beat", ".csv", ".tsv", ".txt", ".lab", ".svl")

_MAX_COLUMNS = 32
_LONGEST_BAR_BEATS = 16
# Typical gaps outside this range mean other units than seconds, or something other than beats.
_GAP_LIMITS_S = (0.05, 10.0)
_TIME_HEADING = re.compile(r"time|start|onset|(?<![a-z])(t|m?s|sec|secs|\w*seconds)(?![a-z])", re.I)
_MILLISECONDS = re.compile(r"milli|(?<![a-z])ms(ecs?)?(?![a-z])", re.I)
_SECONDS_UNIT = re.compile(r"(?<=\d)\s?(s|secs?|seconds)$", re.I)
_CLOCK_TIME = re.compile(r"(?:([0-9]+):)?([0-9]+):([0-9]{2}(?:[.,][0-9]*)?)")
_BAR_DOT_BEAT = re.compile(r"[0-9]+[.,:|]([0-9]{1,2})")
_DOWNBEAT_WORDS = ("downbeat", "down", "true", "yes")


class Annotation(NamedTuple):
    """The true beats of a piece."""

    beats_s: np.ndarray
    beat_in_bar: np.ndarray
    """Counted from 1, with 0 where it is unknown."""

    @property
    def downbeats_s(self) -> np.ndarray:
        return self.beats_s[self.beat_in_bar == 1]


def read_annotation(path: Path | str) -> Annotation:
    """The beats in a file, in order, each once. Every fault names the file and the cause."""
    path = Path(path)
    try:
        text = read_text(path)
        is_layer = path.suffix.lower() == ".svl"
        return _read_rows(_layer_rows(text) if is_layer else split_rows(text))
    except RtcueError as error:
        raise RtcueError(f"{path}: {error}") from None


def _layer_rows(text: str) -> list[Row]:
    """The points of a Sonic Visualiser layer, which counts in frames."""
    try:
        root = ElementTree.fromstring(text.strip())
        rate_hz = float(next(root.iter("model")).attrib["sampleRate"])
        return [
            Row(number, [f"{int(point.attrib['frame']) / rate_hz:.9f}", point.get("label", "")])
            for number, point in enumerate(root.iter("point"), 1)
        ]
    except (ElementTree.ParseError, StopIteration, LookupError, ValueError, ArithmeticError) as e:
        raise RtcueError(f"not a whole Sonic Visualiser layer of time instants ({e!r})") from None


def _read_rows(rows: list[Row]) -> Annotation:
    if len(rows) == 1 and len(rows[0].cells) > 3:
        rows = [Row(rows[0].line, [cell]) for cell in rows[0].cells]
    column, heading, rows = _find_times(rows)
    times_s = np.array([_time_s(row, column) for row in rows])
    if _MILLISECONDS.search(heading):
        times_s /= 1000
    beats_s, firsts = np.unique(times_s, return_index=True)
    _check_spacing(beats_s, len(rows))
    rows = [rows[index] for index in firsts]
    others = ([row.cell(c) for row in rows] for c in _columns(rows) if c != column)
    places = (_bar_places(cells) for cells in others if not _are_end_times(cells, beats_s))
    return Annotation(beats_s, next(filter(np.any, places), np.zeros(len(rows), int)))


def _columns(rows: list[Row]) -> range:
    return range(min(max((len(row.cells) for row in rows), default=0), _MAX_COLUMNS))


def _to_time(cell: str) -> float | None:
    if clock := _CLOCK_TIME.fullmatch(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    return to_number(_SECONDS_UNIT.sub("", cell))


def _time_s(row: Row, column: int) -> float:
    time_s = _to_time(row.cell(column))
    if time_s is None or not np.isfinite(time_s):
        raise RtcueError(f"line {row.line}: {row.cell(column)[:40]!r} is not a time in seconds")
    return time_s


def _find_times(rows: list[Row]) -> tuple[int, str, list[Row]]:
    """The column of times, its heading if it has one, and the rows below any title or header."""
    times = {column: [_to_time(row.cell(column)) for row in rows] for column in _columns(rows)}
    counts = {column: len(rows) - values.count(None) for column, values in times.items()}
    numeric = [column for column in times if 2 * counts[column] > max(counts.values())]
    if not numeric:
        raise RtcueError("it holds no beat times; write one a line, in seconds")
    starts = {c: next(i for i, time in enumerate(times[c]) if time is not None) for c in numeric}
    headings = {c: rows[starts[c] - 1].cell(c) if starts[c] else "" for c in numeric}

    def likelihood(column: int) -> tuple[bool, bool]:
        values = [time for time in times[column] if time is not None]
        is_named = bool(_TIME_HEADING.search(headings[column]))
        return is_named, _could_be_times(values, rows[-1].cell(column))

    column = max(numeric, key=likelihood)
    start = starts[column]
    while start and lacks_its_number(rows[start - 1], column, rows[start]):
        start -= 1
    header = rows[start - 1].cells if start else None
    return column, headings[column], [row for row in rows[start:] if row.cells != header]


def _could_be_times(values: list[float], sample: str) -> bool:
    """Whether the values are nearly monotonic, and are not a count of rows, beats or bars."""
    steps = np.diff(values)
    is_count = sample.isdigit() and np.all((np.abs(steps) == 1) | (steps == 0))
    return not is_count and abs(np.sign(steps).sum()) >= 0.75 * len(steps)


def _check_spacing(beats_s: np.ndarray, rows: int) -> None:
    if len(beats_s) < 2:
        raise RtcueError("it holds only one beat time")
    if rows - len(beats_s) > max(2, rows // 10) and rows != 2 * len(beats_s):
        raise RtcueError(
            "many rows have the same time; write times as plain numbers with a decimal point"
        )
    gap_s = float(np.median(np.diff(beats_s)))
    if not _GAP_LIMITS_S[0] <= gap_s <= _GAP_LIMITS_S[1]:
        raise RtcueError(
            f"its beats are about {gap_s:g} apart; give times in seconds, "
            "or head a column of milliseconds time_ms"
        )


def _are_end_times(cells: list[str], beats_s: np.ndarray) -> bool:
    """Whether each is its own beat's time or the next one's, as in Audacity's second column."""
    ends_s = np.array([_to_time(cell) for cell in cells], float)
    return np.array_equal(ends_s, beats_s) or np.array_equal(ends_s[:-1], beats_s[1:])


def _bar_places(cells: list[str]) -> np.ndarray:
    """Places in the bar from 1, if this column counts them or marks downbeats; else zeros."""
    places = np.array([_to_place(cell) for cell in cells])
    before, after = places[:-1], places[1:]
    if places.max() == 1:
        # Marks on downbeats come back at intervals; a column that is mostly 1 says something else.
        marks = places == 1
        return marks * int(4 * np.sum(marks[:-1] & marks[1:]) < np.sum(marks))
    if np.sum((before > 1) & (after == 0)) > np.sum((before > 1) & (after == 1)):
        places = places + 1
        before, after = places[:-1], places[1:]
    known = (before > 0) & (after > 0)
    restarts = (after == 1) & (before > 1)
    counts = known & (restarts | (after == before + 1))
    longest = _LONGEST_BAR_BEATS if restarts.any() else 4
    is_bar = places.max() <= longest and 2 * np.sum(counts) > np.sum(known)
    return np.maximum(places, 0) * is_bar


def _to_place(cell: str) -> int:
    """3 for `3`, `3.0` or Sonic Visualiser's `12.3`, which is bar 12, beat 3. Otherwise -1."""
    if cell.lower() in _DOWNBEAT_WORDS:
        return 1
    number = to_number(cell)
    if number is not None and number.is_integer() and abs(number) < 1e9:
        return int(number)
    return int(label[1]) if (label := _BAR_DOT_BEAT.fullmatch(cell)) else -1
