"""Cursors over the schedule. Each gives every tick or beat once, however the schedule changes."""

import math
from dataclasses import replace

from rtcue.clock.schedule import Schedule
from rtcue.events import Beat, Lock

TICK, START, CONTINUE, STOP, SONG_POSITION = b"\xf8", b"\xfa", b"\xfb", b"\xfc", b"\xf2"

# Later than this, a beat is no longer heard as that beat.
_STALE_S = 0.07
_LONGEST_GUESS_S = 8.0


def guess_after(beat: Beat, after_s: float) -> Beat:
    """Extrapolate from a beat, at its tempo and metre, to the first one after `after_s`."""
    steps = max(math.floor((after_s - beat.time_s) * beat.bpm / 60), 0) + 1
    place = (beat.beat_in_bar + steps - 1) % beat.beats_per_bar + 1 if beat.beat_in_bar else 0
    time_s = beat.time_s + steps * 60 / beat.bpm
    number, confidence = beat.number and beat.number + steps, 0.8 * beat.confidence
    return replace(beat, time_s=time_s, beat_in_bar=place, confidence=confidence, number=number)


class BeatReader:
    """Reads the tracker's beats, and extrapolates from the last if the next one is late."""

    def __init__(self) -> None:
        self._last: Beat | None = None

    def upcoming(self, schedule: Schedule, now_s: float) -> Beat | None:
        last = self._last
        after_s = now_s - _STALE_S
        if last and last not in schedule.beats:
            # The last beat was extrapolated, so the tracker's own version of it is skipped.
            bpm = max(beat.bpm for beat in (last, *schedule.beats[-1:]))
            after_s = max(after_s, last.time_s + 0.4 * 60 / bpm)
        elif last:
            after_s = max(after_s, last.time_s)
        for beat in schedule.beats:
            if beat.time_s > after_s:
                return beat
        # A schedule with no beats belongs to a new song, which the last beat says nothing about.
        if last is None or not schedule.beats or schedule.lock is Lock.LISTENING:
            return None
        guess = guess_after(last, max(after_s, schedule.decided_until_s))
        return guess if guess.time_s < schedule.decided_until_s + _LONGEST_GUESS_S else None

    def sent(self, beat: Beat) -> None:
        self._last = beat
