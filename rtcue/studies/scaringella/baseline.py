"""The paper's baseline (section 3.1): one full-covariance Gaussian of 20 MFCCs a song."""

from collections.abc import Callable

import numpy as np

from rtcue.similar.auditory import cepstra, power_spectra
from rtcue.similar.passages import Passage

COEFFICIENTS = 20
WINDOW_SAMPLES, HOP_SAMPLES, BANDS = 512, 256, 40
POWER_FLOOR = 1e-8
RIDGE = 1e-4
"""This keeps the covariance of a steady tone invertible."""


def mfcc_moments(passage: Passage) -> np.ndarray:
    """Sums of products of (1, MFCCs) over the frames. Those of a song's passages add up."""
    spectra = power_spectra(passage.audio, WINDOW_SAMPLES, HOP_SAMPLES)
    frames = np.ones((len(spectra), COEFFICIENTS + 1))
    frames[:, 1:] = cepstra(spectra, BANDS, COEFFICIENTS, POWER_FLOOR)
    return frames.T @ frames


def symmetric_kl(moments: np.ndarray) -> Callable[[slice], np.ndarray]:
    """From stacked `mfcc_moments`, a function: KL(a, b) + KL(b, a) from some songs to all."""
    moments = moments / moments[:, :1, :1]
    means = moments[:, 0, 1:]
    moments[:, 1:, 1:] += RIDGE * np.eye(COEFFICIENTS)
    precisions = np.linalg.inv(moments[:, 1:, 1:] - means[:, :, None] * means[:, None])
    # The mean Mahalanobis distance of b's frames from a is linear in b's moments, which makes all
    # pairs one matrix product. The determinants of the two directions cancel.
    identities = np.broadcast_to(np.eye(COEFFICIENTS), precisions.shape)
    centring = np.concatenate([-means[:, None], identities], axis=1)
    forms = (centring @ precisions @ centring.transpose(0, 2, 1)).reshape(len(means), -1)
    flat = moments.reshape(len(means), -1)
    return lambda rows: (forms[rows] @ flat.T + flat[rows] @ forms.T) / 2 - COEFFICIENTS
