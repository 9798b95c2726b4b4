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
# The share of a small error that the clock makes up in a beat, at a tightness of 0 and of 1.
_GAINS = 0.025, 1.0
# An error this large is made up at once, again at a tightness of 0 and of 1.
_URGENT_S = 0.1, 0.012
# A count that has lost or gained more beats than this is only brought back to its place in the bar.
_MOST_OWED_BEATS = 4


def _between(ends: tuple[float, float], tightness: float) -> float:
    return ends[0] * (ends[1] / ends[0]) ** tightness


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

    def _count_of(self, beat: Beat) -> int | None:
        """The clock's beat for one of a song that was counted in, so that none is ever lost."""
        if not beat.number or self._count_less_number is None:
            return None
        nearest = round(self.timeline.beat_at(beat.time_s))
        owed = beat.number + self._count_less_number - nearest
        if abs(owed) > _MOST_OWED_BEATS and beat.beats_per_bar:
            owed -= round(owed / beat.beats_per_bar) * beat.beats_per_bar
        return nearest + owed

    def _eased(self, beat: Beat, count: int | None) -> tuple[float, float]:
        """A time and tempo that go only part of the way from the clock's to the beat's.

        Followers hear each change of rate as a change of pitch, so small errors are made up slowly.
        """
        count = round(self.timeline.beat_at(beat.time_s)) if count is None else count
        late_s = beat.time_s - self.timeline.time_at(count)
        slow_s = 60 / beat.bpm - 60 / self.timeline.bpm
        error_s = max(abs(late_s), abs(late_s + 2 * slow_s))
        gain = _between(_GAINS, self.tightness)
        gain += (1 - gain) * min(error_s / _between(_URGENT_S, self.tightness), 1) ** 3
        period_s = 60 / beat.bpm - (1 - min(2 * gain, 1)) * slow_s
        return beat.time_s - (1 - gain) * late_s, 60 / period_s

    def _pass_on(self, beat: Beat, count: int, from_s: float, locked: bool) -> None:
        self._count_less_number = count - beat.number if beat.number else None
        known = beat.beat_in_bar and beat.beats_per_bar
        bars = Bars(count - beat.beat_in_bar + 1, beat.beats_per_bar) if known else None
        self.transport.hear(count, bars, locked, self.timeline.beat_at(from_s), beat.number > 0)

    def hurry(self) -> None:
        """Follow the next beats without easing, because the musician has moved them."""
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
