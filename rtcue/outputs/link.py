"""Ableton Link. Forcing a beat would make every peer jump, so phase is steered by tempo."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from rtcue.clock.schedule import Schedule
from rtcue.errors import RtcueError
from rtcue.events import Lock
from rtcue.outputs.base import Output, Port, Step

LINK_BEND_LIMIT = 0.2
_STEERS_PER_BEAT = 4
_SETTLE_BEATS = 1.0
# Each change of tempo goes out to every peer and shows on its display.
_LEAST_CHANGE_BPM = 0.01


class LinkPort(Port):
    session: Any = None

    def open(self) -> None:
        import asyncio

        try:
            import aalink
        except ImportError:
            raise RtcueError(
                "Ableton Link is an extra: run pip install '.[link]' in rtcue's folder"
            ) from None
        # Only its futures and callbacks need a running loop, and neither is used.
        self.session = aalink.Link(120, asyncio.new_event_loop())
        self.session.enabled = True

    def close(self) -> None:
        if self.session is not None:
            time.sleep(0.1)  # The last change needs time to reach the peers.
            self.session.enabled = False
            self.session = None


@dataclass(frozen=True)
class LinkOptions:
    start_stop: bool = True


class Link(Output):
    options_type = LinkOptions
    port_type = LinkPort
    port: LinkPort
    _playing = False

    def begin(self, schedule: Schedule, now_s: float) -> None:
        self._next_s = now_s
        self.port.session.start_stop_sync_enabled = self.options.start_stop

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        return [Step(self._next_s, partial(self._steer, schedule), is_timed=False)]

    def _steer(self, schedule: Schedule) -> None:
        session, timeline, bars = self.port.session, schedule.timeline, schedule.firm_bars
        session.quantum = quantum = bars.beats_per_bar if bars else 1
        phase = session.phase
        now_s = self.clock.now_s() - schedule.origin_s - self.offset_s
        self._next_s = now_s + 60 / timeline.bpm / _STEERS_PER_BEAT
        position = timeline.beat_at(now_s)
        is_sure = schedule.confidence >= self.settings.min_confidence
        # Peers that are told to play wait for their next bar line.
        is_due = schedule.run is not None and position > schedule.run.first_beat - 1
        self._play(schedule.run is not None and (self._playing or (is_due and is_sure)))
        if schedule.lock is Lock.LISTENING or not is_sure:
            return
        wanted = position - (bars.downbeat if bars else 0)
        error_beats = (wanted - phase + quantum / 2) % quantum - quantum / 2
        if not session.num_peers and abs(error_beats) > 0.02:
            session.force_beat(session.beat + error_beats)
            error_beats = 0.0
        bend = max(-LINK_BEND_LIMIT, min(error_beats / _SETTLE_BEATS, LINK_BEND_LIMIT))
        if abs(timeline.bpm * (1 + bend) - session.tempo) > _LEAST_CHANGE_BPM:
            session.tempo = timeline.bpm * (1 + bend)

    def _play(self, playing: bool) -> None:
        if playing != self._playing and self.options.start_stop:
            self.port.session.playing = self._playing = playing

    def finish(self, now_s: float) -> None:
        self._play(False)
