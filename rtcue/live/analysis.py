"""The analysis loop: after each block of audio, apply the controls and publish the schedule."""

from collections.abc import Callable
from dataclasses import replace

from rtcue.clock.schedule import Schedule
from rtcue.devices.clock import Clock
from rtcue.errors import RtcueError
from rtcue.live.control_queue import ControlQueue
from rtcue.live.session import Session
from rtcue.live.song_count import SongCount
from rtcue.live.source import Source

# A change is published at once. These two keep the outputs up with the sound card's drift.
_PUBLISH_EVERY_S = 0.7
_LARGEST_DRIFT_S = 0.0005


class AnalysisLoop:
    """Making one publishes the first schedule."""

    def __init__(
        self,
        session: Session,
        source: Source,
        controls: ControlQueue,
        publish: Callable[[Schedule], None],
        clock: Clock,
    ) -> None:
        self._session, self._source, self._controls = session, source, controls
        self._on_schedule, self._clock = publish, clock
        self._song_count = SongCount(session.set_list)
        self._publish()

    def step(self) -> None:
        """Act on the audio that the session has been fed since the last step."""
        session, source = self._session, self._source
        has_changed = session.update(source.is_away)
        for control, pressed_s in self._controls.take():
            try:
                session.apply(control, pressed_s - source.origin_s)
                self._song_count.hear(control, pressed_s - source.origin_s)
            except RtcueError as error:
                self._controls.dropped += 1
                session.emit("trouble", source=control.name, trouble=str(error))
            has_changed = True
        if (
            has_changed
            or abs(source.origin_s - self.schedule.origin_s) > _LARGEST_DRIFT_S
            or self._clock.now_s() > self._published_s + _PUBLISH_EVERY_S
        ):
            self._publish()

    def _publish(self) -> None:
        self._published_s: float = self._clock.now_s()
        schedule = self._session.schedule(self._source.origin_s)
        song = self._song_count.place(schedule, self._session.heard_s)
        self.schedule: Schedule = replace(schedule, song=song)
        self._on_schedule(self.schedule)
