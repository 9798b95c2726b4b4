"""The time that the live loops run on: the computer's own, or a simulated one."""

import math
import sys
import threading
import time
from typing import Protocol

# Waiting on a lock is coarse on these systems. `time.sleep` is not, so it does the last stretch.
_FINE_SLEEP_S = {"win32": 0.003, "darwin": 0.002}.get(sys.platform, 0.0)


class Clock(Protocol):
    """Any thread may read a clock, but only one loop may sleep on it."""

    def now_s(self) -> float: ...

    def unix_time_s(self, time_s: float) -> float:
        """Convert one of this clock's times to seconds since 1970."""

    def sleep_until(self, time_s: float) -> bool:
        """False if `wake` cut the sleep short, even one whose time had already come."""

    def wake(self) -> None:
        """End the present sleep, or else the next one."""


class HostClock:
    """`time.perf_counter()`, which all the processes of one computer share."""

    now_s = staticmethod(time.perf_counter)

    def __init__(self) -> None:
        self._woken = threading.Event()

    def unix_time_s(self, time_s: float) -> float:
        return time.time() + (time_s - self.now_s())

    def sleep_until(self, time_s: float) -> bool:
        wait_s = max(time_s - self.now_s() - _FINE_SLEEP_S, 0)
        if self._woken.wait(None if wait_s == math.inf else wait_s):
            self._woken.clear()
            return False
        if (left_s := time_s - self.now_s()) > 0:
            time.sleep(left_s)
        return True

    def wake(self) -> None:
        self._woken.set()


class SimulatedClock:
    """It starts at 0, and moves only by sleeping, which takes no real time."""

    def __init__(self) -> None:
        self._now_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    def unix_time_s(self, time_s: float) -> float:
        return time_s

    def sleep_until(self, time_s: float) -> bool:
        if time_s > self._now_s:
            self._now_s = time_s
        return True

    def wake(self) -> None:
        """No other thread can be asleep on simulated time."""
