"""An immutable map between seconds and the clock's count of beats."""

import math
from bisect import bisect_right
from dataclasses import dataclass

TICKS_PER_BEAT = 24
BEND_LIMIT = 0.5
"""How far the clock's rate may stray from the tracked tempo, as a share of that tempo."""

# A follower would take even a small phase error, corrected at once, for a jump in tempo.
_SHORTEST_BEND_BEATS = 0.5
# Outputs with a positive offset read the timeline in the past.
_KEPT_S = 3.0
_FASTEST_MEETING = 4.0


@dataclass(frozen=True, slots=True)
class Timeline:
    """Piecewise linear between knots, with a steady `bpm` beyond. It never jumps or stops."""

    knots_s: tuple[float, ...] = (0.0,)
    knots_beats: tuple[float, ...] = (0.0,)
    bpm: float = 120.0

    def beat_at(self, time_s: float) -> float:
        """The clock's position. Whole numbers are beats."""
        return _interpolate(time_s, self.knots_s, self.knots_beats, self.bpm / 60)

    def time_at(self, beat: float) -> float:
        return _interpolate(beat, self.knots_beats, self.knots_s, 60 / self.bpm)

    def shifted(self, by_s: float) -> "Timeline":
        return Timeline(tuple(knot_s + by_s for knot_s in self.knots_s), self.knots_beats, self.bpm)

    def at_tempo(self, from_s: float, bpm: float) -> "Timeline":
        """The same until `from_s`, and steady at `bpm` from there."""
        kept = slice(
            max(bisect_right(self.knots_s, from_s - _KEPT_S) - 1, 0),
            bisect_right(self.knots_s, from_s - 1e-6),
        )
        return Timeline(
            (*self.knots_s[kept], from_s), (*self.knots_beats[kept], self.beat_at(from_s)), bpm
        )

    def meeting(self, from_s: float, beat_s: float, bpm: float) -> tuple["Timeline", int]:
        """As `steered`, but on time for that very beat, however far it has to bend."""
        base = self.at_tempo(from_s, bpm)
        position, ahead_beats = base.knots_beats[-1], (beat_s - from_s) * bpm / 60
        count = max(round(position + ahead_beats), math.ceil(position + ahead_beats / 3))
        if count - position > _FASTEST_MEETING * ahead_beats or ahead_beats <= 0:
            return self.steered(from_s, beat_s, bpm)
        return Timeline((*base.knots_s, beat_s), (*base.knots_beats, float(count)), bpm), count

    def steered(
        self, from_s: float, beat_s: float, bpm: float, count: int | None = None
    ) -> tuple["Timeline", int]:
        """Bend from `from_s` to meet the beats that fall at `beat_s` and at `bpm` after it.

        Returns the new timeline, and the clock's beat that stands for the one at `beat_s`. That
        is the nearest, unless `count` names one.
        """
        base = self.at_tempo(from_s, bpm)
        period_s = 60 / bpm
        ahead_beats = (beat_s - from_s) / period_s
        reached = base.knots_beats[-1] + ahead_beats
        count = round(reached) if count is None else count
        bend_beats = max(abs(count - reached) / BEND_LIMIT, _SHORTEST_BEND_BEATS)
        later = math.ceil(bend_beats - ahead_beats)
        knots = [(beat_s + later * period_s, float(count + later))]
        if later == 1 and ahead_beats > 1e-3:
            # Keep the correction that is under way up to this beat, as far as it reduces the error.
            room = min(BEND_LIMIT * ahead_beats, abs(count - reached))
            low, high = sorted((reached, reached + math.copysign(room, count - reached)))
            knots.insert(0, (beat_s, max(low, min(self.beat_at(beat_s), high))))
        knots_s, knots_beats = zip(*knots, strict=True)
        return Timeline(base.knots_s + knots_s, base.knots_beats + knots_beats, bpm), count


def _interpolate(x: float, xs: tuple[float, ...], ys: tuple[float, ...], slope: float) -> float:
    after = bisect_right(xs, x)
    if 0 < after < len(xs):
        slope = (ys[after] - ys[after - 1]) / (xs[after] - xs[after - 1])
    before = max(after - 1, 0)
    return ys[before] + (x - xs[before]) * slope
