"""Levels, drum hits, breakdowns and drops, for the outputs that ask for them."""

from collections import deque

import numpy as np

from rtcue.core.sound.listening import listen, new_listener
from rtcue.outputs.extras import HITS, SECTIONS, Onset, Sound

_LEVELS_EVERY_S = 0.03
_KEPT_ONSETS = 6


class SoundMeter:
    """Making one compiles its kernels, or loads them."""

    def __init__(self, rate_hz: float, hears_hits: bool = True) -> None:
        self._rate_hz, self._frames = rate_hz, 0
        self._listeners = new_listener(rate_hz, hears_hits)
        self._strengths = self._listeners[0]["strengths"]
        self._levels = self._listeners[0]["levels"]["values"]
        self._onsets: deque[Onset] = deque(maxlen=_KEPT_ONSETS)
        self._serial = 0
        self.sound = Sound()
        """It is replaced at each onset, and some 30 times a second for the levels."""
        self.feed(np.zeros((0, 1), np.float32))

    def feed(self, block: np.ndarray) -> list[Onset]:
        """Take float32 (frames, channels), and return the onsets that they show."""
        block = np.require(block, np.float32, ["C", "W"])
        found, row = [], 0
        while row := listen(self._listeners, block, row):
            time_s = (self._frames + row) / self._rate_hz
            for name, strength in zip((*HITS, *SECTIONS), self._strengths.tolist(), strict=True):
                if strength:
                    self._serial += 1
                    found.append(Onset(self._serial, name, time_s, strength))
        self._frames += len(block)
        heard_s = self._frames / self._rate_hz
        if found or heard_s >= self.sound.time_s + _LEVELS_EVERY_S:
            self._onsets += found
            self.sound = Sound(heard_s, tuple(self._levels.tolist()), tuple(self._onsets))
        return found
