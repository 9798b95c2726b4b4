"""The clock process: it sends the schedule to one port, on absolute deadlines.

Each port has a process of its own, because MIDI drivers block and crash while they hold the GIL.
"""

import gc
import math
import os
from collections.abc import Sequence
from typing import NamedTuple

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.devices.clock import Clock, HostClock
from rtcue.live.lateness import Lateness
from rtcue.live.output_loop import Action, OutputLoop
from rtcue.live.priority import MESSAGES, TICKS, raise_priority
from rtcue.live.worker import Parent
from rtcue.outputs import make_output
from rtcue.outputs.base import Output, Step
from rtcue.outputs.midi_clock import MidiClock

_CHECK_EVERY_S = 0.2
_CHECK_TAKES_S = 0.005
_RETRY_EVERY_S = 0.5
_REPORT_EVERY_S = 1.0
_OPENING_S = 30


class Report(NamedTuple):
    """What a clock process tells the main process about its port."""

    name: str
    trouble: str
    ahead_s: float
    is_realtime: bool
    lateness: dict[float, int]
    """Covers the sends since the last report."""


class PortLoop(OutputLoop):
    """The output loop on a real port, which it also opens, checks, reopens and reports on."""

    def __init__(self, parent: Parent, settings: Sequence[OutputSettings], clock: Clock) -> None:
        super().__init__([make_output(each, clock) for each in settings], clock)
        self._parent = parent
        self._port = self._outputs[0].port
        for output in self._outputs:
            output.use(self._port)
        self._reported_on: Schedule | None = None
        self._trouble = ""
        self._is_open = self._was_open = self._is_realtime = False
        self._lateness = Lateness()
        self._check_s = self._report_s = -math.inf

    def run(self) -> None:
        """Run until the main process ends or dies."""
        self._open()
        gc.freeze()
        # The priority is raised after the libraries have loaded, which would hold up the other
        # clocks, and before the thread that reads updates starts, so that the thread inherits it.
        has_ticks = any(isinstance(output, MidiClock) for output in self._outputs)
        self._is_realtime = raise_priority(TICKS if has_ticks else MESSAGES)
        self._parent.listen(on_end=self.stop, on_message=self.publish)
        self._report()
        self.run_until()
        if self._is_open and self._schedule and not self._has_begun:
            self._act(None, None)
        try:
            self.finish()
        finally:
            self._report()
            self._port.close()

    def _on_update_before_begin(self) -> None:
        # The outputs begin in the next check of the port, where a driver's errors are caught.
        if self._is_open:
            self._check_s = -math.inf

    def _next_action(self) -> Action:
        """An action without a step is a check of the port."""
        action, now_s = super()._next_action(), self._clock.now_s()
        # A check waits for a gap between messages, but not for ever.
        has_room = action[0] - max(now_s, self._check_s) > _CHECK_TAKES_S
        if has_room or now_s > self._check_s + _REPORT_EVERY_S:
            return self._check_s, None, None
        return action

    def _act(self, step: Step | None, output: Output | None) -> None:
        try:
            if step is None or output is None:
                self._check()
                return
            late_s = self._schedule_time_s(output, self._clock.now_s()) - step.time_s
            step.act()
            if step.is_timed:
                self._lateness.add(late_s)
        except Exception as error:  # Each driver has error classes of its own.
            self._fail(error)
            self._report()

    def _check(self) -> None:
        self._parent.reset_watchdog()
        now_s = self._clock.now_s()
        self._check_s = now_s + _CHECK_EVERY_S
        if not self._is_open:
            self._open()
        if self._is_open and self._schedule:
            self._port.check(self._schedule)
            if not self._has_begun:
                self._begin()
        # A main process that sends no schedules may not be reading either, and a full pipe blocks.
        if now_s > self._report_s and self._schedule is not self._reported_on:
            # This empties Python's free lists, which would grow. It is quick after `gc.freeze`.
            gc.collect()
            self._report()

    def _open(self) -> None:
        self._parent.reset_watchdog(_OPENING_S)
        try:
            self._port.open()
        except Exception as error:
            # A loss keeps its first cause. A port that has never opened gives its latest.
            self._trouble = self._trouble if self._was_open else ""
            self._fail(error)
        else:
            self._is_open, self._was_open, self._trouble = True, True, ""

    def _fail(self, error: Exception) -> None:
        self._trouble = self._trouble or getattr(error, "strerror", "") or str(error) or repr(error)
        self._is_open = self._has_begun = False
        self._port.close()
        self._check_s = self._clock.now_s() + _RETRY_EVERY_S

    def _report(self) -> None:
        ahead_s = max(output.ahead_s for output in self._outputs)
        self._parent.tell(
            Report(self._port.name, self._trouble, ahead_s, self._is_realtime, dict(self._lateness))
        )
        self._lateness.clear()
        self._report_s = self._clock.now_s() + _REPORT_EVERY_S
        self._reported_on = self._schedule


def main() -> None:
    parent = Parent()
    PortLoop(parent, parent.order, HostClock()).run()
    has_parent = os.getppid() == parent.pid
    # Libraries' exit handlers can hang on a server that has gone.
    os._exit(0 if has_parent else 3)
