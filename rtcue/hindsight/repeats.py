"""What a song's own repeats say about its bars, which a causal network cannot know."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from rtcue.core.units import STEP_S

_BACKGROUND_BEATS = 24
_CONTEXT_BEATS = 2
_NEIGHBOURS = 8
_TEMPERATURE = 0.15
_CHUNK_BEATS, _REACH_BEATS = 256, 512
_UNUSUAL_METRES, _USUAL_METRES = (5, 7), (3, 4)
_UNUSUAL_MARGIN = 0.2


def describe(spectra: np.ndarray, beats_s: np.ndarray, parts: int, lag_s: float) -> np.ndarray:
    """A unit vector for each beat: how the spectra of its parts differ from the beats around."""
    fenced_s = np.append(beats_s, 2 * beats_s[-1] - beats_s[-2])
    edges_s = np.interp(np.arange(len(beats_s) * parts + 1) / parts, range(len(fenced_s)), fenced_s)
    edges = np.rint((edges_s + lag_s) / STEP_S).astype(int).clip(0, len(spectra) - 1)
    sums = np.add.reduceat(spectra[: edges[-1] + 1], edges, dtype=np.float32)[:-1]
    vectors = (sums / np.diff(edges).clip(1)[:, None].astype(np.float32)).reshape(len(beats_s), -1)
    vectors -= uniform_filter1d(vectors, _BACKGROUND_BEATS, axis=0)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def novelty(vectors: np.ndarray) -> np.ndarray:
    """How far the two beats from each beat on differ from the two before it."""
    padded = np.pad(vectors, ((2, 1), (0, 0)))
    return np.linalg.norm(padded[3:] + padded[2:-1] - padded[1:-2] - padded[:-3], axis=1)


def among_repeats(vectors: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each beat, the mean of `values` over the other beats that sound most like it."""
    count, span = len(vectors), 2 * _CONTEXT_BEATS
    if count <= _NEIGHBOURS + span + 1:
        return values
    padded, means = np.pad(vectors, ((_CONTEXT_BEATS, _CONTEXT_BEATS), (0, 0))), []
    for first in range(0, count, _CHUNK_BEATS):
        own = np.arange(first, min(first + _CHUNK_BEATS, count))
        others = np.arange(max(first - _REACH_BEATS, 0), min(own[-1] + _REACH_BEATS, count))
        products = padded[first : own[-1] + span + 1] @ padded[others[0] : others[-1] + span + 1].T
        shifted = [products[i : i + len(own), i : i + len(others)] for i in range(span + 1)]
        similarity = np.mean(shifted, axis=0)
        similarity[np.abs(own[:, None] - others) <= _CONTEXT_BEATS] = -np.inf
        nearest = np.argpartition(-similarity, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        weights = softmax(np.take_along_axis(similarity, nearest, 1) / _TEMPERATURE, axis=1)
        means.append(np.einsum("bn,bnv->bv", weights, values[others[nearest]]))
    return np.vstack(means)


def unusual_metre(vectors: np.ndarray) -> int:
    """5 or 7 if the music plainly repeats in such bars, and otherwise 0."""
    if len(vectors) < 6 * max(_UNUSUAL_METRES):
        return 0

    def repetition(metre: int) -> float:
        lags = (metre, 2 * metre, 4 * metre)
        return float(np.mean([np.vdot(vectors[n:], vectors[:-n]) / len(vectors[n:]) for n in lags]))

    best = max(_UNUSUAL_METRES, key=repetition)
    return best * (repetition(best) > max(map(repetition, _USUAL_METRES)) + _UNUSUAL_MARGIN)
