"""Asking the system to wake this thread on time."""

import ctypes
import os
import sys
from typing import Any

# Linux's priorities, all below the audio threads of JACK and PipeWire as they are usually set up.
TICKS, MESSAGES, ANALYSIS = 40, 35, 5

_LONGEST_SPIN_US = 1_000_000
_QOS_USER_INITIATED, _TIME_CONSTRAINT_POLICY = 0x19, 2
_WORK_NS, _DEADLINE_NS = 500_000, 1_000_000
_HIGH_PRIORITY_CLASS, _TIME_CRITICAL, _HIGHEST = 0x80, 15, 2
_POWER_THROTTLING, _SPEED_AND_TIMERS = 4, 0x1 | 0x4


def raise_priority(priority: int) -> bool:
    """Whether it was granted.

    A clock or capture process is ours alone: on Linux, its later threads inherit the priority.
    Analysis may run in the caller's process, so there only the one thread rises.
    """
    is_clock = priority > ANALYSIS
    if os.environ.get("RTCUE_REALTIME") == "0":
        return False
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        this_process, this_thread = ctypes.c_void_p(-1), ctypes.c_void_p(-2)
        ctypes.windll.winmm.timeBeginPeriod(1)
        # Windows 11 would slow a process that has no window in view, and undo its 1 ms timer.
        never = (ctypes.c_ulong * 3)(1, _SPEED_AND_TIMERS, 0)
        kernel.SetProcessInformation(this_process, _POWER_THROTTLING, never, ctypes.sizeof(never))
        if is_clock:
            kernel.SetPriorityClass(this_process, _HIGH_PRIORITY_CLASS)
        return bool(kernel.SetThreadPriority(this_thread, _TIME_CRITICAL if is_clock else _HIGHEST))
    elif sys.platform == "darwin":
        return raise_on_macos(ctypes.CDLL(None), is_clock)
    else:
        import resource

        allowed = resource.getrlimit(resource.RLIMIT_RTPRIO)[0]
        priority = allowed if 0 < allowed < priority else priority
        policy = os.SCHED_FIFO if is_clock else os.SCHED_FIFO | os.SCHED_RESET_ON_FORK
        try:
            os.sched_setscheduler(0, policy, os.sched_param(priority))
        except OSError:
            return False
        # A driver that spins at this priority would freeze the computer, so let that be a crash.
        hard_us = resource.getrlimit(resource.RLIMIT_RTTIME)[1]
        if is_clock and hard_us == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_RTTIME, (_LONGEST_SPIN_US, hard_us))
        return True


def raise_on_macos(system: Any, is_clock: bool) -> bool:
    """`system` is the C library.

    macOS caps the quality of service of a command-line program, and then lets its timers fire
    milliseconds late. A time constraint, which audio threads use, is not capped.
    """
    if not is_clock:
        return system.pthread_set_qos_class_self_np(_QOS_USER_INITIATED, 0) == 0
    timebase = (ctypes.c_uint32 * 2)()
    system.mach_timebase_info(timebase)
    tick_ns = timebase[0] / timebase[1]
    # A period of 0 means none: the tempo varies. The last field lets other threads preempt.
    policy = (ctypes.c_uint32 * 4)(0, round(_WORK_NS / tick_ns), round(_DEADLINE_NS / tick_ns), 1)
    thread = system.mach_thread_self()
    return system.thread_policy_set(thread, _TIME_CONSTRAINT_POLICY, policy, len(policy)) == 0
