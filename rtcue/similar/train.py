"""Fitting the TANDEM networks (section 2): PCA whitening, an MLP on the labels, PCA again."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from rtcue.evaluation.folder_map import FolderMap
from rtcue.similar.labels import Labelled, label_matrix
from rtcue.similar.model import Model, Network
from rtcue.similar.passages import load_tracker, passages
from rtcue.similar.patterns import PATTERNS


class Design(NamedTuple):
    whitened: int
    """How many principal components the MLP is given."""
    hidden_units: int
    features: int
    """How many components of the hidden layer are kept."""
    standardised: bool
    """Whether to scale each input to unit variance, because they have different units."""


DESIGNS = {
    "texture": Design(200, 256, 64, standardised=True),
    "timbre_trap": Design(128, 128, 64, standardised=False),
    "rhythm_trap": Design(64, 256, 32, standardised=False),
    "bar": Design(32, 256, 32, standardised=False),
}
PATTERNS_A_SONG = 48
# Above this total each song gives fewer patterns, so that memory and fitting time stop growing.
MOST_PATTERNS = 50_000
EPOCHS, BATCH, LEAST_STEPS = 8, 256, 50
LEARNING_RATE, WEIGHT_DECAY = 2e-3, 1.0


class _Job(NamedTuple):
    song: Labelled
    patterns: int

    def __str__(self) -> str:
        return str(self.song)


def _sample(job: _Job, seed: int) -> dict[str, np.ndarray]:
    """Patterns of each kind, drawn evenly from the whole song."""
    rng = np.random.default_rng([seed, job.song.key])
    kept: dict[str, list[tuple[float, np.ndarray]]] = {kind: [] for kind in PATTERNS}
    for passage in passages(job.song.path):
        for kind, rows in kept.items():
            fresh = [(rng.random(), row.astype(np.float32)) for row in PATTERNS[kind](passage)]
            rows[:] = sorted(rows + fresh, key=lambda pair: pair[0])[: job.patterns]
    return {
        kind: np.array([rows[index % len(rows)][1] for index in range(job.patterns)])
        for kind, rows in kept.items()
    }


def _counts(has_label: np.ndarray) -> list[int]:
    """A song with a rare label gives more patterns, by the root of its rarity."""
    songs = has_label.sum(axis=0)
    weights = (has_label * np.sqrt(songs.mean() / songs)).max(axis=1)
    return (
        np.ceil(weights * min(PATTERNS_A_SONG, MOST_PATTERNS / weights.sum())).astype(int).tolist()
    )


def _layer(weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    return np.vstack([weights, bias]).astype(np.float32)


def _pca(rows: np.ndarray, components: int) -> PCA:
    with np.errstate(invalid="ignore"):
        return PCA(min(components, *rows.shape), svd_solver="covariance_eigh").fit(rows)


def fit_network(patterns: np.ndarray, has_label: np.ndarray, design: Design, seed: int) -> Network:
    """`has_label` is (pattern, label), and a pattern may have several."""
    centre = patterns.mean(axis=0)
    scale = patterns.std(axis=0) + 1e-3 if design.standardised else np.ones_like(centre)
    centred = patterns - centre
    pca = _pca(centred / scale, design.whitened)
    # Without the floor, whitening would amplify directions in which a small set never varied.
    spread = np.sqrt(pca.explained_variance_ + 1e-5 * pca.explained_variance_[0] + 1e-12)
    whitening = pca.components_.T / spread / scale[:, None]

    mlp = MLPClassifier(
        (design.hidden_units,),
        alpha=WEIGHT_DECAY,
        batch_size=min(BATCH, len(patterns)),
        learning_rate_init=LEARNING_RATE,
        max_iter=max(EPOCHS, LEAST_STEPS * BATCH // max(len(patterns), BATCH)),
        random_state=seed % 2**32,
    )
    with warnings.catch_warnings():
        # Training stops early on purpose, which keeps the network from overfitting.
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn turns Ctrl-C into this warning, and returns a half-trained network.
        warnings.filterwarnings("error", "Training interrupted")
        try:
            mlp.fit(centred @ whitening, has_label)
        except UserWarning:
            raise KeyboardInterrupt from None

    first = whitening @ mlp.coefs_[0]
    hidden = _layer(first, mlp.intercepts_[0] - centre @ first)
    outputs = _layer(mlp.coefs_[1], mlp.intercepts_[1])
    bare = Network(hidden, outputs, np.empty(0), np.empty(0))
    pcas = (_pca(bare.activations(patterns, layer), design.features) for layer in (True, False))
    return Network(
        hidden, outputs, *(_layer(p.components_.T, -p.components_ @ p.mean_) for p in pcas)
    )


def train(songs: Sequence[Labelled], folder_map: FolderMap, seed: int = 0) -> Model:
    jobs = list(map(_Job, songs, _counts(label_matrix(songs)[1])))
    done = folder_map.run(partial(_sample, seed=seed), jobs, "Listening", load_tracker)
    jobs = [job for job, _ in done.results]
    _, has_label = label_matrix([job.song for job in jobs])
    has_label = np.repeat(has_label, [job.patterns for job in jobs], axis=0)
    networks = {
        kind: fit_network(np.vstack([song[kind] for song in done.values]), has_label, design, seed)
        for kind, design in DESIGNS.items()
    }
    return Model(networks, frozenset(job.song.key for job in jobs))
