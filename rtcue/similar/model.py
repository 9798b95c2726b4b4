"""Trained TANDEM networks (section 2), which turn patterns into a song's vector, and their file."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np

from rtcue.errors import RtcueError
from rtcue.files.writing import check_output, whole_file

FORMAT_VERSION = 1
"""Raise this when the file's layout changes, or the patterns that its networks take."""
SHIPPED = Path(__file__).with_name("model.npz")


class Embedding(NamedTuple):
    """Which network a vector comes from, and whether from its hidden layer or its outputs."""

    pattern: str
    hidden: bool


EMBEDDINGS = {
    "timbre": Embedding("texture", hidden=True),
    "timbre_outputs": Embedding("texture", hidden=False),
    "timbre_paper": Embedding("timbre_trap", hidden=False),
    "timbre_paper_hidden": Embedding("timbre_trap", hidden=True),
    "rhythm": Embedding("rhythm_trap", hidden=False),
    "rhythm_hidden": Embedding("rhythm_trap", hidden=True),
    "rhythm_beat_synchronous": Embedding("bar", hidden=True),
    "rhythm_beat_synchronous_outputs": Embedding("bar", hidden=False),
}
SEARCHED = {"timbre": "timbre", "rhythm": "rhythm_beat_synchronous"}
"""The embedding behind each aspect that an index is searched by."""


def affine(rows: np.ndarray, layer: np.ndarray) -> np.ndarray:
    """A layer is a matrix whose last row is the bias."""
    return rows @ layer[:-1] + layer[-1]


class Network(NamedTuple):
    """An MLP with the whitening folded into its first layer, and a PCA for each later one."""

    hidden: np.ndarray
    outputs: np.ndarray
    hidden_pca: np.ndarray
    outputs_pca: np.ndarray

    def activations(self, patterns: np.ndarray, hidden: bool) -> np.ndarray:
        units = np.maximum(affine(patterns, self.hidden), 0)
        # The logistic function, in a form that cannot overflow.
        return units if hidden else (1 + np.tanh(affine(units, self.outputs) / 2)) / 2

    def features(self, patterns: np.ndarray, hidden: bool) -> np.ndarray:
        if patterns.shape[1] + 1 != len(self.hidden):
            raise RtcueError("the model was trained on other patterns; train it again")
        pca = self.hidden_pca if hidden else self.outputs_pca
        return affine(self.activations(patterns, hidden), pca)

    @property
    def is_sound(self) -> bool:
        return (
            all(a.ndim == 2 and a.dtype == np.float32 and np.isfinite(a).all() for a in self)
            and len(self.outputs) == len(self.hidden_pca) == self.hidden.shape[1] + 1
            and len(self.outputs_pca) == self.outputs.shape[1] + 1
        )


@dataclass(frozen=True)
class Model:
    """A network for each kind of pattern."""

    networks: dict[str, Network]
    trained_on: frozenset[int]
    """The `content_key` of each training song, so that a study can tell that it was seen."""

    @property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for name in sorted(self.networks):
            for layer in self.networks[name]:
                digest.update(layer.tobytes())
        return digest.hexdigest()

    def save(self, path: Path) -> None:
        arrays = {
            f"{name}.{field}": layer
            for name, network in self.networks.items()
            for field, layer in network._asdict().items()
        }
        arrays["trained_on"] = np.array(sorted(self.trained_on), np.uint64)
        with whole_file(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, similarity_model=FORMAT_VERSION, **arrays)


def load_model(path: Path | None = None) -> Model:
    """A file from `rtcue similar train`, or else the shipped model."""
    path = path or SHIPPED
    try:
        with path.open("rb") as source, np.load(source) as file:
            if (version := int(file["similarity_model"])) != FORMAT_VERSION:
                raise RtcueError(
                    f"{path}: a model of format {version}, and this rtcue reads format "
                    f"{FORMAT_VERSION}; train it again"
                )
            networks = {
                name: Network(*(file[f"{name}.{field}"] for field in Network._fields))
                for name in {embedding.pattern for embedding in EMBEDDINGS.values()}
            }
            if all(network.is_sound for network in networks.values()):
                return Model(networks, frozenset(file["trained_on"].tolist()))
    except RtcueError:
        raise
    except OSError as error:
        raise RtcueError(f"{path}: {error.strerror or error}") from None
    except (ValueError, TypeError, KeyError, EOFError, BadZipFile):
        pass
    raise RtcueError(f"{path}: not a model from `rtcue similar train`, or a damaged one")


def check_model_output(path: Path, force: bool) -> None:
    """Refuse a path that cannot be written, or that holds anything but a model."""
    check_output(path, force=force)
    if path.exists():
        with suppress(BadZipFile), ZipFile(path) as archive:
            if "similarity_model.npy" in archive.namelist():
                return
        raise RtcueError(f"{path}: not a model, so it is left as it is; choose another name")
