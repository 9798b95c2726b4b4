"""When followers start, stop and move to another bar line. Positions are the clock's beats."""

import math

from rtcue.clock.schedule import Bars, Run
from rtcue.clock.timeline import TICKS_PER_BEAT
from rtcue.config.rig import TransportMode
from rtcue.config.tracker import Moves

BARS_TO_START = 2
BARS_TO_MOVE = 4
"""Moving a playing follower is audible, so it needs more agreeing bars than starting one."""
MOST_BARS_TO_MOVE = 24

_USUAL_BEATS_PER_BAR = 4
# An output with a late offset still reads the run for this long after its last bar.
_LINGER_BEATS = 2


class Transport:
    """`position` is always the earliest beat, with its fraction, that outputs can still change."""

    def __init__(self, mode: TransportMode) -> None:
        self.mode = mode
        self.moves: str = Moves.UNAIDED
        self.song_bars = 0
        """The length of the songs that start from now on; 0 if it is not known."""
        self.run: Run | None = None
        self.bars: Bars | None = None
        self.firm_bars: Bars | None = None
        self.moved_beats: list[int] = []
        """How far each move has shifted a playing follower. The session takes them out."""
        self.is_armed = mode is TransportMode.AUTO
        """Whether followers start by themselves."""
        self._agreed_beats = self._right_beats = self._moves = 0
        self._overruled = self._waiting = self._is_by_hand = self._is_played_out = False
        self._stopped_at_beats = 0

    def is_playing(self, position: float) -> bool:
        return self.run is not None and not self.run.is_over(position)

    def hear(
        self, count: int, bars: Bars | None, locked: bool, position: float, is_counted: bool = False
    ) -> None:
        """Take the bar lines of the beat that the clock counts as `count`."""
        agrees = bars is not None and bars.agrees_with(self.bars)
        self._agreed_beats = self._agreed_beats + locked if agrees else int(locked)
        self.bars = bars
        if self.run and self.run.is_over(position - _LINGER_BEATS):
            self.run, self._is_played_out, self._stopped_at_beats = None, True, 0
        if bars is None:
            return
        is_overruled, self._overruled = self._overruled, False
        is_proven = self._agreed_beats >= BARS_TO_START * bars.beats_per_bar
        if self.run is None:
            if is_overruled or is_proven:
                self.firm_bars = bars
            is_ready = self.is_armed and not self._is_played_out and locked and is_proven
            if is_ready and bars.beat_in_bar(count + 1) == 1:
                self._play(max(position, count + 0.5), 0, is_by_hand=False)
        elif self._waiting and self.run.first_beat >= _next_beat(position):
            self._play(position, self.run.first_beat - self.run.origin_beat, self._is_by_hand)
        elif not self.run.is_over(position):
            self._waiting = False
            self._keep_or_move(self.run, bars, position, is_counted, is_overruled)

    def _keep_or_move(
        self, run: Run, bars: Bars, position: float, is_counted: bool, is_overruled: bool
    ) -> None:
        if bars.agrees_with(run.bars):
            self._right_beats += 1
            return
        if is_counted and not is_overruled and bars.beat_in_bar(run.first_beat) == 1:
            # The metre was not known at the count-in. Learning it moves nobody.
            self.run = run._replace(beats_per_bar=bars.beats_per_bar)
            self.firm_bars = self.run.bars
            return
        is_the_bands = is_counted or self._is_by_hand
        may_move = self.moves == Moves.ALWAYS or (self.moves == Moves.UNAIDED and not is_the_bands)
        # New bar lines must outlast the old, and each move makes the next one dearer.
        needed_beats = BARS_TO_MOVE * (self._moves + 1) * bars.beats_per_bar + self._right_beats
        needed_beats = min(needed_beats, MOST_BARS_TO_MOVE * bars.beats_per_bar)
        if is_overruled or (may_move and self._agreed_beats >= needed_beats):
            song_beats = bars.next_downbeat(_next_beat(position)) - run.origin_beat
            moved = self._play(position, song_beats, self._is_by_hand)
            self._moves += not is_overruled
            if moved.origin_beat != run.origin_beat:
                self.moved_beats.append(run.origin_beat - moved.origin_beat)

    def overrule(self) -> None:
        """After a control, accept the next beat's bar lines without waiting for bars that agree."""
        self._overruled = True

    def count_in(self, bars: Bars, position: float) -> None:
        """A new song has its beat one at `bars.downbeat`, even if that has just passed."""
        self.bars = self.firm_bars = bars
        self._agreed_beats, self._is_played_out = 0, False
        if self.is_armed or (self._waiting and self.run and self.run.first_beat > position):
            first_beat = bars.next_downbeat(max(_next_beat(position), bars.downbeat))
            self.run = Run(first_beat, bars.downbeat, bars.beats_per_bar, True, self.song_bars)
            self._waiting, self._is_by_hand, self._right_beats = False, False, 0
        else:
            self._overruled = True

    def end_song(self, position: float) -> None:
        self.bars = self.firm_bars = None
        self._agreed_beats, self._is_played_out = 0, False
        if self.mode is TransportMode.AUTO:
            self._halt(position)

    def start(self, position: float) -> None:
        """Play from the top at the next downbeat, or at the next beat if no bar is known."""
        if self.mode is not TransportMode.CLOCK_ONLY:
            self.is_armed = self.mode is TransportMode.AUTO
            self._play(position, 0, is_by_hand=True)

    def resume(self, position: float) -> None:
        """Play on from the bar line nearest to where it stopped."""
        if not self.is_playing(position) and self.mode is not TransportMode.CLOCK_ONLY:
            self.is_armed = self.mode is TransportMode.AUTO
            self._play(position, self._stopped_at_beats, is_by_hand=True)

    def stop(self, position: float) -> None:
        self.is_armed = False
        self._halt(position)

    def _halt(self, position: float) -> None:
        if self.run:
            self._stopped_at_beats = max(round(position) - self.run.origin_beat, 0)
        self.run = None

    def _play(self, position: float, song_beats: int, is_by_hand: bool) -> Run:
        bars = self.bars or Bars(_next_beat(position), _USUAL_BEATS_PER_BAR)
        first_beat = bars.next_downbeat(_next_beat(position))
        song_beats = round(song_beats / bars.beats_per_bar) * bars.beats_per_bar
        song_bars = self.run.song_bars if self.run and song_beats else self.song_bars
        self._waiting = self._waiting or self.run is None
        self._moves *= self.run is not None
        self._is_by_hand, self._right_beats = is_by_hand, 0
        was_by_hand = self.run is not None and self.run.is_by_hand
        origin_beat, length = first_beat - song_beats, bars.beats_per_bar
        self.run = Run(first_beat, origin_beat, length, is_by_hand or was_by_hand, song_bars)
        self.firm_bars = self.run.bars
        return self.run


def _next_beat(position: float) -> int:
    """The first beat that leaves time for a Start before its tick."""
    return math.ceil(position + 0.5 / TICKS_PER_BEAT)
