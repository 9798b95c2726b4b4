"""What a sequencer must be told, and when, to play the schedule's run."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from rtcue.clock.schedule import Run, Schedule
from rtcue.clock.timeline import TICKS_PER_BEAT
from rtcue.config.rig import TransportMode
from rtcue.outputs.base import Output, Step

# A playing follower is stopped this long before it must be, to find its new place, if the move
# is known so early. More would be heard as a gap.
_SPARE_LOCATE_S = 0.25
# MIDI 1.0 asks for 1 ms between Start or Continue and the next tick. It also keeps ticks that
# are overdue from arriving in one burst.
_LEAST_GAP_S = 0.002
# Ticks that are overdue by more than this, as after the computer slept, are skipped.
_LONGEST_OVERDUE_S = 10.0
# Orders go just after the tick before, which leaves the follower the most time to obey.
_ORDER_AHEAD_TICKS = 0.9


class Order(Enum):
    STOP = auto()
    LOCATE = auto()
    START = auto()
    """Play from the top at the next tick."""
    CONTINUE = auto()
    """Play from the located place at the next tick."""


class Place(NamedTuple):
    """Where a follower is: playing since the clock's `beat`, or stopped and waiting for it."""

    beat: int
    run: Run
    is_playing: bool

    @property
    def song_beats(self) -> int:
        return self.beat - self.run.origin_beat


@dataclass(frozen=True)
class Habits:
    """How a follower wants to be moved."""

    locate_ms: float = 0.0
    """The least time from a song position to the downbeat on which it plays."""
    restart: bool = False
    """Whether it ignores song position, and so is started from the top."""


class Sequencer(Output):
    """Counts ticks for a follower, and stops, locates and starts it between them.

    The confidence gate stops it at a bar line, and it rejoins at another.
    """

    habits = Habits()
    has_transport = False

    def begin(self, schedule: Schedule, now_s: float) -> None:
        self.tick = math.ceil(schedule.timeline.beat_at(now_s) * TICKS_PER_BEAT)
        self.place: Place | None = None
        self.has_transport = schedule.mode is not TransportMode.CLOCK_ONLY
        self._sent_host_s = -math.inf
        # A follower that lost us in mid-song is still playing, and must stop before it can locate.
        self._owes_stop = self.has_transport and schedule.run is not None

    @property
    def is_playing(self) -> bool:
        return self.place is not None and self.place.is_playing

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        tick_s = schedule.timeline.time_at(self.tick / TICKS_PER_BEAT)
        if now_s - tick_s > _LONGEST_OVERDUE_S:
            self.begin(schedule, now_s)
            return self.steps(schedule, now_s)
        orders, place = ([Order.STOP], None) if self._owes_stop else self._plan(schedule, now_s)
        if not orders:
            free_s = now_s + _LEAST_GAP_S - (self.clock.now_s() - self._sent_host_s)
            return [Step(tick_s, partial(self._take_tick, schedule, place, tick_s), free_s)]
        early_s = schedule.timeline.time_at((self.tick - _ORDER_AHEAD_TICKS) / TICKS_PER_BEAT)
        act = partial(self._give, orders, place, schedule, early_s)
        return [Step(early_s, act, is_timed=False)]

    def _plan(self, schedule: Schedule, now_s: float) -> tuple[list[Order], Place | None]:
        """The orders that are due before the next tick, and where they leave the follower."""
        run, place, stop = schedule.run, self.place, [Order.STOP] * self.is_playing
        if run is None or run.is_over(self.tick / TICKS_PER_BEAT):
            return stop, None
        is_sure = schedule.confidence >= self.settings.min_confidence
        is_in_run = place is not None and place.run.origin_beat == run.origin_beat
        if is_sure and is_in_run and self.is_playing:
            return [], place
        downbeat = run.bars.next_downbeat(
            max(math.ceil(self.tick / TICKS_PER_BEAT), run.first_beat)
        )
        is_due = self.tick == downbeat * TICKS_PER_BEAT
        if not is_sure:
            return (stop, None) if is_due else ([], place)
        if downbeat == run.origin_beat or self.habits.restart:
            return ([*stop, Order.START], Place(downbeat, run, True)) if is_due else ([], place)
        if place and place.run == run and not place.is_playing and place.beat >= downbeat:
            if self.tick == place.beat * TICKS_PER_BEAT:
                return [Order.CONTINUE], place._replace(is_playing=True)
            return [], place
        locate_s, time_at = self.habits.locate_ms / 1000, schedule.timeline.time_at
        from_s = max(time_at((self.tick - _ORDER_AHEAD_TICKS) / TICKS_PER_BEAT), now_s)
        while locate_s and time_at(downbeat) - from_s < locate_s:
            downbeat += run.beats_per_bar
        if time_at(downbeat) - from_s > locate_s + _SPARE_LOCATE_S:
            return [], place
        return [*stop, Order.LOCATE], Place(downbeat, run, False)

    def _take_tick(self, schedule: Schedule, place: Place | None, time_s: float) -> None:
        self.place = place
        self.on_tick(schedule, time_s)
        self.tick += 1
        self._sent_host_s = self.clock.now_s()

    def _give(
        self, orders: list[Order], place: Place | None, schedule: Schedule, time_s: float
    ) -> None:
        self.place, self._owes_stop = place, False
        for order in orders:
            self.on_order(order, schedule, time_s)
        self._sent_host_s = self.clock.now_s()

    def on_tick(self, schedule: Schedule, time_s: float) -> None:
        """Called for each tick, whether or not the follower plays."""
        raise NotImplementedError

    def on_order(self, order: Order, schedule: Schedule, time_s: float) -> None:
        """`place` is already where the order leaves the follower."""
        raise NotImplementedError
