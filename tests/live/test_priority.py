"""macOS's calls, against stand-ins that keep to xnu's mach/thread_policy.h and thread_policy.c."""

from ctypes import CFUNCTYPE, POINTER, c_int, c_uint32
from types import SimpleNamespace

import pytest

from rtcue.live.priority import raise_on_macos

INVALID_ARGUMENT, THREAD = 4, 0x103


@pytest.mark.parametrize("timebase", [(1, 1), (125, 3)], ids=["Intel", "Apple silicon"])
@pytest.mark.parametrize("is_allowed", [True, False])
def test_a_clock_asks_for_a_time_constraint_that_the_kernel_accepts(timebase, is_allowed):
    deadlines_ms = []

    @CFUNCTYPE(c_int, POINTER(c_uint32))
    def mach_timebase_info(answer):
        answer[0], answer[1] = timebase
        return 0

    @CFUNCTYPE(c_int, c_uint32, c_uint32, POINTER(c_uint32), c_uint32)
    def thread_policy_set(thread, flavor, policy, count):
        _, work_ms, deadline_ms = (each * timebase[0] / timebase[1] / 1e6 for each in policy[:3])
        deadlines_ms.append(deadline_ms)
        is_valid = (thread, flavor, count) == (
            THREAD,
            2,
            4,
        ) and 0.05 <= work_ms <= deadline_ms <= 50
        return 0 if is_valid and is_allowed else INVALID_ARGUMENT

    system = SimpleNamespace(
        mach_timebase_info=mach_timebase_info,
        thread_policy_set=thread_policy_set,
        mach_thread_self=lambda: THREAD,
    )
    assert raise_on_macos(system, is_clock=True) == is_allowed
    assert deadlines_ms == [pytest.approx(1)]
