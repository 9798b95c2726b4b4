"""What every command needs from its process: streams that cannot crash it, and a tidy end."""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_CLEANING_UP_S = 5


@contextmanager
def safe_streams() -> Iterator[None]:
    """Keep a closed stream, or a name outside the stream's encoding, from raising an exception."""
    # These are opened in order, so that each takes the descriptor that was closed. Otherwise an
    # output file would take it, and receive whatever a library prints.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    streams = (sys.stdout, sys.stderr)
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        yield
    finally:
        for stream in streams:
            try:
                stream.flush()
            except OSError:
                # Python flushes once more on its way out, and would print that error.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def signals_as_interrupts() -> Iterator[list[int]]:
    """Make `kill` and a closed terminal act as Ctrl-C does, and yield the signals received.

    Drafts are then removed, workers are ended, and an index keeps its progress.
    """
    received: list[int] = []
    quiet_until_s = 0.0

    def interrupt(number: int, _: object) -> None:
        nonlocal quiet_until_s
        # A closed terminal sends its signal twice, and the second must not cut the cleaning short.
        if time.monotonic() > quiet_until_s:
            quiet_until_s = time.monotonic() + _CLEANING_UP_S
            received.append(number)
            raise KeyboardInterrupt

    known = [getattr(signal, n) for n in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, n)]
    # A signal that is ignored, as under nohup, stays ignored.
    numbers = [number for number in known if signal.getsignal(number) is signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, interrupt)
    try:
        yield received
    finally:
        for number in numbers:
            if signal.getsignal(number) is interrupt:
                signal.signal(number, signal.SIG_IGN if received else signal.SIG_DFL)
