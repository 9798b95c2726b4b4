"""Weights files: a network's layers, if it has any, and the confidence model fitted to it."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from rtcue.core.model import network
from rtcue.core.model.confidence import PREDICTORS
from rtcue.core.model.features import BAND_FEATURES, FEATURE_COUNT
from rtcue.core.model.filter import TEMPI
from rtcue.errors import RtcueError

FORMAT_VERSION = 1
SHIPPED_FOLDER = Path(__file__).parents[2] / "weights"
SHIPPED = ("full", "small", "none")


@dataclass(frozen=True, eq=False)
class Weights:
    """`prepare_network` describes the layers."""

    layers: tuple[np.ndarray, ...]
    dilations: np.ndarray
    near_blocks: int
    confidence: np.ndarray
    """One coefficient for each of `PREDICTORS`, then the intercept."""

    @property
    def uses_pitch(self) -> bool:
        return bool(self.layers) and len(self.layers[0]) > BAND_FEATURES + 1

    def save(self, path: Path) -> None:
        np.savez(
            path,
            *(layer.astype(np.float16) for layer in self.layers),
            version=FORMAT_VERSION,
            dilations=self.dilations,
            near_blocks=self.near_blocks,
            confidence=self.confidence,
        )


def _fits_the_kernel(weights: Weights) -> bool:
    """The kernel checks no bounds, so every size is checked here."""
    arrays = (*weights.layers, weights.confidence)
    if weights.confidence.shape != (len(PREDICTORS) + 1,) or not all(
        np.isfinite(a).all() for a in arrays
    ):
        return False
    if not weights.layers:
        return True
    (inputs, width), blocks = weights.layers[0].shape, len(weights.dilations)
    shapes = [(inputs, width), *[(3 * width + 1, width), (width + 1, width)] * blocks]
    shapes += [(width + 1, network.EMBEDDING_SIZE + 1), (network.LAGS + 1, TEMPI + width)]
    shapes += [(width + 1, network.BEAT_OUTPUT + 1)]
    return (
        [layer.shape for layer in weights.layers] == shapes
        and inputs - 1 in (BAND_FEATURES, FEATURE_COUNT)
        and width in range(network.RUN, network.MAX_WIDTH + 1, network.RUN)
        and 0 <= weights.near_blocks < blocks <= network.MAX_BLOCKS
        and weights.dilations.min() > 0
        and 2 * width * weights.dilations.sum(dtype=float) <= network.MAX_PAST
        and sum(rows * (n + -n % network.RUN) for rows, n in shapes) <= network.MAX_WEIGHTS
    )


def load_weights(name: str) -> Weights:
    """Shipped weights by name, or a file that the training tool wrote."""
    path = SHIPPED_FOLDER / f"{name}.npz" if name in SHIPPED else Path(name)
    if not path.is_file():
        raise RtcueError(f"network must be {', '.join(SHIPPED)} or a weights file, not {name!r}")
    return _read(path.resolve(), path.stat().st_mtime_ns)


@lru_cache(len(SHIPPED) + 1)
def _read(path: Path, _changed_ns: int) -> Weights:
    try:
        with np.load(path) as file:
            version = int(file["version"])
            if version != FORMAT_VERSION:
                raise RtcueError(f"{path}: weights of format {version} need a newer rtcue")
            layers = tuple(file[key] for key in file.files if key.startswith("arr_"))
            dilations = file["dilations"].astype(int).ravel()
            weights = Weights(layers, dilations, int(file["near_blocks"]), file["confidence"])
        if _fits_the_kernel(weights):
            return weights
    except (OSError, ValueError, TypeError, KeyError, EOFError, BadZipFile):
        pass
    raise RtcueError(f"{path}: not an rtcue weights file, or a damaged one")
