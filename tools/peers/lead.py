"""Predicted beats for a tracker that reports beats only as they happen."""

from collections.abc import Sequence

import numpy as np

from rtcue.events import Beat

_INTERVALS = 5


def with_lead(reported: Sequence[Sequence[float]], lead_s: float) -> list[Beat]:
    """Beats from (time, decided) pairs.

    With a lead, each beat predicts the next from the median of the last five intervals.
    """
    if not lead_s:
        return [Beat(time_s, 0, 0, 0, decided_s=decided_s) for time_s, decided_s in reported]
    intervals_s = np.diff([time_s for time_s, _ in reported])
    beats = []
    for count, (time_s, decided_s) in enumerate(reported[1:], 1):
        period_s = float(np.median(intervals_s[max(count - _INTERVALS, 0) : count]))
        # A lead longer than a beat has to reach for a later one.
        ahead = max(1, int(np.ceil((decided_s + lead_s - time_s) / period_s)))
        beats.append(Beat(time_s + ahead * period_s, 60 / period_s, 0, 0, decided_s=decided_s))
    return beats
