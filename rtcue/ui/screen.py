"""The terminal's picture, as rows of text with ANSI colours.

Rows are plain strings so that a frame costs a fraction of a millisecond, and only those that
changed are sent.
"""

from collections.abc import Sequence
from functools import lru_cache
from textwrap import wrap

from rich.cells import cell_len, chop_cells, set_cell_size

from rtcue.events import Lock
from rtcue.text import printable
from rtcue.ui.view import QUIETEST_DB, Followers, View

Span = tuple[str, str]
"""The parameters of an SGR escape, and the text that they colour."""
Row = list[Span]

PLAIN, BOLD, DIM, UNLIT = "0", "1", "38;5;245", "38;5;238"
GREEN, AMBER, RED, BLUE = "38;5;42", "38;5;214", "38;5;203", "38;5;75"
_INK_ON_PAPER = "38;5;16;48;5;231"
_LOCK_COLOURS = {Lock.LISTENING: DIM, Lock.LOCKED: GREEN, Lock.COASTING: AMBER}
_FOLLOWERS = {
    Followers.PLAYING: (GREEN, "▶"),
    Followers.STARTING: (AMBER, "▷"),
    Followers.ARMED: (BLUE, "○"),
    Followers.STOPPED_BY_HAND: (RED, "■"),
    Followers.STOPPED: (DIM, "■"),
    Followers.CLOCK_ONLY: (DIM, "·"),
}
_MOST_TITLE_ROWS = 3

_FONT_CHARACTERS = "0123456789.-"
_FONT_ROWS = (
    "###|## |###|###|# #|###|###|###|###|###| |   ",
    "# #| # |  #|  #|# #|#  |#  |  #|# #|# #| |   ",
    "# #| # |###|###|###|###|###|  #|###|###| |###",
    "# #| # |#  |  #|  #|  #|# #|  #|# #|  #| |   ",
    "###|###|###|###|  #|###|###|  #|###|###|#|   ",
)
_FONT = [dict(zip(_FONT_CHARACTERS, row.split("|"), strict=True)) for row in _FONT_ROWS]
_TEMPO_PIXELS = 17
_LABEL_COLUMNS = 12
_MIN_COLUMNS_BESIDE_QR = 40
FLASH_BEATS = 0.4
"""A lamp is at its brightest for this much of its beat."""


def render(
    view: View, columns: int, rows: int, footer: Sequence[Row] = (), qr: Sequence[str] = ()
) -> list[str]:
    """Exactly `rows` rows, none wider than `columns`. In a small window the cues give way first."""
    qr_columns = len(qr[0]) + 1 if qr else 0
    if len(qr) + len(footer) > rows or columns - qr_columns < _MIN_COLUMNS_BESIDE_QR:
        qr, qr_columns = (), 0
    width = max(1, columns - qr_columns - 2)
    body = _body(view, width, rows - len(footer))
    if len(body) + len(footer) > rows:
        footer = footer[: max(1, rows - len(body))]
    body += [[]] * (rows - len(footer) - len(body))
    lines = [" " + _fit(row, width) for row in body]
    for index, line in enumerate(qr):
        lines[index] += " " + inked(line)
    return (lines + [" " + _fit(row, max(1, columns - 2)) for row in footer])[:rows]


def inked(text: str) -> str:
    """Black on white whatever the terminal's own colours are, as a camera expects a QR code."""
    return f"\x1b[{_INK_ON_PAPER}m{text}\x1b[0m"


