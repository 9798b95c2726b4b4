"""Steers the timeline and the transport by a tracker's beats, and makes the schedule."""

import math
from collections import deque
from collections.abc import Iterable

from rtcue.clock.schedule import Bars, Schedule
from rtcue.clock.timeline import Timeline
from rtcue.clock.transport import Transport
from rtcue.config.rig import TransportMode
from rtcue.events import Beat, Lock, Status

# This many span the longest lead and the latest offset at the fastest tempo.
_KEPT_BEATS = 8
_KEPT_CUES = 3


class Conductor:
    """`from_s` is always the earliest time that no output has yet acted on."""

    def __init__(self, mode: TransportMode = TransportMode.AUTO) -> None:
        self.timeline = Timeline()
        self.transport = Transport(mode)
        self._beats: deque[Beat] = deque(maxlen=_KEPT_BEATS)

    def hear(self, beat: Beat, from_s: float, locked: bool = True) -> None:
        self._beats.append(beat)
        self.expect(beat, from_s, locked)

    def expect(self, beat: Beat, from_s: float, locked: bool = False) -> None:
        """Steer the timeline towards a beat, which the tracker need not have decided yet."""
        self.timeline, count = self.timeline.steered(from_s, beat.time_s, beat.bpm)
        known = beat.beat_in_bar and beat.beats_per_bar
        bars = Bars(count - beat.beat_in_bar + 1, beat.beats_per_bar) if known else None
        self.transport.hear(count, bars, locked, self.timeline.beat_at(from_s))

    def set_tempo(self, bpm: float, from_s: float) -> None:
        """Tick at this tempo until the next beat steers the timeline."""
        self.timeline = self.timeline.at_tempo(from_s, bpm)

    def schedule(self, status: Status, decided_until_s: float, origin_s: float) -> Schedule:
        transport = self.transport
        return Schedule(
            self.timeline,
            tuple(self._beats),
            transport.bars,
            transport.firm_bars,
            transport.run,
            transport.mode,
            status.lock,
            0.0 if status.lock is Lock.LISTENING else status.confidence,
            status.cues[:_KEPT_CUES],
            decided_until_s,
            origin_s,
        )


def clock_beats_s(beats: Iterable[Beat], duration_s: float, lead_s: float) -> list[float]:
    """When every 24th tick falls as the live clock follows these beats, in simulated time.

    A beat can bend the clock only from `lead_s` after it was decided. As on stage, the clock
    ticks from the first sample to the last, whether or not there are beats.
    """
    conductor = Conductor()
    times_s: list[float] = []

    def run_until(end_s: float) -> None:
        counts = range(len(times_s), math.ceil(conductor.timeline.beat_at(min(end_s, duration_s))))
        times_s.extend(map(conductor.timeline.time_at, counts))

    for beat in beats:
        run_until(beat.decided_s + lead_s)
        conductor.hear(beat, beat.decided_s + lead_s)
    run_until(duration_s)
    return times_s
