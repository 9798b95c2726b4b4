"""Whatever a caller hands over as a block, as interleaved float32."""

import numpy as np
from numpy.typing import ArrayLike

from rtcue.config.tracker import MAX_CHANNELS
from rtcue.errors import RtcueError

_SHORTEST_LIKELY_FRAMES = 32


def as_frames(block: ArrayLike, usual_channels: int) -> tuple[np.ndarray, int]:
    """The flat samples and the channel count. Integers are scaled so that their range is ±1."""
    try:
        samples = np.asarray(block)
    except ValueError:
        raise RtcueError("a block's frames must all have the same number of channels") from None
    kind, channels = samples.dtype.kind, 1
    if kind not in "fiu":
        raise RtcueError(f"a block holds floats or integers, not {samples.dtype}")
    if samples.ndim == 2 and samples.size:
        frames, channels = samples.shape
        if channels != usual_channels and (
            channels > MAX_CHANNELS or channels > max(frames, _SHORTEST_LIKELY_FRAMES - 1) > 0
        ):
            cause = "looks transposed" if channels > frames else "has too many channels"
            raise RtcueError(
                f"a block of shape {samples.shape} {cause}: give (frames, channels), "
                f"with at most {MAX_CHANNELS} channels"
            )
    elif samples.ndim not in (1, 2):
        raise RtcueError(f"a block is (frames,) or (frames, channels), not {samples.shape}")
    if kind != "f":
        full_scale = np.float32(2.0 ** (8 * samples.itemsize - 1))
        samples = samples.astype(np.float32) / full_scale - np.float32(kind == "u")
    elif samples.dtype != np.float32:
        with np.errstate(over="ignore", invalid="ignore"):
            samples = samples.astype(np.float32)
    return samples.ravel(), channels
