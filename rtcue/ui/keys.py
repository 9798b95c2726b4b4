"""What each key does, and the line on which any control can be typed."""

import math
import time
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
_REPEAT_S = 0.3

COMMANDS = {
    "space": "tap",
    "t": "tap",
    "enter": "resync",
    "v": "phrase",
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
TIGHTNESS_STEPS = {"up": TIGHTNESS_STEP, "down": -TIGHTNESS_STEP}


class Hint(NamedTuple):
    keys: str
    meaning: str


_HINTS = (
    Hint("space", "tap"),
    Hint("enter", "beat one"),
    Hint("v", "phrase"),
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
        self._tightness, self._stepped_s = 0.0, -math.inf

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
        if key in COMMANDS:
            self._send(COMMANDS[key])
        elif key in _PROMPTS:
            self.typed = _PROMPTS[key]
        elif key in TIGHTNESS_STEPS:
            self._step_tightness(TIGHTNESS_STEPS[key])
        elif key == "l":
            self._on_link()
        elif key == "q":
            self.wants_to_quit = True

    def _step_tightness(self, step: float) -> None:
        now_s = time.perf_counter()
        # A key that is held repeats before its last step is in force, so it goes on from that.
        if now_s > self._stepped_s + _REPEAT_S:
            self._tightness = self.desk.view().tightness
        self._tightness, self._stepped_s = min(max(self._tightness + step, 0), 1), now_s
        self._send(f"tightness {self._tightness:.2f}")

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
