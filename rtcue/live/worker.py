"""A child process that talks in pickles over its pipes, and cannot outlive its parent.

`multiprocessing` would import the caller's script again in each child, and leave a helper
process and named semaphores to clean up.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rtcue.live.priority import ANALYSIS, raise_priority

# An uncaught exception would end it with status 1, which on Windows means that it was killed.
_LAUNCH = """
import os, sys
sys.path[:] = sys.argv[1:]
try:
    from {} import main
    main()
except Exception:
    sys.excepthook(*sys.exc_info())
    os._exit(4)
"""
_STUCK_S = 5


class Worker:
    """The parent's end. No call but `close` waits for the child."""

    def __init__(self, module: str, order: object, on_message: Callable[[Any], None]) -> None:
        # The child is kept from the terminal's signals, so it can send Stop when the parent dies.
        apart: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            # Closing a console kills all that share it, so the child gets a hidden one.
            apart = {"creationflags": subprocess.CREATE_NO_WINDOW}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _LAUNCH.format(module), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("RTCUE_DEBUG") else subprocess.DEVNULL,
            **apart,
        )
        self.pid = self._process.pid
        self._latest: deque[object] = deque(maxlen=1)
        self._has_message = threading.Event()
        self._is_closing = False
        self._reader = threading.Thread(target=self._read, args=(on_message,), daemon=True)
        self._reader.start()
        threading.Thread(target=self._write, args=(order,), daemon=True).start()

    def send(self, message: object) -> None:
        """A message that the child has not yet taken is replaced."""
        self._latest.append(message)
        self._has_message.set()

    @property
    def has_ended(self) -> bool:
        """True only once its last message has been handled."""
        return not self._reader.is_alive() and self._process.poll() is not None

    @property
    def was_killed(self) -> bool:
        """Whether someone ended it on purpose, as against a driver that crashed or hung."""
        if self._is_closing:
            return False
        if sys.platform == "win32":
            return self._process.returncode in (1, signal.SIGTERM)
        return self._process.returncode in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGINT)

    def dismiss(self) -> None:
        """Ask it to end."""
        self._is_closing = True
        self._has_message.set()

    def close(self, patience_s: float = 3.0) -> None:
        self.dismiss()
        try:
            self._process.wait(patience_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _write(self, order: object) -> None:
        assert self._process.stdin is not None
        raise_priority(ANALYSIS)
        with suppress(OSError), self._process.stdin as pipe:
            pipe.write(pickle.dumps(order))
            while True:
                is_last = self._is_closing
                if self._latest:
                    pipe.write(pickle.dumps(self._latest.pop()))
                pipe.flush()
                if is_last:
                    return
                self._has_message.wait()
                self._has_message.clear()

    def _read(self, on_message: Callable[[Any], None]) -> None:
        assert self._process.stdout is not None
        raise_priority(ANALYSIS)
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as pipe:
            while True:
                on_message(pickle.load(pipe))


class Parent:
    """The child's end."""

    def __init__(self) -> None:
        self.pid = os.getppid()
        # Libraries print to standard output, which must not mix with the messages.
        self._out = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._in = os.fdopen(os.dup(0), "rb")
        self.order = pickle.load(self._in)

    def wait_for_message(self) -> Any:
        """Only before `listen`. None if the parent has gone."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            return pickle.load(self._in)

    def listen(
        self, on_end: Callable[[], None], on_message: Callable[[Any], None] = lambda _: None
    ) -> None:
        """Read messages on a thread with the caller's priority, until the parent ends or dies."""
        threading.Thread(target=self._read, args=(on_end, on_message), daemon=True).start()

    def _read(self, on_end: Callable[[], None], on_message: Callable[[Any], None]) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                on_message(pickle.load(self._in))
        on_end()
        # If a driver keeps the main thread from ending, end without it.
        threading.Event().wait(_STUCK_S)
        os._exit(2)

    def tell(self, message: object) -> None:
        with suppress(OSError):
            self._out.write(pickle.dumps(message))
            self._out.flush()

    @staticmethod
    def reset_watchdog(within_s: int = _STUCK_S) -> None:
        """End the process unless this is called again in time, even if a driver holds the GIL.

        0 turns the watchdog off.
        """
        if sys.platform != "win32":
            signal.alarm(within_s)
