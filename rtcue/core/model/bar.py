"""The belief about the bar: a forward filter over the metre and the place in it.

A state is a bar's length and the beats on which its bar lines fall. At each beat a bar may end
early, run long or change its metre, so one odd bar does not have to outvote the whole song.
"""

import numpy as np

from rtcue.config.tracker import BAR_LIMITS_BEATS
from rtcue.core.kernel import Floats, Record, inner_kernel, layout
from rtcue.core.model.network import BAR_PLACES
from rtcue.core.units import STEP_S

_MOST_BEATS = BAR_LIMITS_BEATS[1]
# These are chances on each beat.
_SHORT_BAR_CHANCE = 0.002
_LONG_BAR_CHANCE = 0.001
_NEW_METRE_CHANCE = 0.0005
_WALTZ_ODDS = 0.3
# Steps are far from independent, so a second of them counts as this many observations.
_PLACE_WEIGHT = 2.2
_ACCENT_WEIGHT = 1.0
_ACCENT_WEIGHT_ALONE = 2.0
_USUAL_ACCENT = -1.1
_LEAST_PROBABILITY = 0.02
# Near a beat it is unclear which of two beats the network's outputs speak of.
_EDGE_BEATS = 0.15
_LOYALTY = 2.0
_KEPT_AFTER_JUMP = 0.3
_KNOWN_AFTER_S = 0.8

BAR = layout(
    # The probability of each length, and of the beat's number modulo that length at a downbeat.
    belief=(np.float64, (_MOST_BEATS + 1, _MOST_BEATS)),
    shortest=np.int64,
    longest=np.int64,
    index=np.int64,  # The number of the beat that is sounding.
    heard_s=np.float64,
    length=np.int64,  # The likeliest state, which changes reluctantly.
    first=np.int64,
    metre=np.int64,  # The likeliest length, wherever the bar lines may lie.
)


@inner_kernel
def _prior(bar: Record, length: int) -> float:
    return (_WALTZ_ODDS if length < bar.longest else 1.0) / length


@inner_kernel
def _doubt(bar: Record, kept: float) -> None:
    for length in range(bar.shortest, bar.longest + 1):
        for first in range(length):
            bar.belief[length, first] *= kept
            bar.belief[length, first] += (1 - kept) * _prior(bar, length)


@inner_kernel
def forget_bar(bar: Record, beats_per_bar: int) -> None:
    """Start afresh, with bars of this length, or of 3 or 4 beats if it is 0."""
    bar.shortest, bar.longest = beats_per_bar or 3, beats_per_bar or 4
    bar.length, bar.first, bar.metre, bar.heard_s = bar.longest, 0, bar.longest, 0.0
    _doubt(bar, 0.0)


@inner_kernel
def doubt_bar(bar: Record) -> None:
    """Call this when the beats have jumped, since their numbers may now be wrong."""
    _doubt(bar, _KEPT_AFTER_JUMP)


@inner_kernel
def _enter_beat(bar: Record, index: int) -> None:
    """Apply the transitions between one beat and the next."""
    for length in range(bar.shortest, bar.longest + 1):
        row, here = bar.belief[length], index % length
        due, total = row[here], 0.0
        for first in range(length):
            total += row[first]
        row[here] += _SHORT_BAR_CHANCE * (total - due) + _NEW_METRE_CHANCE * _prior(bar, length)
        for extra_beats in range(1, 3):
            row[(index + extra_beats) % length] += _LONG_BAR_CHANCE * due


@inner_kernel
def _choose(bar: Record) -> None:
    total = metre_mass = 0.0
    loyalty = 1 + _LOYALTY * min(bar.heard_s / 4, 1.0)
    best = loyalty * bar.belief[bar.length, bar.first]
    metre = bar.metre
    for length in range(bar.shortest, bar.longest + 1):
        mass = 0.0
        for first in range(length):
            mass += bar.belief[length, first]
            if bar.belief[length, first] > best:
                best, bar.length, bar.first = bar.belief[length, first], length, first
        total += mass
        mass *= loyalty**2 if length == metre else 1.0
        if mass > metre_mass:
            metre_mass, bar.metre = mass, length
    for length in range(bar.shortest, bar.longest + 1):
        for first in range(length):
            bar.belief[length, first] /= total


@inner_kernel
def hear_bar(bar: Record, beats: float, places: Floats, accent: float, same_level: bool) -> None:
    """Take a step's logits of the place in the bar, and of the last sound being a downbeat.

    `same_level` says that `beats` counts the beats that the network does. Only then do its places
    apply, and only to bars of three or four. Otherwise the accents alone decide.
    """
    index, phase = int(np.floor(beats)), beats % 1.0
    if index != bar.index:
        bar.index = index
        _enter_beat(bar, index)
    if not _EDGE_BEATS < phase < 1 - _EDGE_BEATS:
        return
    bar.heard_s += STEP_S
    by_places = same_level and bar.shortest >= 3 and bar.longest <= 4
    accent_weight = (_ACCENT_WEIGHT if by_places else _ACCENT_WEIGHT_ALONE) * (phase < 0.5)
    stress = STEP_S * accent_weight * (accent - _USUAL_ACCENT)
    total = 1e-30
    for place in range(BAR_PLACES):
        total += np.exp(min(places[place], 60.0))
    for length in range(bar.shortest, bar.longest + 1):
        for first in range(length):
            place = (index - first) % length
            evidence = stress * ((place == 0) - 1 / length)
            if by_places:
                share = np.exp(min(places[place + 4 * (length == 3)], 60.0)) / total
                evidence += STEP_S * _PLACE_WEIGHT * np.log(share + _LEAST_PROBABILITY)
            bar.belief[length, first] *= np.exp(evidence)
    _choose(bar)


@inner_kernel
def is_bar_known(bar: Record) -> bool:
    return bar.heard_s >= _KNOWN_AFTER_S
