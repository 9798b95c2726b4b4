"""From a count of samples to the host's time, when the two run on different crystals."""

import math
from collections import deque

_SETTLE_S = 1.0
_LOST_S = 0.01
"""An error this large cannot be drift, so samples were lost."""
_FASTEST_SLEW = 0.005
"""In seconds a second. It is far above any crystal's error, and too slow to be heard."""


class SampleClock:
    """Samples can arrive late but never early, so it follows the lowest of the recent offsets."""

    def __init__(self, origin_s: float = math.nan, window_s: float = 2.0) -> None:
        self.origin_s = origin_s
        """The host's time at sample 0, estimated from the recent samples."""
        self._window_s = window_s
        self._observations: deque[tuple[float, float]] = deque()
        self._first_s = self._last_s = math.nan

    def observe(self, stream_s: float, host_s: float) -> None:
        """Note that `stream_s` seconds of samples had come by `host_s`."""
        origin_s = host_s - stream_s
        # Origins rise along the queue, so its first is the least in the window.
        while self._observations and self._observations[-1][1] >= origin_s:
            self._observations.pop()
        self._observations.append((stream_s, origin_s))
        while self._observations[0][0] < stream_s - self._window_s:
            self._observations.popleft()
        least_s = self._observations[0][1]
        if math.isnan(self._first_s):
            self._first_s = stream_s
        if stream_s - self._first_s < _SETTLE_S or abs(least_s - self.origin_s) > _LOST_S:
            self.origin_s = least_s
        else:
            elapsed_s = min(stream_s - self._last_s, 0.1)
            rate = (least_s - self.origin_s) / _SETTLE_S
            self.origin_s += elapsed_s * max(-_FASTEST_SLEW, min(rate, _FASTEST_SLEW))
        self._last_s = stream_s
