import math
import threading
import time

import pytest

from rtcue.devices.clock import HostClock


def test_a_sleep_never_ends_early_and_tiny_ones_never_hang():
    clock = HostClock()
    for step in range(3000):
        due_s = clock.now_s() + step * 1e-8
        assert clock.sleep_until(due_s)
        assert clock.now_s() >= due_s


def test_wake_ends_the_present_sleep_or_the_next_and_only_that_one():
    clock = HostClock()
    threading.Timer(0.01, clock.wake).start()
    assert not clock.sleep_until(math.inf)
    clock.wake()
    assert [clock.sleep_until(-math.inf) for _ in range(2)] == [False, True]


def test_a_time_converts_to_unix_time():
    clock = HostClock()
    errors_s = [clock.unix_time_s(clock.now_s() + 5) - time.time() for _ in range(20)]
    assert max(errors_s) == pytest.approx(5, abs=0.02)