def _body(view: View, width: int, height: int) -> list[Row]:
    alarms = [
        [(f"1;{RED}", line)]
        for trouble in view.troubles
        for line in wrap(f"! {printable(trouble)}", width, subsequent_indent="  ")
    ]
    meters = [_confidence(view, width), _level(view, width)]
    scale = max(0, min(width // (2 * _TEMPO_PIXELS + 4), (height - len(alarms) - 16) // 6, 4))
    if width >= 2 * _TEMPO_PIXELS and height - len(alarms) >= 13:
        scale = max(scale, 1)
    if not scale:
        tempo = [(f"1;{_LOCK_COLOURS[view.lock]}", f"{_tempo_text(view)} {_unit(view)}  ")]
        first, *title = _titled([*tempo, *_state(view)], view, width)
        return [first, _lamps(view, width), *alarms, *title, *meters]
    first, *title = _titled(_state(view), view, width)
    top = [first, *(title or [[]]), *_tempo(view, width, scale), []]
    top += [*[_lamps(view, width)] * (scale + 1), *(alarms or [[]]), *meters]
    details = [[], *_details(view)]
    room = height - len(top) - len(details) - 2
    return (top + ([[], *_cues(view, width)[:room]] if room > 0 else []) + details)[
        : max(height, len(top))
    ]


def _tempo_text(view: View) -> str:
    bpm = view.bpm or view.expected_bpm
    return f"{bpm:.1f}" if bpm else "---"


def _unit(view: View) -> str:
    return "BPM expected" if view.expected_bpm and not view.bpm else "BPM"


def _state(view: View) -> Row:
    row = [(f"1;7;{_LOCK_COLOURS[view.lock]}", f" {view.lock.upper()} "), (PLAIN, " ")]
    if view.held:
        row += [(f"1;7;{BLUE}", " HELD "), (PLAIN, " ")]
    colour, sign = _FOLLOWERS[view.followers]
    return [*row, (colour, f" {sign} {view.followers}")]


def _titled(row: Row, view: View, width: int) -> list[Row]:
    """The row with the song's name at its end, or below it if the whole name has no room there."""
    number = f"{view.preset_number}/{len(view.presets)} " if view.preset_number else ""
    title = printable(view.title)
    beside = [*row, (DIM, f"   {number}"), (BOLD, title)]
    if sum(cell_len(text) for _, text in beside) <= width:
        return [beside]
    lines = chop_cells(number + title, max(width, 2))[:_MOST_TITLE_ROWS]
    return [row, *([(BOLD, line)] for line in lines)]


def _tempo(view: View, width: int, scale: int) -> list[Row]:
    margin = " " * max(0, (width - 2 * scale * _TEMPO_PIXELS - 4) // 2)
    rows = []
    for glyphs in _FONT:
        pixels = " ".join(glyphs[each] for each in _tempo_text(view)).rjust(_TEMPO_PIXELS)
        text = pixels.replace(" ", "  " * scale).replace("#", "██" * scale)
        rows += [[(_LOCK_COLOURS[view.lock], margin + text)]] * scale
    return [*rows[:-1], [*rows[-1], (DIM, f" {_unit(view)}")]]


def _lamps(view: View, width: int) -> Row:
    """A lamp for each beat of the bar, or a single one while the bar is unknown."""
    count = view.beats_per_bar or 1
    beat, phase = divmod(view.position_beats % count, 1)
    lamp_columns = max(1, (width + 2) // count - 2)
    row = []
    for lamp in range(count):
        colour = AMBER if lamp == 0 and view.beats_per_bar else GREEN
        if not view.bpm or lamp != beat:
            row.append((UNLIT, "░" * lamp_columns))
        else:
            row.append((colour, ("█" if phase < FLASH_BEATS else "▒") * lamp_columns))
        row.append((PLAIN, "  "))
    return row


def _bar(label: str, share: float, colour: str, columns: int) -> Row:
    halves = round(2 * columns * min(max(share, 0.0), 1.0))
    lit = "━" * (halves // 2) + "╸" * (halves % 2)
    return [(DIM, label), (colour, lit), (UNLIT, "─" * (columns - len(lit)))]


def _meter(label: str, share: float, colour: str, reading: str, width: int) -> Row:
    bar = _bar(label.ljust(_LABEL_COLUMNS), share, colour, max(1, width - _LABEL_COLUMNS - 14))
    return [*bar, (PLAIN, reading.rjust(8))]


def _confidence(view: View, width: int) -> Row:
    colour = GREEN if view.confidence >= 0.6 else AMBER if view.confidence >= 0.3 else RED
    return _meter("confidence", view.confidence, colour, f"{view.confidence:.0%}", width)


def _level(view: View, width: int) -> Row:
    share = 1 - view.level_db / QUIETEST_DB
    row = _meter("input", share, RED if view.clipping else GREEN, f"{view.level_db:.0f} dB", width)
    return [*row, (PLAIN, "  "), (f"1;7;{RED}", "CLIP") if view.clipping else (UNLIT, "clip")]


def _cues(view: View, width: int) -> list[Row]:
    best = max((cue.weight for cue in view.cues), default=0.0) or 1.0
    name_columns = min(28, width // 2)
    rows = []
    for name, weight in view.cues:
        label = set_cell_size(name, name_columns - 1) + " "
        bar = _bar(label, weight / best, BLUE, max(1, width - name_columns - 14))
        rows.append([*bar, (DIM, f"{weight:8.1%}")])
    return rows


def _details(view: View) -> list[Row]:
    settings = (
        f"range {view.min_bpm:g}-{view.max_bpm:g}   tightness {view.tightness:.1f}   "
        f"nudge {view.nudge_ms:+.0f} ms"
    )
    dropped = "".join(f"   {count} dropped from {way}" for way, count in view.dropped.items())
    route = f"{view.source} → {', '.join(view.outputs) or 'no output'}"
    return [[(DIM, settings), (AMBER, dropped)], [(DIM, route)]]


def _fit(row: Row, width: int) -> str:
    return _fit_spans(tuple(row), width)


@lru_cache(maxsize=256)
def _fit_spans(spans: tuple[Span, ...], width: int) -> str:
    """Cut or pad to the width. An escape in a song's or a device's name must not be obeyed."""
    parts = []
    for style, text in spans:
        text = printable(text)
        if cell_len(text) > width:
            text = set_cell_size(text, width)
        width -= cell_len(text)
        parts.append(f"\x1b[0;{style}m{text}")
    return "".join(parts) + "\x1b[0m" + " " * width
