"""The engine's cues for every frame of a recording, as arrays."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from rtcue.config.tracker import MAX_CHANNELS, RATE_LIMITS_HZ, check_range
from rtcue.core.audio.intake import INTAKE, prepare_intake, take
from rtcue.core.cues import CUES, measure_cues, prepare_cues
from rtcue.core.cues.sets import expand_cues
from rtcue.core.kernel import Floats, Record, f32, kernel, layout
from rtcue.core.spectrum import SPECTRUM, prepare_spectrum, update_spectrum
from rtcue.core.units import HOP_S
from rtcue.errors import RtcueError
from rtcue.files.audio import AudioFile

MAX_VALUES = 2**30
"""4 GB of features: every cue for eight hours."""

_FRONT_END = layout(intake=INTAKE, spectrum=SPECTRUM, cues=CUES)


@dataclass(frozen=True, eq=False)
class Features(Mapping[str, np.ndarray]):
    """Cues by name: `features["erb_3.growth"]` has one value for each of `times_s`."""

    names: tuple[str, ...]
    matrix: np.ndarray
    """Float32, (frame, cue)."""

    @property
    def times_s(self) -> np.ndarray:
        """The middle of each frame."""
        return np.arange(len(self.matrix)) * HOP_S

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.names:
            raise KeyError(name)
        return self.matrix[:, self.names.index(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def frame_features(
    audio: PathLike[str] | str | ArrayLike,
    rate_hz: float | None = None,
    cues: str | Iterable[str] = "FS17",
) -> Features:
    """Measure cues, or named sets of them, on each hop, exactly as the live tracker does.

    `audio` is the path of a file, or floats of shape (frames,) or (frames, channels) at `rate_hz`.
    """
    names = expand_cues([cues] if isinstance(cues, str) else cues)
    if isinstance(audio, str | PathLike):
        if rate_hz is not None:
            raise RtcueError("a file has its own rate: give rate_hz only with samples")
        with AudioFile(Path(audio)) as file:
            return _extract(
                file.blocks(), file.rate_hz, file.estimated_frames / file.rate_hz, names
            )
    check_range("rate_hz", rate_hz, RATE_LIMITS_HZ)
    assert rate_hz is not None
    samples = np.asarray(audio)
    block = samples[:, None] if samples.ndim == 1 else samples
    if block.dtype.kind != "f" or block.ndim != 2 or not 0 < block.shape[1] <= MAX_CHANNELS:
        raise RtcueError(
            f"samples must be floats of shape (frames,) or (frames, 1 to {MAX_CHANNELS} channels), "
            f"not {samples.dtype} of shape {samples.shape}"
        )
    return _extract([block], rate_hz, len(block) / rate_hz, names)


@lru_cache(maxsize=8)
def _front_end(rate_hz: float, names: tuple[str, ...]) -> np.ndarray:
    """A fresh state to copy, since making its tables takes as long as measuring 3 s of sound."""
    states = np.zeros(1, _FRONT_END)
    front = states[0]
    prepare_intake(front["intake"], rate_hz)
    prepare_spectrum(front["spectrum"])
    prepare_cues(front["cues"], front["spectrum"], names)
    return states


def _extract(
    blocks: Iterable[np.ndarray], rate_hz: float, duration_s: float, names: tuple[str, ...]
) -> Features:
    _check_size(duration_s, names)
    front = _front_end(float(rate_hz), names).copy()[0]
    values = np.empty((int(duration_s / HOP_S) + 1, len(names)), f32)
    frames = 0
    for block in blocks:
        frames += len(block)
        if (hops := int(frames / rate_hz / HOP_S) + 1) > len(values):
            # A file can be longer than it states, as when several MP3s were joined.
            _check_size(frames / rate_hz, names)
            values = np.resize(values, (hops + hops // 8, len(names)))
        _measure_block(
            front, np.require(block, f32, ["C", "W"]).reshape(-1), block.shape[1], values
        )
    return Features(names, values[: front["intake"]["hops"]])


def _check_size(duration_s: float, names: tuple[str, ...]) -> None:
    if duration_s / HOP_S * len(names) > MAX_VALUES:
        raise RtcueError(
            f"{len(names)} cues for {duration_s / 3600:.1f} hours would pass the limit of "
            f"{4 * MAX_VALUES >> 30} GB; choose fewer cues or a shorter recording"
        )


@kernel
def _measure_block(front: Record, block: Floats, channels: int, values: Floats) -> None:
    frame = np.int64(0)
    while frame * channels < len(block) and front.intake.hops < len(values):
        frame, has_hop = take(front.intake, block, channels, frame)
        if has_hop:
            update_spectrum(front.spectrum, front.intake.hop)
            measure_cues(front.cues, front.spectrum)
            row = values[front.intake.hops - 1]
            for i in range(len(row)):
                row[i] = front.cues.values[i]
