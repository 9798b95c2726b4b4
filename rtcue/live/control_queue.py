"""Controls on their way from any thread to the analysis loop."""

from collections import deque

from rtcue.controls import Choose, Control, Stop
from rtcue.live.set_list import SetList

_CAPACITY = 64
_TAKEN_AT_ONCE = 4


class ControlQueue:
    """It is bounded, and gives out a few at a time, so that a flood cannot hold up analysis."""

    def __init__(self, set_list: SetList) -> None:
        self.dropped = 0
        self._set_list = set_list
        self._waiting: deque[tuple[Control, float]] = deque()

    def put(self, control: Control, pressed_s: float) -> bool:
        """False if the queue is full. Raises for a song that is not in the set list."""
        if isinstance(control, Choose):
            self._set_list.find(control.which)
        # A flood from one source must not keep the foot switch's Stop out.
        if len(self._waiting) >= _CAPACITY * (2 if isinstance(control, Stop) else 1):
            self.dropped += 1
            return False
        self._waiting.append((control, pressed_s))
        return True

    def take(self) -> list[tuple[Control, float]]:
        """The oldest few, each with the time at which it was pressed."""
        if not self._waiting:
            return []
        return [self._waiting.popleft() for _ in range(min(len(self._waiting), _TAKEN_AT_ONCE))]
