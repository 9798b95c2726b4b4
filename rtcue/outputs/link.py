"""Ableton Link.

Forcing a beat makes every peer jump, so that is done once, before they start. While they play,
phase is steered by tempo.
"""

import math
import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from rtcue.clock.schedule import Bars, Run, Schedule
from rtcue.errors import RtcueError
from rtcue.events import Lock
from rtcue.outputs.base import Output, Port, Step

LINK_BEND_LIMIT = 0.2
_STEERS_PER_BEAT = 4
_SETTLE_BEATS = 1.0
_START_AHEAD_BEATS = 1.0
_USUAL_QUANTUM = 4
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
    _song_bpm = 0.0
    """The tempo that the session was last bent from; 0 once it has been left at that."""

    def begin(self, schedule: Schedule, now_s: float) -> None:
        self._next_s = now_s
        self._started_origin: int | None = None
        self.port.session.start_stop_sync_enabled = self.options.start_stop

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        return [Step(self._next_s, partial(self._steer, schedule), is_timed=False)]

    def _steer(self, schedule: Schedule) -> None:
        session, timeline, run = self.port.session, schedule.timeline, schedule.run
        now_s = self._now_s(schedule)
        self._next_s = now_s + 60 / timeline.bpm / _STEERS_PER_BEAT
        position = timeline.beat_at(now_s)
        is_sure = schedule.confidence >= self.settings.min_confidence
        if run is None or run.is_over(position + 1 / _STEERS_PER_BEAT):
            self._play(False)
        elif is_sure and self.options.start_stop:
            self._start_if_due(schedule, run, position)
        if schedule.lock is Lock.LISTENING or not is_sure:
            self._rest()
            return
        bars = run.bars if run and self._playing else schedule.firm_bars
        error_beats = self._error_beats(schedule, bars or Bars(0, 1))
        if not session.num_peers and abs(error_beats) > 0.02:
            session.force_beat(session.beat + error_beats)
            error_beats = 0.0
        bend = max(-LINK_BEND_LIMIT, min(error_beats / _SETTLE_BEATS, LINK_BEND_LIMIT))
        self._song_bpm = timeline.bpm
        if abs(timeline.bpm * (1 + bend) - session.tempo) > _LEAST_CHANGE_BPM:
            session.tempo = timeline.bpm * (1 + bend)

    def _now_s(self, schedule: Schedule) -> float:
        return self.clock.now_s() - schedule.origin_s - self.offset_s

    def _error_beats(self, schedule: Schedule, bars: Bars) -> float:
        """How far the session lies behind the nearest of these bar lines."""
        self.port.session.quantum = quantum = bars.beats_per_bar
        phase = self.port.session.phase
        wanted = schedule.timeline.beat_at(self._now_s(schedule)) - bars.downbeat
        return (wanted - phase + quantum / 2) % quantum - quantum / 2

    def _start_if_due(self, schedule: Schedule, run: Run, position: float) -> None:
        """Peers that are told to play wait for their next bar line, so that is moved first."""
        session = self.port.session
        downbeat = run.bars.next_downbeat(max(math.ceil(position), run.first_beat))
        is_restart = downbeat == run.origin_beat != self._started_origin
        if downbeat - position > _START_AHEAD_BEATS or (self._playing and not is_restart):
            return
        if self._playing:
            # The peers must hear of the stop before the start replaces it.
            self._play(False)
            return
        if not session.playing:
            session.tempo = schedule.timeline.bpm
            # The downbeat must be a bar line also for peers that keep Link's usual quantum.
            lines = Bars(downbeat, math.lcm(run.beats_per_bar, _USUAL_QUANTUM))
            session.force_beat(self._error_beats(schedule, lines) + session.beat)
        self._started_origin = run.origin_beat
        self._play(True)

    def _play(self, playing: bool) -> None:
        if playing != self._playing:
            self.port.session.playing = self._playing = playing

    def _rest(self) -> None:
        if self._song_bpm:
            self.port.session.tempo, self._song_bpm = self._song_bpm, 0.0

    def finish(self, now_s: float) -> None:
        self._play(False)
        self._rest()
