"""Turns the musician's taps into a tempo and a beat."""

from statistics import linear_regression

from rtcue.config.tracker import TEMPO_LIMITS_BPM

COUNT_TAPS = 4
_FITTED_TAPS = 8
# A gap may differ from the usual one by this share, and by the jitter of a hand on top of that.
_UNEVEN = 0.27
_JITTER_S = 0.04
_LONGEST_GAP_S, _SHORTEST_GAP_S = 1.1 * 60 / TEMPO_LIMITS_BPM[0], 0.9 * 60 / TEMPO_LIMITS_BPM[1]


class Taps:
    """A run of evenly spaced taps. A pause or a change of pace starts a new run."""

    def __init__(self) -> None:
        self._times_s: list[float] = []
        self._count = 0

    def add(self, at_s: float) -> tuple[int, float, float]:
        """Return the length of the run, and the last tap and period of a line through it.

        A switch that bounces taps twice; the second has a run of 0.
        """
        times_s = self._times_s
        gap_s = at_s - times_s[-1] if times_s else _LONGEST_GAP_S
        if abs(gap_s) < _SHORTEST_GAP_S:
            return 0, at_s, 0.0
        if not 0 < gap_s < _LONGEST_GAP_S:
            times_s, self._count = [], 0
        elif len(times_s) > 1:
            usual_s = (times_s[-1] - times_s[0]) / (len(times_s) - 1)
            if abs(gap_s - usual_s) > _UNEVEN * usual_s + _JITTER_S:
                times_s, self._count = times_s[-1:], 1
        self._times_s = times_s = [*times_s, at_s][-_FITTED_TAPS:]
        self._count += 1
        if len(times_s) < 2:
            return 1, at_s, 0.0
        period_s, last_s = linear_regression(range(1 - len(times_s), 1), times_s)
        return self._count, last_s, period_s
