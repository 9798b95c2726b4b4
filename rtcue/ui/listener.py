"""What the control inputs have in common: a thread each, and for some a socket."""

import errno
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rtcue.devices.names import parse_address, resolve
from rtcue.errors import RtcueError
from rtcue.ui.desk import Desk

POLL_S = 0.1
"""The longest that `listen` should wait, and so how long leaving can take."""


class Listener:
    """Calls `listen` over and over on a thread of its own, while `running`."""

    def __init__(self, way: str, desk: Desk) -> None:
        self.way = way
        self.desk = desk
        self.leaving = threading.Event()

    def listen(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Called once the thread has ended, or if it never started."""

    @contextmanager
    def running(self) -> Iterator[None]:
        thread = threading.Thread(target=self._run, name=f"rtcue {self.way}", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.leaving.set()
            thread.join(timeout=5)

    def _run(self) -> None:
        while not self.leaving.is_set():
            try:
                self.listen()
            except Exception as error:  # One error must not end the thread, and the input with it.
                self.desk.drop(self.way, f"{type(error).__name__}: {error}")
                self.leaving.wait(POLL_S)


def bind(what: str, address: str, kind: socket.SocketKind) -> socket.socket:
    """A socket at `[HOST:]PORT`; on loopback if there is no host."""
    try:
        host, port = parse_address(address)
        family, socket_address = resolve(host, port)
    except RtcueError as error:
        raise RtcueError(f"{what}: {error}") from None
    bound = socket.socket(family, kind)
    try:
        if kind == socket.SOCK_STREAM and os.name == "posix":
            # Without this, a restart in mid-show would find its own port taken for a minute.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(socket_address)
        if kind == socket.SOCK_STREAM:
            bound.listen()
    except OSError as error:
        bound.close()
        advice = "choose another port"
        if error.errno == errno.EADDRNOTAVAIL:
            advice = "give an address of this computer, or 0.0.0.0 for all of them"
        raise RtcueError(
            f"{what} cannot listen on {host}:{port} ({error.strerror}); {advice}"
        ) from None
    return bound
