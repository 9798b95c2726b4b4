"""The belief about the bar: a forward filter over the metre and the place in it.

A state is a bar's length and the beats on which its bar lines fall. At each beat a bar may end
early, run long or change its metre, so one odd bar does not have to outvote the whole song.
"""

import numpy as np

from rtcue.config.tracker import BAR_LIMITS_BEATS
from rtcue.core.kernel import Record, inner_kernel, layout

_MOST_BEATS = BAR_LIMITS_BEATS[1]
# These are chances on each beat.
_SHORT_BAR_CHANCE = 0.002
_LONG_BAR_CHANCE = 0.001
_NEW_METRE_CHANCE = 0.0005
_WALTZ_ODDS = 0.3
_ACCENT_WEIGHT = 0.35
_USUAL_ACCENT = -1.1
_LOYALTY = 2.0
_KEPT_AFTER_JUMP = 0.3
_KNOWN_AFTER_S = 0.8

BAR = layout(
    # The probability of each length, and of the beat's number modulo that length at a downbeat.
    belief=(np.float64, (_MOST_BEATS + 1, _MOST_BEATS)),
    shortest=np.int64,
    longest=np.int64,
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
def hear_beat(bar: Record, evidence: Record, period_s: float, has_places: bool) -> None:
    """Take the evidence of a beat. Its places apply only to bars of three or four."""
    index = evidence.features.index
    _enter_beat(bar, index)
    bar.heard_s += evidence.pulse * period_s
    by_places = has_places and bar.shortest >= 3 and bar.longest <= 4
    stress = _ACCENT_WEIGHT * (evidence.accent - _USUAL_ACCENT)
    for length in range(bar.shortest, bar.longest + 1):
        for first in range(length):
            place = (index - first) % length
            if by_places:
                log_likelihood = evidence.places[place + 4 * (length == 3)]
            else:
                log_likelihood = stress * ((place == 0) - 1 / length)
            bar.belief[length, first] *= np.exp(evidence.pulse * min(max(log_likelihood, -20), 20))
    _choose(bar)


@inner_kernel
def is_bar_known(bar: Record) -> bool:
    return bar.heard_s >= _KNOWN_AFTER_S
