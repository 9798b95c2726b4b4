"""Keeping sample time true when samples are lost: the gap is measured, and filled with zeros."""

import math

import numpy as np

from rtcue.clock.sample_clock import SampleClock

# Smaller gaps cannot be told from jitter, unless the driver reports them. The clock slews to them.
_LEAST_GAP_S = 0.01
_LEAST_REPORTED_GAP_S = 0.001
_HOLD_BACK_S = 0.06
_CONFIRM_S = 0.5
_CONFIRM_BLOCKS = 5
_LONGEST_GAP_S = 60.0


class GapFiller:
    """Late samples may only have been held up, so a gap is confirmed only if they stay late."""

    def __init__(self, rate_hz: int, channels: int) -> None:
        self.gaps = 0
        self._rate_hz, self._channels = rate_hz, channels
        self._clock = SampleClock()
        self._frames = 0
        self._held: list[np.ndarray] = []
        self._clear()

    def _clear(self) -> None:
        self._late_since_s = self._least_late_s = math.inf
        self._late_blocks = 0
        self._follows_loss = False

    @property
    def origin_s(self) -> float:
        return self._clock.origin_s

    def take(
        self, block: np.ndarray, host_s: float, follows_loss: bool = False
    ) -> list[np.ndarray]:
        """The blocks to analyse, now that this one's last frame was seen at `host_s`."""
        self._held.append(block)
        self._frames += len(block)
        self._follows_loss |= follows_loss and not math.isnan(self.origin_s)
        late_s = host_s - self._frames / self._rate_hz - self.origin_s
        if self._follows_loss or late_s > _LEAST_GAP_S:
            self._late_since_s = min(self._late_since_s, host_s)
            self._least_late_s = min(self._least_late_s, late_s)
            self._late_blocks += 1
            if host_s - self._late_since_s < _CONFIRM_S or self._late_blocks < _CONFIRM_BLOCKS:
                # Zeros in the right place matter only if the gap is long enough to move a beat.
                return [] if self._least_late_s > _HOLD_BACK_S else self._release()
            self._fill_gap(self._least_late_s)
        self._clear()
        self._clock.observe(self._frames / self._rate_hz, host_s)
        return self._release()

    def fill_until(self, host_s: float) -> list[np.ndarray]:
        """Zeros for an input that is away."""
        blocks = self._release()
        self._clear()
        self._follows_loss = True
        return blocks + self._zeros(host_s - self.origin_s - self._frames / self._rate_hz)

    def _fill_gap(self, gap_s: float) -> None:
        if gap_s > _LEAST_REPORTED_GAP_S:
            self.gaps += 1
            self._held[:0] = self._zeros(gap_s)

    def _zeros(self, gap_s: float) -> list[np.ndarray]:
        if gap_s > _LONGEST_GAP_S:
            # The computer slept. The old beat is lost anyway, so only part of the gap is filled.
            self._clock = SampleClock(self.origin_s + gap_s - _LONGEST_GAP_S)
            gap_s = _LONGEST_GAP_S
        frames = max(round(gap_s * self._rate_hz), 0)
        self._frames += frames
        second = np.zeros((min(frames, self._rate_hz), self._channels), np.float32)
        return [second[: frames - start] for start in range(0, frames, self._rate_hz)]

    def _release(self) -> list[np.ndarray]:
        blocks, self._held = self._held, []
        return blocks
