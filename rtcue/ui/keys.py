"""What each key does, and the line on which any control can be typed."""

from collections.abc import Callable
from typing import NamedTuple

from rtcue.ui.desk import Desk, parse_command
from rtcue.ui.keyboard import ReadKeys
from rtcue.ui.listener import POLL_S, Listener
from rtcue.ui.screen import BOLD, DIM, PLAIN, Row

WAY = "keyboard"
NUDGE_STEP_MS = 5
TIGHTNESS_STEP = 0.1
_MOST_TYPED = 100

_COMMANDS = {
    "space": "tap",
    "t": "tap",
    "enter": "resync",
    "-": "half",
    "+": "double",
    "=": "double",
    "h": "hold",
    "f": "follow",
    "left": f"nudge -{NUDGE_STEP_MS}",
    "right": f"nudge {NUDGE_STEP_MS}",
    "s": "start",
    "x": "stop",
    "c": "resume",
    "n": "next",
    "p": "previous",
    **{str(number): f"preset {number}" for number in range(1, 10)},
}
_PROMPTS = {":": "", "r": "range ", "b": "tempo "}
_TIGHTNESS_STEPS = {"up": TIGHTNESS_STEP, "down": -TIGHTNESS_STEP}


class Hint(NamedTuple):
    keys: str
    meaning: str


_HINTS = (
    Hint("space", "tap"),
    Hint("enter", "beat one"),
    Hint("-", "half"),
    Hint("+", "double"),
    Hint("h", "hold"),
    Hint("f", "follow"),
    Hint("←→", "nudge"),
    Hint("s", "start"),
    Hint("x", "stop"),
    Hint("c", "resume"),
    Hint("n p 1-9", "preset"),
    Hint("↑↓", "tightness"),
    Hint("r", "range"),
    Hint("b", "tempo"),
    Hint("q", "quit"),
)


class Keys(Listener):
    """It has its own thread, so that a tap is timed as it lands even if the screen is slow."""

    def __init__(self, desk: Desk, read: ReadKeys, on_link: Callable[[], None]) -> None:
        super().__init__(WAY, desk)
        self.wants_to_quit = False
        self.typed: str | None = None
        """The line being typed, if there is one."""
        self._read = read
        self._on_link = on_link

    def listen(self) -> None:
        try:
            for key in self._read(POLL_S):
                self.press(key)
        except EOFError:
            self.leaving.set()

    def press(self, key: str) -> None:
        if self.typed is not None:
            self.typed = self._edit(self.typed, key)
            return
        key = key.lower()  # Caps Lock is easily hit in the dark.
        if key in _COMMANDS:
            self._send(_COMMANDS[key])
        elif key in _PROMPTS:
            self.typed = _PROMPTS[key]
        elif key in _TIGHTNESS_STEPS:
            tightness = self.desk.view().tightness + _TIGHTNESS_STEPS[key]
            self._send(f"tightness {min(max(tightness, 0), 1):.2f}")
        elif key == "l":
            self._on_link()
        elif key == "q":
            self.wants_to_quit = True

    def _edit(self, typed: str, key: str) -> str | None:
        if key == "enter" and typed.strip():
            self._send(typed)
        if key in ("enter", "escape"):
            return None
        if key == "backspace":
            return typed[:-1]
        character = " " if key == "space" else key
        return (typed + character)[:_MOST_TYPED] if len(character) == 1 else typed

    def _send(self, line: str) -> None:
        self.desk.send(WAY, *parse_command(line), is_by_hand=True)


def hint_rows(width: int, has_link: bool) -> list[Row]:
    """The keys and their meanings, wrapped."""
    rows: list[Row] = [[]]
    used = 0
    for keys, meaning in (*_HINTS, Hint("l", "link")) if has_link else _HINTS:
        needed = len(keys) + 1 + len(meaning)
        if used and used + needed > width:
            rows.append([])
            used = 0
        rows[-1] += [(BOLD, keys), (DIM, f" {meaning}"), (PLAIN, "  ")]
        used += needed + 2
    return rows
