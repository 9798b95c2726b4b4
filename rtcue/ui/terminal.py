"""Taking over the terminal's screen, and handing it back as it was."""

import os
import re
import select
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO, Self, TextIO

# Switch to the alternate screen, hide the cursor and turn wrapping off. Leaving undoes all three.
_ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l"
_LEAVE = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"
_COLOUR = re.compile(r";38;5;\d+(?=m)")
_PATIENCE_S = 1.0
# A write this small cannot block once a POSIX terminal has room. Windows needs whole characters.
_CHUNK_BYTES = None if sys.platform == "win32" else 256
_REPAINT_FRAMES = 40
"""Libraries write their warnings straight over the picture, so now and then all of it is sent."""


def is_screen(stream: TextIO) -> bool:
    """Whether a picture can be drawn there."""
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Terminal:
    """Draws frames, sending only the rows that changed."""

    def __init__(self, stream: TextIO) -> None:
        self._file = unbuffered(stream)
        self._shown: Sequence[str] = ()
        self._size = (0, 0)
        self._frames = 0
        self._has_colour = not os.environ.get("NO_COLOR")

    def __enter__(self) -> Self:
        _obey_escapes()
        self._write(_ENTER, _PATIENCE_S)
        return self

    def __exit__(self, *_: object) -> None:
        self._write(_LEAVE, _PATIENCE_S)

    def size(self) -> tuple[int, int]:
        """Columns and rows."""
        try:
            columns, rows = os.get_terminal_size(self._file.fileno())
        except OSError:
            columns = rows = 0
        size = (columns or 80, rows or 24)
        if size != self._size:
            self._size, self._shown = size, ()
        return size

    def draw(self, rows: Sequence[str]) -> None:
        self._frames += 1
        shown = self._shown if self._frames % _REPAINT_FRAMES else ()
        changes = "".join(
            f"\x1b[{index + 1};1H\x1b[2K{row}"
            for index, row in enumerate(rows)
            if index >= len(shown) or row != shown[index]
        )
        self._shown = rows
        if changes:
            self._write(changes if self._has_colour else _COLOUR.sub("", changes))

    def _write(self, text: str, patience_s: float = 0.0) -> None:
        """A terminal that hangs or has gone must neither stop the clock nor hold up the end."""
        unsent = text.encode("utf-8", "replace")
        with suppress(OSError):
            while unsent and _has_room(self._file, patience_s):
                unsent = unsent[self._file.write(unsent[:_CHUNK_BYTES]) or 0 :]
                patience_s = _PATIENCE_S
        if unsent:
            self._shown = ()


def unbuffered(stream: TextIO) -> BinaryIO:
    """What waited in a buffer for a reader that hangs would keep Python from exiting."""
    return getattr(stream.buffer, "raw", stream.buffer)


def _has_room(file: BinaryIO, patience_s: float) -> bool:
    if sys.platform == "win32" or not file.isatty():
        return True
    return bool(select.select([], [file], [], patience_s)[1])


def _obey_escapes() -> None:
    """Windows' older console prints escapes as text until it is told otherwise."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(1)), ctypes.c_ulong()
        if ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(mode)):
            virtual_terminal_processing = 0x4
            ctypes.windll.kernel32.SetConsoleMode(handle, mode.value | virtual_terminal_processing)
