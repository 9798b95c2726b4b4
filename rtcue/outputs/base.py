"""What every output is made of: a port, and steps to take at set times."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, NamedTuple

from rtcue.clock.readers import BeatReader
from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.config.tables import read_table, unknown
from rtcue.devices.clock import Clock
from rtcue.events import Beat
from rtcue.outputs.extras import Extras, Need


class Port:
    """A way out of the computer. A fault is an OSError or RtcueError, and it is opened anew."""

    may_be_absent: ClassVar[bool] = False
    """Whether a port that will not open at the start is waited for, instead of refused."""
    usual_ahead_s: ClassVar[float] = 0.0
    """What to allow for `ahead_s` while the port has yet to open."""

    def __init__(self, to: str) -> None:
        self.name = to
        self.ahead_s = 0.0
        """How long before its time a message must be handed over."""

    def open(self) -> None:
        """Find and open the receiver."""

    def check(self, schedule: Schedule) -> None:
        """Called a few times a second, to raise if the receiver has gone."""

    def send(self, message: bytes, at_s: float) -> None:
        """Send a message. Only a port that schedules messages ahead uses `at_s`."""

    def close(self) -> None:
        """Never raises, whatever state the port is in."""


class Step(NamedTuple):
    """Something to do at a time on the schedule."""

    time_s: float
    act: Callable[[], None]
    not_before_s: float = float("-inf")
    """The earliest time to act, which keeps overdue steps from going out in a burst."""
    is_timed: bool = True
    """Whether its lateness counts in the figures."""


@dataclass(frozen=True)
class NoOptions:
    """For an output that takes only the shared keys."""


class Output:
    """An output loop runs it. Its times are the schedule's, and the loop applies the offset."""

    options_type: ClassVar[type] = NoOptions
    port_type: ClassVar[type[Port]] = Port

    def __init__(self, settings: OutputSettings, clock: Clock) -> None:
        keys = [*settings.shared_keys(), *(each.name for each in fields(self.options_type))]
        for key in settings.options:
            if key not in keys:
                raise unknown("key", key, keys)
        self.settings, self.clock = settings, clock
        self.options: Any = read_table(self.options_type, settings.options)
        self.offset_s = 0.0
        self.extras = Extras()
        """The latest of what `needs` asks for."""
        self.use(self.port_type(settings.to))

    def use(self, port: Port) -> None:
        """Send by this port, which other outputs may share. It has yet to open."""
        self.port = port

    @property
    def needs(self) -> Need:
        return Need.NOTHING

    @property
    def ahead_s(self) -> float:
        """How long before their times the steps are taken."""
        return self.port.ahead_s

    def begin(self, schedule: Schedule, now_s: float) -> None:
        """Called when the port has opened or reopened, so the receiver has been told nothing."""

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        """The steps that could come next. Only the earliest is taken before this is asked again."""
        raise NotImplementedError

    def finish(self, now_s: float) -> None:
        """Leave the receiver at rest."""

    def send(self, message: bytes, time_s: float) -> None:
        self.port.send(message, time_s + self.offset_s)


class BeatOutput(Output):
    """An output that acts on each predicted beat that passes the confidence gate."""

    def begin(self, schedule: Schedule, now_s: float) -> None:
        self._reader = BeatReader()

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        self.schedule = schedule
        beat = self._reader.upcoming(schedule, now_s)
        return [Step(beat.time_s, partial(self._take, beat))] if beat else []

    def _take(self, beat: Beat) -> None:
        self._reader.sent(beat)
        if beat.confidence >= self.settings.min_confidence:
            self.on_beat(beat)
        else:
            self.on_gated_beat(beat)

    def on_gated_beat(self, beat: Beat) -> None:
        """Called for a beat below the gate, so that an output that counts beats keeps its place."""

    def on_beat(self, beat: Beat) -> None:
        raise NotImplementedError
