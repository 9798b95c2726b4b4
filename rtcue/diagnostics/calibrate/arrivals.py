"""Finding clicks in a recording, and the one delay on which they agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rtcue.errors import RtcueError
from rtcue.files.calibration import DELAY_LIMITS_MS

AGREEMENT_MS = 12.0
"""Wide enough for a follower that starts its notes on buffers of 1024 frames."""
_QUORUM = 2 / 3
_BACKGROUND_S = 0.1
_OVER_BACKGROUND = 1.8
# The direct sound comes first, but a reflection can be much louder.
_SHARE_OF_PEAK = 0.15
_PRE_EMPHASIS = 0.95


class RoundTrip(NamedTuple):
    delay_ms: float
    spread_ms: float
    """Half the distance from the earliest to the latest of those that agree."""
    heard: int
    sent: int


def _arrival_ms(samples: np.ndarray, rate_hz: int, sent_frame: float) -> float | None:
    """The first onset that rises clear of the noise before it, counted from the click's sending."""
    first, last = (round(sent_frame + limit_ms * rate_hz / 1000) for limit_ms in DELAY_LIMITS_MS)
    background = round(_BACKGROUND_S * rate_hz)
    if first - background < 1:
        return None
    window = np.nan_to_num(samples[first - background - 1 : last], posinf=0, neginf=0)
    # Hum and rumble would hide an attack, which is all high frequencies.
    edges = np.abs(window[1:] - _PRE_EMPHASIS * window[:-1])
    before, after = edges[:background], edges[background:]
    if not len(after):
        return None
    floors = _OVER_BACKGROUND * before.max(axis=0) + 1e-6
    channel = int(np.argmax(after.max(axis=0) / floors))
    threshold = max(floors[channel], _SHARE_OF_PEAK * after[:, channel].max())
    (loud,) = np.nonzero(after[:, channel] > threshold)
    return 1000 * (first + int(loud[0]) - sent_frame) / rate_hz if len(loud) else None


def find_round_trip(samples: np.ndarray, rate_hz: int, sent_frames: Sequence[float]) -> RoundTrip:
    """`samples` is (frames, channels). Raises RtcueError unless most of the clicks agree."""
    arrivals = [_arrival_ms(samples, rate_hz, frame) for frame in sent_frames]
    delays_ms = np.array([arrival for arrival in arrivals if arrival is not None])
    needed = max(3, _QUORUM * len(sent_frames))
    if not samples.any():
        raise RtcueError(
            "the input gave only exact zeros, so no click was heard; check the cable, "
            "and that this terminal may use the microphone"
        )
    if len(delays_ms) < needed:
        raise RtcueError(
            f"only {len(delays_ms)} of {len(sent_frames)} clicks were heard within "
            f"{DELAY_LIMITS_MS[1]} ms; turn them up, or bring the microphone nearer"
        )
    agreeing = delays_ms[np.abs(delays_ms - np.median(delays_ms)) <= AGREEMENT_MS]
    if len(agreeing) < needed:
        raise RtcueError(
            f"only {len(agreeing)} of {len(sent_frames)} clicks agree on a delay; "
            "ask for quiet, and use a short sound with a sharp attack"
        )
    return RoundTrip(
        float(np.median(agreeing)), float(np.ptp(agreeing)) / 2, len(agreeing), len(sent_frames)
    )
