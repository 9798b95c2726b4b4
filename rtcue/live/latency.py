"""The latency budget: how early a beat must be decided for every output to send it on time."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

from rtcue.config.tracker import LEAD_LIMITS_MS
from rtcue.errors import RtcueError

# The time that a schedule takes to reach a clock process on a busy computer.
_HANDOVER_S = 0.015


class LatencyBudget(NamedTuple):
    input_delay_s: float
    """How long after it sounded a frame may be read."""
    ahead_s: float
    """A new schedule can change only what lies at least this far in the future."""
    after_s: float
    """How long after the schedule's times the latest output acts."""

    @classmethod
    def of(cls, input_delay_s: float, offsets_s: Iterable[float]) -> Self:
        """`offsets_s` are when the outputs act, relative to the schedule; negative is earlier."""
        offsets_s = [0.0, *offsets_s]
        budget = cls(input_delay_s, _HANDOVER_S - min(offsets_s), max(offsets_s))
        if budget.lead_ms > LEAD_LIMITS_MS[1]:
            raise RtcueError(
                f"the input's latency and the earliest offset need a lead of {budget.lead_ms} ms, "
                f"and the limit is {LEAD_LIMITS_MS[1]}; use an offset that is less early"
            )
        return budget

    @property
    def lead_ms(self) -> int:
        """The least lead that the tracker must have."""
        return math.ceil(1000 * (self.input_delay_s + self.ahead_s))
