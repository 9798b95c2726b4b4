"""The beats of a whole recording, for Python callers."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rtcue.config.preset import load_preset
from rtcue.config.tracker import RATE_LIMITS_HZ, TrackerSettings, check_range
from rtcue.core.audio.blocks import as_frames
from rtcue.core.model.weights import load_weights
from rtcue.events import Beat
from rtcue.hindsight.decode import decode
from rtcue.hindsight.hearing import hear

_BLOCK_FRAMES = 1 << 18


def map_beats(
    samples: ArrayLike,
    rate_hz: float,
    preset: str | PathLike[str] | TrackerSettings = "default",
    *,
    min_bpm: float | None = None,
    max_bpm: float | None = None,
    beats_per_bar: int | None = None,
) -> list[Beat]:
    """The beats and bars of (frames,) or (frames, channels) samples, found with hindsight.

    Of the preset, only the network and the three settings named here matter.
    """
    check_range("the sample rate", rate_hz, RATE_LIMITS_HZ)
    settings = preset if isinstance(preset, TrackerSettings) else load_preset(preset).tracker
    given = {"min_bpm": min_bpm, "max_bpm": max_bpm, "beats_per_bar": beats_per_bar}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if not isinstance(samples, np.ndarray) or not samples.ndim:
        flat, channels = as_frames(samples, 1)
        samples = flat.reshape(-1, channels)
    blocks = (samples[at : at + _BLOCK_FRAMES] for at in range(0, len(samples), _BLOCK_FRAMES))
    return map_blocks(blocks, rate_hz, replace(settings, **changes))


def map_blocks(
    blocks: Iterable[ArrayLike], rate_hz: float, settings: TrackerSettings
) -> list[Beat]:
    """The same for a recording that is read a block at a time."""
    return decode(hear(blocks, rate_hz, load_weights(settings.network)), settings)
