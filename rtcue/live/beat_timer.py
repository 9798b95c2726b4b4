"""Calling a function when each beat falls."""

import threading
from collections.abc import Callable

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.devices.clock import Clock
from rtcue.events import Beat
from rtcue.live.output_loop import OutputLoop, Update
from rtcue.live.priority import ANALYSIS, raise_priority
from rtcue.outputs.base import BeatOutput


class BeatCallback(BeatOutput):
    """An output whose receiver is a function."""

    def __init__(self, callback: Callable[[Beat], None], clock: Clock) -> None:
        super().__init__(OutputSettings("callback"), clock)
        self._callback = callback

    def on_beat(self, beat: Beat) -> None:
        self._callback(beat)


class BeatTimer:
    """Runs a `BeatCallback` on a thread of its own."""

    def __init__(self, callback: Callable[[Beat], None], offset_s: float, clock: Clock) -> None:
        self._offset_s = offset_s
        self._loop = OutputLoop([BeatCallback(callback, clock)], clock)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def publish(self, schedule: Schedule) -> None:
        self._loop.publish(Update(schedule, (self._offset_s,)))

    def _run(self) -> None:
        raise_priority(ANALYSIS)
        self._loop.run_until()

    def close(self) -> None:
        self._loop.stop()
        self._thread.join()
