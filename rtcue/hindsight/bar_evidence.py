"""The evidence that each beat gives about its place in the bar."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import softmax

from rtcue.core.kernel import Floats, Record, f32, kernel, new_record
from rtcue.core.model.bar_evidence import ACCENT, BAR_EVIDENCE, PLACES, pool_row
from rtcue.core.model.layers import prepare_layers
from rtcue.core.model.network import BAR_PLACES
from rtcue.core.units import STEP_S
from rtcue.core.vector import copy
from rtcue.hindsight import repeats
from rtcue.hindsight.attacks import loudness
from rtcue.hindsight.bars import Bars, likeliest_bars
from rtcue.hindsight.hearing import Heard

_LEAST_PROBABILITY = 0.02
_WARM_UP_S = 10.0
_REPEAT_SHARE = 0.6
_BEAT_NETWORK_WEIGHT, _BAR_NETWORK_WEIGHT = 0.7, 3.5
_ACCENT_WEIGHT, _CHORD_WEIGHT, _CRASH_WEIGHT = 0.5, 2.0, 2.0
# Semitones are measured over a longer window than bands, so they change later.
_NOTE_LAG_S, _BAND_LAG_S = 0.03, -0.01


def _mean_within(values: np.ndarray, beats_s: np.ndarray, start: float, end: float) -> np.ndarray:
    """The mean of each column over the steps between two phases of each beat."""
    periods_s = np.diff(beats_s, append=2 * beats_s[-1] - beats_s[-2])
    times_s = beats_s[:, None] + periods_s[:, None] * np.linspace(start, end, 8)
    return values[np.rint(times_s / STEP_S - 1).astype(int).clip(0, len(values) - 1)].mean(axis=1)


def _crashes(heard: Heard, beats_s: np.ndarray) -> np.ndarray:
    """How much more each beat rings on than any of the four before it, as a log ratio."""
    ring = np.log(loudness(heard.energy, beats_s, 0.06, 0.25) + 1e-12)
    before = sliding_window_view(np.pad(ring, (4, 0), "edge"), 4)[:-1].max(axis=1)
    return np.clip(ring - before, 0, 2)


def _place_scores(heard: Heard, beats_s: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The log-probability of each of the network's places, pooled with the beat's repeats.

    The network needs some bars to find its place, at the start and after an odd bar. Where the same
    music comes again, it has had them.
    """
    own = softmax(_mean_within(heard.rows[:, PLACES:ACCENT], beats_s, 0.2, 0.8), axis=1)
    trust = np.clip((beats_s - beats_s[0]) / _WARM_UP_S, 0, 1)[:, None]
    own = trust * own + (1 - trust) / own.shape[1]
    pooled = own + _REPEAT_SHARE * (repeats.among_repeats(vectors, own) - own)
    return np.log(pooled + _LEAST_PROBABILITY)


@kernel
def _pool(evidence: Record, rows: Floats, beats: Floats, periods_s: Floats, out: Floats) -> None:
    for step in range(len(rows)):
        if pool_row(evidence, rows[step], beats[step], periods_s[step], False):
            copy(evidence.places, out[evidence.features.index], BAR_PLACES)


def _bar_network_scores(heard: Heard, beats_s: np.ndarray) -> np.ndarray:
    """The bar network's log-likelihood of each place. It is 0 where the weights have none."""
    # One beat is added at each end: the first hears the quiet before, and the last is completed.
    fenced_s = np.pad(beats_s, 1, "reflect", reflect_type="odd")
    first, end = np.clip(np.ceil(fenced_s[[0, -1]] / STEP_S).astype(int) - 1, 0, len(heard.rows))
    beats = np.interp((np.arange(first, end) + 1) * STEP_S, fenced_s, np.arange(len(fenced_s)))
    periods_s = np.diff(fenced_s)[beats.astype(int).clip(0, len(beats_s))]
    evidence, scores = new_record(BAR_EVIDENCE), np.zeros((len(fenced_s), BAR_PLACES), f32)
    if heard.weights.bar_layers:
        prepare_layers(evidence["network"], heard.weights.bar_layers, heard.weights.bar_dilations)
        _pool(evidence, heard.rows[first:end], beats, periods_s, scores)
    return scores[1:-1]


def hear_bars(heard: Heard, beats_s: np.ndarray, beats_per_bar: int) -> Bars:
    """Bars for two or more beats in a row. With 0 beats per bar, the metre is chosen by ear."""
    harmony = repeats.describe(heard.notes, beats_s, 2, _NOTE_LAG_S)
    vectors = np.hstack([harmony, repeats.describe(heard.bands, beats_s, 4, _BAND_LAG_S)]) / 2**0.5
    accents = _ACCENT_WEIGHT * _mean_within(heard.rows[:, ACCENT], beats_s, 0.2, 0.5)
    accents += _CHORD_WEIGHT * repeats.novelty(harmony) + _CRASH_WEIGHT * _crashes(heard, beats_s)
    by_place = _BEAT_NETWORK_WEIGHT * _place_scores(heard, beats_s, vectors)
    by_place += _BAR_NETWORK_WEIGHT * _bar_network_scores(heard, beats_s)
    return likeliest_bars(accents, by_place, beats_per_bar or repeats.unusual_metre(vectors))
