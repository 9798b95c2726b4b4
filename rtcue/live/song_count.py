"""Where a song's bars and phrases are counted from."""

import math

from rtcue import controls
from rtcue.clock.schedule import Bars, Run, Schedule, SongPlace
from rtcue.events import Beat, Lock
from rtcue.live.set_list import SetList

# A tempo that leaps by more than this, other than by an octave, is a DJ's next track.
_LEAP_OCTAVES = math.log2(1.08)
# A downbeat that fell this recently still counts as the next one.
_GRACE_BEATS = 0.25


class SongCount:
    """The count begins at a song's first downbeat. A song begins after silence, at a change of
    entry in the set list, at a count-in or `start`, and at a leap of tempo that nobody asked for.
    """

    def __init__(self, set_list: SetList) -> None:
        self._set_list = set_list
        self._number = set_list.number
        # Without a set list the entries are presets, and no song has been chosen yet.
        self._place = self._chosen() if set_list.songs else SongPlace()
        self._beats_per_bar = 0
        self._run: Run | None = None
        self._bars: Bars | None = None
        self._beat: Beat | None = None
        self._phrase_s: float | None = None

    def hear(self, control: controls.Control, pressed_s: float) -> None:
        """Call it after the session has applied the control."""
        if isinstance(control, controls.Phrase):
            self._phrase_s = pressed_s
        elif isinstance(control, controls.Choose) or self._set_list.number != self._number:
            self._number = self._set_list.number
            self._place = self._chosen()

    def place(self, schedule: Schedule, now_s: float) -> SongPlace:
        """Call it with each schedule, in turn."""
        run, bars = schedule.run, schedule.firm_bars or schedule.bars
        has_ended = self._bars is not None and bars is None and schedule.lock is Lock.LISTENING
        if self._has_leapt(schedule) or has_ended:
            self._count_from(None, 0)
        if run and run.is_by_hand and self._is_start(run):
            self._count_from(run.origin_beat, run.beats_per_bar)
        elif bars:
            self._keep_to(bars, schedule, now_s)
        if bars or has_ended:
            self._bars = bars
        self._run, self._phrase_s = run, None
        return self._place

    def _is_start(self, run: Run) -> bool:
        """As against a move to another bar line."""
        if not self._run or run.first_beat == run.origin_beat != self._run.origin_beat:
            return True
        return abs(run.origin_beat - self._run.origin_beat) >= run.beats_per_bar

    def _chosen(self) -> SongPlace:
        return SongPlace(self._number, self._set_list.names[self._number - 1])

    def _count_from(self, downbeat: int | None, beats_per_bar: int) -> None:
        self._place = self._place._replace(origin_beat=downbeat, phrase_beat=downbeat)
        self._beats_per_bar = beats_per_bar

    def _has_leapt(self, schedule: Schedule) -> bool:
        before, self._beat = self._beat, schedule.beats[-1] if schedule.beats else None
        if not (before and self._beat) or (schedule.run and schedule.run.is_by_hand):
            return False
        octaves = math.log2(self._beat.bpm / before.bpm)
        return abs(octaves - round(octaves)) > _LEAP_OCTAVES

    def _keep_to(self, bars: Bars, schedule: Schedule, now_s: float) -> None:
        downbeat = bars.next_downbeat(math.ceil(schedule.timeline.beat_at(now_s) - _GRACE_BEATS))
        _, _, origin, phrase = self._place
        if origin is None or phrase is None:
            self._count_from(downbeat, bars.beats_per_bar)
        elif schedule.firm_bars or bars.beats_per_bar != self._beats_per_bar:
            # The bars that have gone keep their number when the lines move or the metre changes.
            origin, phrase = (
                downbeat
                - bars.beats_per_bar * math.floor((downbeat - x) / self._beats_per_bar + 0.5)
                for x in (origin, phrase)
            )
            self._place = self._place._replace(origin_beat=origin, phrase_beat=phrase)
            self._beats_per_bar = bars.beats_per_bar
        if self._phrase_s is not None:
            pressed = schedule.timeline.beat_at(self._phrase_s)
            nearest = bars.next_downbeat(math.ceil(pressed - bars.beats_per_bar / 2))
            self._place = self._place._replace(phrase_beat=nearest)
