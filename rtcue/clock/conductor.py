"""Steers the timeline and the transport by a tracker's beats, and makes the schedule."""

import math
from collections import deque
from collections.abc import Iterable

from rtcue.clock.schedule import Bars, Schedule
from rtcue.clock.timeline import Timeline
from rtcue.clock.transport import Transport
from rtcue.config.rig import TransportMode
from rtcue.core.decision.easing import errors_left_s
from rtcue.events import Beat, Lock, Status

# This many span the longest lead and the latest offset at the fastest tempo.
_KEPT_BEATS = 8
_KEPT_CUES = 3
# A count that has lost or gained more beats than this is only brought back to its place in the bar.
_MOST_OWED_BEATS = 4
_OFF_BEAT = 0.2


class Conductor:
    """`from_s` is always the earliest time that no output has yet acted on."""

    def __init__(self, mode: TransportMode = TransportMode.AUTO, tightness: float = 0.5) -> None:
        self.timeline = Timeline()
        self.transport = Transport(mode)
        self.tightness = tightness
        self._beats: deque[Beat] = deque(maxlen=_KEPT_BEATS)
        self._prompt_beats = 1
        self._count_less_number: int | None = None

    def hear(self, beat: Beat, from_s: float, locked: bool = True) -> None:
        """Take a beat that the tracker has decided."""
        self._beats.append(beat)
        beat_s, bpm, count = beat.time_s, beat.bpm, self._count_of(beat)
        if self._prompt_beats:
            self._prompt_beats -= 1
        else:
            beat_s, bpm = self._eased(beat, count)
        self.timeline, count = self.timeline.steered(from_s, beat_s, bpm, count)
        self._pass_on(beat, count, from_s, locked)

    def _count_of(self, beat: Beat) -> int:
        """The clock's beat that stands for this one. After a count-in, none is ever lost."""
        position, run = self.timeline.beat_at(beat.time_s), self.transport.run
        nearest = round(position)
        if not beat.number or self._count_less_number is None:
            # Near the off-beat either way will do, so take the one that keeps the follower's bars.
            other = nearest + (1 if position > nearest else -1)
            is_open = run is not None and abs(position - nearest) > _OFF_BEAT
            keeps_bars = run is not None and run.bars.beat_in_bar(other) == beat.beat_in_bar
            return other if is_open and keeps_bars else nearest
        owed = beat.number + self._count_less_number - nearest
        if abs(owed) > _MOST_OWED_BEATS and beat.beats_per_bar:
            owed -= round(owed / beat.beats_per_bar) * beat.beats_per_bar
        return nearest + owed

    def _eased(self, beat: Beat, count: int) -> tuple[float, float]:
        """A time and tempo that go only part of the way from the clock's to the beat's."""
        late_s = beat.time_s - self.timeline.time_at(count)
        slow_s = 60 / beat.bpm - 60 / self.timeline.bpm
        late_s, slow_s = errors_left_s(late_s, slow_s, self.tightness)
        return beat.time_s - late_s, 60 / (60 / beat.bpm - slow_s)

    def _pass_on(self, beat: Beat, count: int, from_s: float, locked: bool) -> None:
        self._count_less_number = count - beat.number if beat.number else None
        known = beat.beat_in_bar and beat.beats_per_bar
        bars = Bars(count - beat.beat_in_bar + 1, beat.beats_per_bar) if known else None
        self.transport.hear(count, bars, locked, self.timeline.beat_at(from_s), beat.number > 0)

    def hurry(self) -> None:
        """Follow the next beats without easing, as the musician has moved or renumbered them."""
        self._prompt_beats, self._count_less_number = 2, None

    def overrule(self, beat: Beat, from_s: float) -> None:
        """Steer to where the musician has put the next beat, and accept its bar lines at once."""
        self.hurry()
        self.transport.overrule()
        self.timeline, count = self.timeline.steered(from_s, beat.time_s, beat.bpm)
        self._pass_on(beat, count, from_s, False)

    def count_in(self, beat: Beat, from_s: float) -> None:
        """Begin a song that has been counted in. `beat` is the next, which is usually beat one."""
        self.forget_beats()
        self.timeline, count = self.timeline.meeting(from_s, beat.time_s, beat.bpm)
        origin_beat = count - (max(beat.number, beat.beat_in_bar) - 1)
        bars = Bars(origin_beat, beat.beats_per_bar)
        self.transport.count_in(bars, self.timeline.beat_at(from_s))
        self._prompt_beats = 1
        self._count_less_number = count - beat.number if beat.number else None

    def prepare(self, beat_s: float, bpm: float, from_s: float) -> None:
        """Tick along with a count-in that is under way, so that followers learn its tempo."""
        self.timeline, _ = self.timeline.steered(from_s, beat_s, bpm)

    def forget_beats(self) -> None:
        """Call this when a song begins, so that outputs guess no beat from the song before."""
        self._beats.clear()

    def end_song(self, position: float) -> None:
        self._prompt_beats, self._count_less_number = 1, None
        self.transport.end_song(position)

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
            armed=transport.is_armed,
        )


def clock_beats_s(
    beats: Iterable[Beat], duration_s: float, lead_s: float, tightness: float = 0.5
) -> list[float]:
    """When every 24th tick falls as the live clock follows these beats, in simulated time.

    A beat can bend the clock only from `lead_s` after it was decided. As on stage, the clock
    ticks from the first sample to the last, whether or not there are beats.
    """
    conductor = Conductor(tightness=tightness)
    times_s: list[float] = []

    def run_until(end_s: float) -> None:
        counts = range(len(times_s), math.ceil(conductor.timeline.beat_at(min(end_s, duration_s))))
        times_s.extend(map(conductor.timeline.time_at, counts))

    for beat in beats:
        run_until(beat.decided_s + lead_s)
        conductor.hear(beat, beat.decided_s + lead_s)
    run_until(duration_s)
    return times_s
