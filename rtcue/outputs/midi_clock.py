"""MIDI clock, with Start, Stop, Continue and song position."""

import math
from functools import partial
from typing import ClassVar

from rtcue.clock.readers import STOP, TICK, Follower
from rtcue.clock.schedule import Schedule
from rtcue.clock.timeline import TICKS_PER_BEAT
from rtcue.config.rig import TransportMode
from rtcue.outputs.base import Output, Port, Step
from rtcue.outputs.midi_port import MidiPort

# MIDI 1.0 asks for 1 ms between Start or Continue and the next tick. It also keeps ticks that
# are overdue from arriving in one burst.
_LEAST_GAP_S = 0.002
# Ticks that are overdue by more than this, as after the computer slept, are skipped.
_LONGEST_OVERDUE_S = 10.0


class MidiClock(Output):
    """Ticks are never gated, as a follower counts them. The gate stops and rejoins at bar lines."""

    port_type: ClassVar[type[Port]] = MidiPort
    _has_transport = False

    def begin(self, schedule: Schedule, now_s: float) -> None:
        self._follower = Follower(self.settings.min_confidence)
        self._follower.join(schedule, now_s)
        self._sent_host_s = -math.inf
        self._has_transport = schedule.mode is not TransportMode.CLOCK_ONLY
        # A receiver that lost us in mid-song is still playing, and must stop before it can locate.
        self._owes_stop = self._has_transport and schedule.run is not None

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        tick_s = schedule.timeline.time_at(self._follower.tick / TICKS_PER_BEAT)
        if now_s - tick_s > _LONGEST_OVERDUE_S:
            self.begin(schedule, now_s)
            return self.steps(schedule, now_s)
        free_s = now_s + _LEAST_GAP_S - (self.clock.now_s() - self._sent_host_s)
        messages = [STOP] * self._owes_stop + self._follower.changes(schedule)
        if not messages:
            return [Step(tick_s, partial(self._tick, tick_s), free_s)]
        # These go just after the previous tick, which leaves the receiver the most time to locate.
        early_s = schedule.timeline.time_at((self._follower.tick - 0.9) / TICKS_PER_BEAT)
        return [Step(early_s, partial(self._tell, messages, schedule, early_s), is_timed=False)]

    def _tick(self, time_s: float) -> None:
        self.send(TICK, time_s)
        self._follower.tick += 1
        self._sent_host_s = self.clock.now_s()

    def _tell(self, messages: list[bytes], schedule: Schedule, time_s: float) -> None:
        for message in messages:
            self.send(message, time_s)
        self._follower.told(schedule)
        self._owes_stop = False
        self._sent_host_s = self.clock.now_s()

    def finish(self, now_s: float) -> None:
        if self._has_transport:
            self.send(STOP, now_s)
