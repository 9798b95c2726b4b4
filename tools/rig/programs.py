"""Running rtcue and its receivers, and reading what they print."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

ROOT = Path(__file__).parents[2]
RTCUE = (sys.executable, "-m", "rtcue")

Found = TypeVar("Found")


def wait_for(condition: Callable[[], Found], what: str, timeout_s: float = 60) -> Found:
    deadline_s = time.monotonic() + timeout_s
    while not (found := condition()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"waited {timeout_s:g} s for {what}")
        time.sleep(0.05)
    return found


def free_port(kind: socket.SocketKind = socket.SOCK_DGRAM) -> int:
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def hurry_this_thread() -> None:
    """JACK's callbacks in this process wait for any thread that holds the GIL."""
    with suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def children(pid: int, holding: str = "") -> list[int]:
    """A process's children, or those whose command line holds this."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            parent = int((entry / "stat").read_text().rpartition(")")[2].split()[1])
            if parent == pid and holding in (entry / "cmdline").read_text():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


class Program:
    """A process whose lines of output are collected as they come."""

    def __init__(self, command: Sequence[object], env: dict[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=ROOT,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        self.lines: list[str] = []
        self.errors: list[str] = []
        streams = (self.process.stdout, self.lines), (self.process.stderr, self.errors)
        self._readers = [threading.Thread(target=_collect, args=x, daemon=True) for x in streams]
        for reader in self._readers:
            reader.start()

    def end(self, how: signal.Signals | None = signal.SIGINT, timeout_s: float = 60) -> int:
        """Send a signal, or with None just wait. Returns the exit status."""
        if how:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)
        try:
            self.process.wait(timeout_s)
        finally:
            self.process.kill()
        for reader in self._readers:
            reader.join(5)
        return self.process.returncode

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end(signal.SIGTERM)


def _collect(stream: Any, lines: list[str]) -> None:
    hurry_this_thread()
    with stream:
        for line in stream:
            lines.append(line.rstrip("\n"))


class Rtcue(Program):
    """`rtcue live` or `rtcue demo`, piped."""

    def __init__(
        self, *arguments: object, env: dict[str, str] | None = None, within: Sequence[object] = ()
    ) -> None:
        super().__init__([*within, *RTCUE, *arguments], env)

    def events(self, kind: str) -> list[dict[str, Any]]:
        return [x for x in map(json.loads, self.lines[:]) if x["event"] == kind]

    def wait_for_event(self, kind: str, holding: str = "", count: int = 1) -> None:
        def has_come() -> bool:
            has_ended = self.process.poll() is not None and not self._readers[0].is_alive()
            if sum(holding in json.dumps(event) for event in self.events(kind)) >= count:
                return True
            if has_ended:
                raise RuntimeError(f"rtcue ended with no {kind} event: {self.errors}")
            return False

        wait_for(has_come, f"a {kind} event {holding}", 600 if kind == "ready" else 90)

    def children(self, holding: str = "") -> list[int]:
        return children(self.process.pid, holding)

    def usage(self) -> tuple[float, float, float]:
        """CPU seconds so far, megabytes of data and megabytes of code, over all its processes.

        Memory is the proportional set size, less the JACK server's buffers, which clients map.
        """
        ticks = data_kb = code_kb = 0
        for pid in (self.process.pid, *self.children()):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += int(fields[11]) + int(fields[12])
            sizes = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
            data_kb += sum(int(sizes[sizes.index(key) + 1]) for key in ("Pss_Anon:", "SwapPss:"))
            code_kb += int(sizes[sizes.index("Pss_File:") + 1])
        return ticks / os.sysconf("SC_CLK_TCK"), data_kb * 1024 / 1e6, code_kb * 1024 / 1e6


class OscDump(Program):
    """liblo's `oscdump`."""

    def __init__(self) -> None:
        self.port = free_port()
        super().__init__(["oscdump", "-L", self.port])

    def values(self, address: str) -> list[list[str]]:
        return [row[3:] for row in map(str.split, self.lines[:]) if row[1:2] == [address]]


class NetworkNamespace(Program):
    """A network with only loopback. Put `enter` before a command to run it there."""

    def __init__(self) -> None:
        script = "ip link set lo up && echo ready && exec sleep infinity"
        path = os.environ["PATH"] + ":/usr/sbin:/sbin"
        # Root needs no namespace of users, and would lose real-time priority in one.
        as_user = os.geteuid() != 0
        flags = ["--net"] + ["--map-root-user"] * as_user
        super().__init__(["unshare", *flags, "sh", "-c", script], {"PATH": path})
        wait_for(lambda: self.lines or self.process.poll() is not None, "a network namespace")
        if not self.lines:
            self.end(None)
            raise PermissionError(f"cannot make a network namespace: {self.errors}")
        self.enter = ["nsenter", "-n", "-t", self.process.pid]
        self.enter += ["--preserve-credentials", "-U"] * as_user
