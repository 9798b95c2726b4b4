"""The loop that takes each step of some outputs when it falls due."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from rtcue.clock.schedule import Schedule
from rtcue.devices.clock import Clock
from rtcue.outputs.base import Output, Step
from rtcue.outputs.extras import Extras

Action = tuple[float, Step | None, Output | None]
"""A time on the loop's clock, and the step that is then due, if any, with its output."""


class Update(NamedTuple):
    """A new schedule, the offset of each of a loop's outputs, and the extras that they need."""

    schedule: Schedule
    offsets_s: tuple[float, ...]
    extras: Extras = Extras()


class OutputLoop:
    """One thread runs it. Any thread may call `publish` and `stop`."""

    def __init__(self, outputs: Sequence[Output], clock: Clock) -> None:
        self._outputs, self._clock = outputs, clock
        self._updates: deque[Update] = deque(maxlen=1)
        self._schedule: Schedule | None = None
        self._has_begun = self._is_stopped = False

    def publish(self, update: Update) -> None:
        self._updates.append(update)
        self._clock.wake()

    def stop(self) -> None:
        self._is_stopped = True
        self._clock.wake()

    def run_until(self, end_s: float = math.inf) -> float:
        """Run until `stop`, or until the next step lies past `end_s`. Returns when that is due."""
        while True:
            # Read first, so that an update that was published before `stop` is not missed.
            is_stopped = self._is_stopped
            if self._updates:
                self._take(self._updates.pop())
            if is_stopped:
                return math.inf
            due_s, step, output = self._next_action()
            if due_s > end_s:
                return due_s
            # An update goes before a step that is already due, as it may hold a Stop.
            if self._clock.sleep_until(due_s):
                self._act(step, output)

    def finish(self) -> None:
        """Leave the receivers at rest."""
        for output in self._outputs if self._has_begun else ():
            output.finish(self._schedule_time_s(output, self._clock.now_s()))

    def _take(self, update: Update) -> None:
        self._schedule = update.schedule
        for output, offset_s in zip(self._outputs, update.offsets_s, strict=True):
            output.offset_s, output.extras = offset_s, update.extras
        if not self._has_begun:
            self._on_update_before_begin()

    def _on_update_before_begin(self) -> None:
        self._begin()

    def _begin(self) -> None:
        assert self._schedule is not None
        for output in self._outputs:
            output.begin(self._schedule, self._schedule_time_s(output, self._clock.now_s()))
        self._has_begun = True

    def _schedule_time_s(self, output: Output, clock_s: float) -> float:
        """The time on the schedule that this output acts on at `clock_s`."""
        assert self._schedule is not None
        return clock_s - self._schedule.origin_s - output.offset_s + output.ahead_s

    def _next_action(self) -> Action:
        earliest: Action = (math.inf, None, None)
        if self._has_begun and self._schedule:
            clock_s = self._clock.now_s()
            for output in self._outputs:
                now_s = self._schedule_time_s(output, clock_s)
                for step in output.steps(self._schedule, now_s):
                    due_s = max(step.time_s, step.not_before_s) + (clock_s - now_s)
                    if due_s < earliest[0]:
                        earliest = due_s, step, output
        return earliest

    def _act(self, step: Step | None, output: Output | None) -> None:
        if step:
            step.act()
