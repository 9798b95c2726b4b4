"""Which beat is beat one, and how many beats a bar has.

Each way of laying bars over the count of beats keeps a running mean of the network's log
probability for the place that it implies.
"""

import numpy as np

from rtcue.config.tracker import BAR_LIMITS_BEATS
from rtcue.core.kernel import Floats, Record, inner_kernel, layout
from rtcue.core.model.network import BAR_PLACES
from rtcue.core.units import STEP_S

_MOST_BEATS = BAR_LIMITS_BEATS[1]
_PLACE_RATE = STEP_S / 8.0
_ACCENT_RATE = STEP_S / 14.0
_LOYALTY = 0.15
_LEAST_PROBABILITY = 0.01
_SURE_AFTER_S = 0.8

BAR = layout(
    scores=(np.float64, (_MOST_BEATS + 1, _MOST_BEATS)),  # By length and first beat.
    chosen_length=np.int64,  # 0 to choose between 3 and 4.
    length=np.int64,
    first=np.int64,  # Beats whose index is this, modulo the length, are downbeats.
    heard_s=np.float64,
    pinned=np.bool_,
)


@inner_kernel
def forget_bar(bar: Record) -> None:
    for length in range(_MOST_BEATS + 1):
        for first in range(_MOST_BEATS):
            bar.scores[length, first] = 0
    bar.heard_s, bar.pinned = 0.0, False


@inner_kernel
def pin_bar(bar: Record, downbeat_index: int, length: int) -> None:
    forget_bar(bar)
    bar.length = bar.chosen_length or length
    bar.first = downbeat_index % bar.length
    bar.heard_s, bar.pinned = _SURE_AFTER_S, True


@inner_kernel
def _choose(bar: Record, shortest: int, longest: int, loyalty: float) -> None:
    best = bar.scores[bar.length, bar.first] + loyalty
    if not shortest <= bar.length <= longest:
        best = -np.inf
    for length in range(shortest, longest + 1):
        for first in range(length):
            if bar.scores[length, first] > best:
                best, bar.length, bar.first = bar.scores[length, first], length, first


@inner_kernel
def hear_bar(bar: Record, beats: float, places: Floats, accent: float, same_level: bool) -> None:
    """Take a step's logits of the place in the bar, and of the last sound being a downbeat."""
    index, phase = int(np.floor(beats)), beats % 1.0
    if bar.pinned or not 0.15 < phase < 0.85:
        return
    bar.heard_s += STEP_S
    shortest, longest = bar.chosen_length or 3, bar.chosen_length or 4
    # The network counts threes and fours at its own level. Anything else goes by accents.
    by_places = same_level and shortest >= 3 and longest <= 4
    total = 1e-30
    for place in range(BAR_PLACES):
        total += np.exp(min(places[place], 60.0))
    for length in range(shortest, longest + 1):
        for first in range(length):
            place = (index - first) % length
            score = bar.scores[length, first]
            if by_places:
                odds = np.exp(min(places[place + 4 * (length == 3)], 60.0))
                score += _PLACE_RATE * (np.log(odds / total + _LEAST_PROBABILITY) - score)
            elif phase < 0.5:
                stress = (1.0 if place == 0 else -1 / (length - 1)) * (accent + 1.1)
                score += _ACCENT_RATE * (stress + 0.05 * (length == 4) - score)
            bar.scores[length, first] = score
    _choose(bar, shortest, longest, (_LOYALTY if by_places else 0.02) * min(bar.heard_s / 4, 1))


@inner_kernel
def place_in_bar(bar: Record, index: int) -> tuple[int, int]:
    """From 1, and the bar's length; zeros while unknown."""
    if bar.heard_s < _SURE_AFTER_S:
        return 0, bar.chosen_length
    return (index - bar.first) % bar.length + 1, bar.length
