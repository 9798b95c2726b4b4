"""Keeping the computer and its screen awake through a show in which nobody touches it."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress

_LEAVING_S = 1.0


@contextmanager
def kept_awake() -> Iterator[Future[bool]]:
    """Yields whether the system agreed. A thread does the asking, so that no start waits for it."""
    has_agreed: Future[bool] = Future()
    is_over = threading.Event()

    def hold() -> None:
        with suppress(Exception), ExitStack() as stack:  # A desktop's fault must not show.
            is_active = False
            try:
                from wakepy import keep

                is_active = bool(stack.enter_context(keep.presenting(on_fail="pass")).active)
            finally:
                has_agreed.set_result(is_active)
            is_over.wait()

    thread = threading.Thread(target=hold, name="rtcue awake", daemon=True)
    thread.start()
    try:
        yield has_agreed
    finally:
        is_over.set()
        thread.join(_LEAVING_S)
