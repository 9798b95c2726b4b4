"""Progress on stderr, which leaves stdout to the results."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOG_EVERY_S = 10


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the amount just done. A log gets lines instead of a bar."""
    if not sys.stderr.isatty():
        yield _logger(label, total)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda amount: bar.advance(task, amount)


def _logger(label: str, total: float) -> Callable[[float], None]:
    done, logged_s = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, logged_s
        done += amount
        if time.monotonic() - logged_s >= _LOG_EVERY_S:
            logged_s = time.monotonic()
            print(f"{label}: {done / max(total, done, 1):.0%}", file=sys.stderr)

    return advance


def say_if_compiling() -> None:
    """Explain the wait that is about to come, if the tracker has never run here."""
    from rtcue.tracker import is_compiled

    if not is_compiled():
        print("Compiling the tracker. Later starts are quick.", file=sys.stderr)
