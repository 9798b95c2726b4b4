"""Rate limiting for controls, by a leaky bucket."""

from dataclasses import dataclass

REPEAT_S = 0.04
"""The same message again within this is a switch that bounces, or a loop."""
RATE_HZ = 100
BURST = 150
"""Room for one quick sweep of a 128-step knob."""
_MOST_BACKLOG = BURST + RATE_HZ // 2


@dataclass
class FloodGate:
    """Judges the messages of one control from one source.

    Dropped messages count as arrivals too, so a flood stays shut out for as long as it lasts,
    and for half a second at most after that.
    """

    _backlog: float = 0.0
    _last_s: float = float("-inf")
    _last_values: tuple[object, ...] = ()

    def admits(self, values: tuple[object, ...], now_s: float, may_repeat: bool = False) -> bool:
        gap_s = now_s - self._last_s
        is_repeat = gap_s < REPEAT_S and values == self._last_values and not may_repeat
        self._backlog = min(max(0.0, self._backlog - gap_s * RATE_HZ) + 1, _MOST_BACKLOG)
        self._last_s, self._last_values = now_s, values
        return not is_repeat and self._backlog <= BURST
