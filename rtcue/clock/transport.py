"""When followers start, stop and move to another bar line. Positions are the clock's beats."""

import math

from rtcue.clock.schedule import Bars, Run
from rtcue.clock.timeline import TICKS_PER_BEAT
from rtcue.config.rig import TransportMode

BARS_TO_START = 2
BARS_TO_MOVE = 4
"""Moving a playing follower is audible, so it needs more agreeing bars than starting one."""

_USUAL_BEATS_PER_BAR = 4


class Transport:
    """`position` is always the earliest beat, with its fraction, that outputs can still change."""

    def __init__(self, mode: TransportMode) -> None:
        self.mode = mode
        self.run: Run | None = None
        self.bars: Bars | None = None
        self.firm_bars: Bars | None = None
        self._armed = mode is TransportMode.AUTO
        self._agreed_beats = 0
        self._overruled = False
        self._waiting = False
        self._stopped_at_beats = 0

    def hear(self, count: int, bars: Bars | None, locked: bool, position: float) -> None:
        """Take the bar lines of the beat that the clock counts as `count`."""
        agrees = bars is not None and bars.agrees_with(self.bars)
        self._agreed_beats = self._agreed_beats + locked if agrees else int(locked)
        self.bars = bars
        if bars is None:
            return
        self._waiting &= self.run is not None and self.run.first_beat >= _next_beat(position)
        needed_bars = BARS_TO_MOVE if self.run and self.firm_bars else BARS_TO_START
        if self._overruled or self._agreed_beats >= needed_bars * bars.beats_per_bar:
            self.firm_bars, self._overruled = bars, False
        firm = bars.agrees_with(self.firm_bars)
        if self.run is None:
            proven = self._agreed_beats >= BARS_TO_START * bars.beats_per_bar
            if self._armed and locked and proven and bars.beat_in_bar(count + 1) == 1:
                self.start(max(position, count + 0.5))
        elif self._waiting:
            self._play(position, self.run.first_beat - self.run.origin_beat)
        elif firm and not bars.agrees_with(self.run.bars):
            self._play(position, bars.next_downbeat(_next_beat(position)) - self.run.origin_beat)

    def overrule(self) -> None:
        """After a control, accept the next beat's bar lines without waiting for bars that agree."""
        self._overruled = True

    def end_song(self, position: float) -> None:
        self.bars = self.firm_bars = None
        self._agreed_beats = 0
        if self.mode is TransportMode.AUTO:
            self._halt(position)

    def start(self, position: float) -> None:
        """Play from the top at the next downbeat, or at the next beat if no bar is known."""
        if self.mode is not TransportMode.CLOCK_ONLY:
            self._armed = self.mode is TransportMode.AUTO
            self._play(position, 0)

    def resume(self, position: float) -> None:
        """Play on from the bar line nearest to where it stopped."""
        if self.run is None and self.mode is not TransportMode.CLOCK_ONLY:
            self._armed = self.mode is TransportMode.AUTO
            self._play(position, self._stopped_at_beats)

    def stop(self, position: float) -> None:
        self._armed = False
        self._halt(position)

    def _halt(self, position: float) -> None:
        if self.run:
            self._stopped_at_beats = max(round(position) - self.run.origin_beat, 0)
        self.run = None

    def _play(self, position: float, song_beats: int) -> None:
        bars = self.bars or Bars(_next_beat(position), _USUAL_BEATS_PER_BAR)
        first_beat = bars.next_downbeat(_next_beat(position))
        song_beats = round(song_beats / bars.beats_per_bar) * bars.beats_per_bar
        self._waiting = self._waiting or self.run is None
        self.run = Run(first_beat, first_beat - song_beats, bars.beats_per_bar)


def _next_beat(position: float) -> int:
    """The first beat that leaves time for a Start before its tick."""
    return math.ceil(position + 0.5 / TICKS_PER_BEAT)
