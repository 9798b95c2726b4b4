"""Reading single keys without Enter, on POSIX and on Windows."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

ReadKeys = Callable[[float], list[str]]
"""Waits up to so many seconds. Raises EOFError once the terminal has gone."""

_NAMES = {
    " ": "space",
    "\r": "enter",
    "\n": "enter",
    "\x7f": "backspace",
    "\x08": "backspace",
    "\x1b": "escape",
    **{
        f"\x1b{lead}{last}": name
        for lead in "[O"
        for last, name in zip("ABCD", ("up", "down", "right", "left"), strict=True)
    },
}
# A whole escape sequence is one key, or F5 ("ESC [ 1 5 ~") would choose songs 1 and 5.
_KEY = re.compile(r"\x1b\[\[?[0-?]*[ -/]*[@-~]?|\x1bO?.|.", re.DOTALL)
_WINDOWS_ARROWS = {"H": "up", "P": "down", "M": "right", "K": "left"}


def split_keys(typed: str) -> list[str]:
    """Letters as themselves, and other known keys by name."""
    return [_NAMES.get(key, key) for key in _KEY.findall(typed) if key in _NAMES or len(key) == 1]


def has_keyboard() -> bool:
    """A job in the background has none: touching the terminal would suspend it."""
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    if sys.platform == "win32":
        return True
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return True  # It is not the controlling terminal, so job control does not apply.


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def single_keys() -> Iterator[ReadKeys]:
        """The console's mode needs no change, so there is none to restore."""

        def read(timeout_s: float) -> list[str]:
            deadline_s = time.perf_counter() + timeout_s
            while not msvcrt.kbhit():
                if time.perf_counter() >= deadline_s:
                    return []
                time.sleep(0.004)
            character = msvcrt.getwch()
            if character not in "\x00\xe0":
                return split_keys(character)
            arrow = _WINDOWS_ARROWS.get(msvcrt.getwch())
            return [arrow] if arrow else []

        yield read

else:
    import select
    import termios

    @contextmanager
    def single_keys() -> Iterator[ReadKeys]:
        """Keys arrive at once and unechoed until the block ends, however it ends."""
        terminal = sys.stdin.fileno()
        before, mode = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
        input_flags, local_flags, special_keys = 0, 3, 6
        mode[local_flags] &= ~(termios.ICANON | termios.ECHO | termios.IEXTEN)
        mode[special_keys][termios.VMIN], mode[special_keys][termios.VTIME] = 1, 0
        # A slip onto Ctrl-S, Ctrl-Z or Ctrl-\ would freeze the picture or the clock.
        mode[input_flags] &= ~termios.IXON
        for key in (termios.VSUSP, termios.VQUIT):
            mode[special_keys][key] = os.fpathconf(terminal, "PC_VDISABLE") & 0xFF

        def read(timeout_s: float) -> list[str]:
            if not select.select([terminal], [], [], timeout_s)[0]:
                return []
            with suppress(OSError):
                if typed := os.read(terminal, 1024):
                    return split_keys(typed.decode("utf-8", "ignore"))
            raise EOFError

        try:
            # What was typed while it started up was not meant as controls.
            termios.tcsetattr(terminal, termios.TCSANOW, mode)
            termios.tcflush(terminal, termios.TCIFLUSH)
            yield read
        finally:
            with suppress(termios.error):
                termios.tcflush(terminal, termios.TCIFLUSH)
                termios.tcsetattr(terminal, termios.TCSANOW, before)
