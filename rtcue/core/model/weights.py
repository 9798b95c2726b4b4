"""Weights files: the beat and bar networks, where there are any, and their confidence model."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from rtcue.core.model.bar_network import is_bar_network
from rtcue.core.model.confidence import PREDICTORS
from rtcue.core.model.features import BAND_FEATURES
from rtcue.core.model.network import is_network
from rtcue.errors import RtcueError

FORMAT_VERSION = 2
SHIPPED_FOLDER = Path(__file__).parents[2] / "weights"
SHIPPED = ("full", "small", "none")

# Format 1 has no bar network, and only the first predictors of confidence.
_FORMAT_1_PREDICTORS = 9


@dataclass(frozen=True, eq=False)
class Weights:
    """`prepare_layers` describes the layers."""

    layers: tuple[np.ndarray, ...]
    dilations: np.ndarray
    near_blocks: int
    confidence: np.ndarray
    """One coefficient for each of `PREDICTORS`, then the intercept."""
    bar_layers: tuple[np.ndarray, ...] = ()
    bar_dilations: np.ndarray = field(default_factory=lambda: np.zeros(0, int))

    @property
    def uses_pitch(self) -> bool:
        return bool(self.layers) and len(self.layers[0]) > BAND_FEATURES + 1

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            f"bar_layer_{i}": x.astype(np.float16) for i, x in enumerate(self.bar_layers)
        }
        np.savez(
            path,
            *(layer.astype(np.float16) for layer in self.layers),
            version=FORMAT_VERSION,
            dilations=self.dilations,
            near_blocks=self.near_blocks,
            confidence=self.confidence,
            bar_dilations=self.bar_dilations,
            **arrays,
        )


def _fits_the_kernels(w: Weights) -> bool:
    """The kernels check no bounds, so every size is checked here."""
    if w.confidence.shape != (len(PREDICTORS) + 1,) or not np.isfinite(w.confidence).all():
        return False
    if not w.layers:
        return not w.bar_layers
    has_good_bars = not w.bar_layers or is_bar_network(w.bar_layers, w.bar_dilations)
    return has_good_bars and is_network(w.layers, w.dilations, w.near_blocks)


def weights_path(name: str) -> Path:
    return SHIPPED_FOLDER / f"{name}.npz" if name in SHIPPED else Path(name)


def load_weights(name: str) -> Weights:
    """Shipped weights by name, or a file that the training tool wrote."""
    path = weights_path(name)
    if not path.is_file():
        raise RtcueError(f"network must be {', '.join(SHIPPED)} or a weights file, not {name!r}")
    return _read(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(len(SHIPPED) + 1)
def _read(path: Path, _changed_ns: int) -> Weights:
    try:
        with np.load(path) as file:
            arrays = dict(file)
        version, confidence = int(arrays["version"]), arrays["confidence"]
        if version > FORMAT_VERSION:
            raise RtcueError(f"{path}: weights of format {version} need a newer rtcue")
        if version == 1:
            arrays["bar_dilations"] = np.zeros(0)
            unfitted = np.zeros(len(PREDICTORS) - _FORMAT_1_PREDICTORS)
            confidence = np.insert(confidence, _FORMAT_1_PREDICTORS, unfitted)
        weights = Weights(
            tuple(array for key, array in arrays.items() if key.startswith("arr_")),
            arrays["dilations"].astype(int).ravel(),
            int(arrays["near_blocks"]),
            confidence,
            tuple(array for key, array in arrays.items() if key.startswith("bar_layer_")),
            arrays["bar_dilations"].astype(int).ravel(),
        )
        if _fits_the_kernels(weights):
            return weights
    except (OSError, ValueError, TypeError, LookupError, EOFError, BadZipFile):
        pass
    raise RtcueError(f"{path}: not an rtcue weights file, or a damaged one")
