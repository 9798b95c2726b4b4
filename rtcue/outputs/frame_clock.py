"""From the schedule's times to the frames of a sound server or card, and back."""

import math
from collections import deque

from rtcue.clock.sample_clock import SampleClock
from rtcue.clock.schedule import Schedule

# While the input runs on the same crystal the true distance between the two sample counts is
# constant, and only its measurement jitters. So the distance is kept until it is this far out.
_SLACK_S = 0.00075


class FrameClock:
    """The audio thread calls `note`, and the output's thread calls `follow`."""

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self._cycles: deque[tuple[int, float]] = deque(maxlen=32)
        self._clock = SampleClock(window_s=0.5)
        self._distance_s = math.nan

    def note(self, frame: int, host_s: float) -> None:
        """The frame's time on the host is `host_s`, or earlier if this call came late."""
        self._cycles.append((frame, host_s))

    def follow(self, schedule: Schedule) -> bool:
        """Take in the cycles since the last call. False if there were none."""
        if not self._cycles:
            return False
        while self._cycles:
            frame, host_s = self._cycles.popleft()
            self._clock.observe(frame / self.rate_hz, host_s)
        seen_s = schedule.origin_s - self._clock.origin_s
        kept_s = seen_s if math.isnan(self._distance_s) else self._distance_s
        self._distance_s = max(seen_s - _SLACK_S, min(kept_s, seen_s + _SLACK_S))
        return True

    @property
    def is_set(self) -> bool:
        return not math.isnan(self._distance_s)

    def frame_at(self, time_s: float) -> int:
        return round((time_s + self._distance_s) * self.rate_hz)

    def time_at(self, frame: int) -> float:
        return frame / self.rate_hz - self._distance_s
