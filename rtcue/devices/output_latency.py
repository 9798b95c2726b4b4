"""How long a block takes from an audio callback to the output's converter."""

from typing import Any

_LONGEST_S = 1.0


def output_latency_s(stream: Any, times: Any) -> float:
    """Some drivers give no time stamps, and JACK can report a latency of a whole day."""
    stamped_s = times.outputBufferDacTime - times.currentTime if times.currentTime else -1
    return next(each for each in (stamped_s, stream.latency, 0.0) if 0 <= each < _LONGEST_S)
