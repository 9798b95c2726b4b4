"""Pulling the cables of a running `rtcue live` on Linux, and weighing what it holds."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tools.rig.programs import wait_for

TIMES = 200
_WARM_UP = 20
_SAMPLES = 9
_MEMORY_SLACK_MB = 2


class Holdings(NamedTuple):
    """Over rtcue and its children."""

    processes: float
    handles: float
    threads: float
    memory_mb: float


def holdings(run):
    pids = [run.process.pid, *run.children()]
    handles, threads = (
        sum(len(list(Path(f"/proc/{pid}/{kind}").iterdir())) for pid in pids)
        for kind in ("fd", "task")
    )
    return Holdings(len(pids), handles, threads, round(run.usage()[1], 1))


class Troubles:
    """Follows a run's `trouble` events, reading each line once."""

    def __init__(self, run):
        self._run, self._read, self._now = run, 0, {}

    def now(self):
        assert self._run.process.poll() is None, self._run.errors
        lines = self._run.lines[self._read :]
        self._read += len(lines)
        for event in map(json.loads, lines):
            if event["event"] == "trouble":
                self._now[event["source"]] = event["trouble"]
        return {source: trouble for source, trouble in self._now.items() if trouble}

    def wait_for(self, count):
        try:
            wait_for(lambda: len(self.now()) == count, f"{count} devices to be missing")
        except TimeoutError as error:
            error.add_note(str(self.now()))
            raise


def assert_flat_through_replugs(run, devices, unplug, plug):
    """Each time, rtcue must miss all the `devices` and find them all again."""
    troubles, weighed = Troubles(run), []
    for _ in range(_WARM_UP + TIMES):
        unplug()
        troubles.wait_for(devices)
        plug()
        troubles.wait_for(0)
        weighed.append(holdings(run))
    # One weighing can catch a thread that is just ending.
    first, last = (
        Holdings(*np.median(weighed[end - _SAMPLES : end], axis=0).tolist())
        for end in (_WARM_UP, len(weighed))
    )
    print(f"Before {TIMES} replugs: {first}\nAfter: {last}")
    assert last[:3] == first[:3]
    assert last.memory_mb < first.memory_mb + _MEMORY_SLACK_MB
