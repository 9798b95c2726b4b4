"""A beat grid that bends to what is heard and never jumps.

Four Kalman filters on beat time and period run side by side, from a drum machine's steadiness to
free playing, and each is weighted by how well it has predicted. This is the interacting multiple
model filter of Blom and Bar-Shalom (1988). Any observation may be false, so each one is weighted
by probabilistic data association (Bar-Shalom and Tse, 1975).
"""

import numpy as np

from rtcue.core.kernel import Record, inner_kernel, layout

# The models are a machine with sharp attacks, a band playing to a click, a band with no click,
# and free playing. The first two rows are standard deviations of the change from beat to beat.
_PHASE_NOISE_BEATS = np.array([0.0003, 0.0004, 0.0013, 0.025])
_TEMPO_NOISE = np.array([5.8e-06, 7.1e-06, 0.0018, 0.014])
_ATTACK_SPREAD_S = np.array([0.0024, 0.006, 0.016, 0.004])
# The chance on each beat that the music changes to a model, and each model's weight at the start.
_SWITCH_CHANCE = np.array([0.00025, 0.0011, 0.0012, 0.00065])
_FIRST_WEIGHTS = np.array([0.098, 0.084, 0.12, 0.3])
_MODELS = 4
FREE = _MODELS - 1
# Without this limit, a long break would leave the free model ready to accept anything.
_WIDEST_SPREAD_BEATS = 0.17

_MODEL = layout(
    beat_s=np.float64,
    period_s=np.float64,
    beat_variance=np.float64,
    covariance=np.float64,
    period_variance=np.float64,
    weight=np.float64,
)
GRID = layout(
    models=(_MODEL, _MODELS),
    mixture=_MODEL,
    index=np.int64,  # The number of the beat that falls at `beat_s`.
    beat_s=np.float64,
    period_s=np.float64,
)


@inner_kernel
def beats_at(grid: Record, time_s: float) -> float:
    return grid.index + (time_s - grid.beat_s) / grid.period_s


@inner_kernel
def time_at(grid: Record, beats: float) -> float:
    return grid.beat_s + (beats - grid.index) * grid.period_s


@inner_kernel
def _average(grid: Record) -> None:
    total = beat_s = period_s = 0.0
    for model in grid.models:
        total += model.weight
    for model in grid.models:
        model.weight /= total
        beat_s += model.weight * model.beat_s
        period_s += model.weight * model.period_s
    grid.beat_s, grid.period_s = beat_s, period_s


@inner_kernel
def start_grid(
    grid: Record,
    index: int,
    beat_s: float,
    period_s: float,
    spread_s: float,
    tempo_spread: float,
    looseness: float,
) -> None:
    """Start afresh. The spreads are standard deviations, of the time and of the tempo's ratio."""
    for i in range(_MODELS):
        model = grid.models[i]
        model.beat_s, model.period_s, model.weight = (
            beat_s,
            period_s,
            _FIRST_WEIGHTS[i] * (looseness if i == FREE else 1.0),
        )
        model.beat_variance, model.covariance = spread_s**2, 0.0
        model.period_variance = (tempo_spread * period_s) ** 2
    grid.index = index
    _average(grid)


@inner_kernel
def _extrapolate(model: Record, beats: float) -> None:
    model.beat_s += beats * model.period_s
    model.beat_variance += beats * (2 * model.covariance + beats * model.period_variance)
    model.covariance += beats * model.period_variance


@inner_kernel
def copy_grid(source: Record, target: Record, beats: float, factor: float, index: int) -> None:
    """Make the source's position `beats` the target's beat `index`, at `factor` of its period."""
    ahead_beats = beats - source.index
    for i in range(_MODELS):
        target.models[i] = source.models[i]
        model = target.models[i]
        _extrapolate(model, ahead_beats)
        model.period_s *= factor
        model.covariance *= factor
        model.period_variance *= factor**2
    target.index = index
    _average(target)


@inner_kernel
def _blend(model: Record, other: Record, share: float) -> None:
    """Replace a model by the Gaussian closest to a mixture that has this share of the other."""
    late_s, slow_s = other.beat_s - model.beat_s, other.period_s - model.period_s
    kept = 1 - share
    model.beat_s += share * late_s
    model.period_s += share * slow_s
    model.beat_variance += share * (other.beat_variance - model.beat_variance + kept * late_s**2)
    model.covariance += share * (other.covariance - model.covariance + kept * late_s * slow_s)
    model.period_variance += share * (
        other.period_variance - model.period_variance + kept * slow_s**2
    )


@inner_kernel
def advance_grid(grid: Record, looseness: float) -> None:
    """Go on to the next beat. `looseness` multiplies the chance of a change to a human model."""
    total = grid.models[0].weight
    grid.mixture = grid.models[0]
    for i in range(1, _MODELS):
        total += grid.models[i].weight
        _blend(grid.mixture, grid.models[i], grid.models[i].weight / total)
    for i in range(_MODELS):
        model = grid.models[i]
        chance = _SWITCH_CHANCE[i] * looseness ** max(i - 1, 0)
        model.weight += chance
        _blend(model, grid.mixture, chance / model.weight)
        _extrapolate(model, 1.0)
        model.beat_variance += (_PHASE_NOISE_BEATS[i] * model.period_s) ** 2
        model.period_variance += (_TEMPO_NOISE[i] * model.period_s) ** 2
        shrink = min((_WIDEST_SPREAD_BEATS * model.period_s) ** 2 / model.beat_variance, 1.0)
        model.beat_variance *= shrink
        model.covariance *= shrink
        model.period_variance *= shrink
    grid.index += 1
    _average(grid)


@inner_kernel
def observe(
    grid: Record, beats: float, time_s: float, spread_s: float, trust: float, range_s: float
) -> float:
    """Take word that the position `beats` fell at a time. Returns the likelihood ratio to chance.

    The word is true with probability `trust`, and otherwise lies anywhere within `range_s`.
    A `spread_s` of 0 marks an attack, for which each model has a spread of its own.
    """
    ahead_beats, ratio = beats - grid.index, 0.0
    for i in range(_MODELS):
        model = grid.models[i]
        error_s = time_s - model.beat_s - ahead_beats * model.period_s
        with_beat = model.beat_variance + ahead_beats * model.covariance
        with_period = model.covariance + ahead_beats * model.period_variance
        variance = with_beat + ahead_beats * with_period + (spread_s or _ATTACK_SPREAD_S[i]) ** 2
        squared_error = error_s**2 / variance
        density = np.exp(-0.5 * min(squared_error, 60.0)) / np.sqrt(2 * np.pi * variance)
        likelihood = trust * density * range_s + 1 - trust
        true_share = trust * density * range_s / likelihood
        model.beat_s += true_share * with_beat / variance * error_s
        model.period_s += true_share * with_period / variance * error_s
        learnt = true_share * (1 - (1 - true_share) * squared_error) / variance
        model.beat_variance -= learnt * with_beat**2
        model.covariance -= learnt * with_beat * with_period
        model.period_variance -= learnt * with_period**2
        model.weight *= likelihood
        ratio += model.weight
    _average(grid)
    return ratio
