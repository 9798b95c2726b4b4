"""Hearing a count-in: four like, evenly spaced stick clicks out of quiet."""

import numpy as np

from rtcue.core.decision.attack import find_attack
from rtcue.core.kernel import Record, inner_kernel, layout
from rtcue.core.units import STEP_S

CLICKS = 4
NOTHING, COUNTED, WENT_ON = range(3)
"""WENT_ON means that a fifth click came, so it was a click track or a hi-hat."""

_BASS_BANDS = 5
_QUIET_S = 1.6
_SPANS = 9
_SPAN_S = _QUIET_S / (_SPANS - 1)
_RISE = 12.0
_LIKE_POWER = 8.0
_EVEN = 0.07
_SOUND_S = 3.5 * STEP_S

COUNT_IN = layout(
    clicks_s=(np.float64, CLICKS),
    clicks=np.int64,
    click_power=np.float64,
    recent_power=np.float64,  # The mean of about the last tenth of a second.
    peaks=(np.float64, _SPANS),  # The loudest moment of each of the last few spans of time.
    span=np.int64,
    quiet_before=np.float64,  # The loudest of those, when the present sound began.
    sound_s=np.float64,
    sound_power=np.float64,
    sound_bass=np.float64,
)


@inner_kernel
def _take_sound(c: Record, attack_s: float) -> int:
    is_click = c.sound_bass < 0.2 * c.sound_power
    if is_click and c.sound_power > _RISE * c.quiet_before:
        c.clicks_s[0], c.clicks, c.click_power = attack_s, 1, c.sound_power
        return NOTHING
    if not c.clicks or c.sound_power * _LIKE_POWER**2 < c.click_power:
        return NOTHING
    gap_s = attack_s - c.clicks_s[c.clicks - 1]
    usual_s = (c.clicks_s[c.clicks - 1] - c.clicks_s[0]) / (c.clicks - 1) if c.clicks > 1 else gap_s
    is_like = 1 / _LIKE_POWER < c.sound_power / c.click_power < _LIKE_POWER
    fits = is_click and is_like and gap_s < _QUIET_S and abs(gap_s / usual_s - 1) < _EVEN
    if not fits or c.clicks == CLICKS:
        c.clicks = 0
        return WENT_ON if fits else NOTHING
    c.clicks_s[c.clicks] = attack_s
    c.clicks += 1
    return COUNTED if c.clicks == CLICKS else NOTHING


@inner_kernel
def hear_count_in(c: Record, spectrum: Record, envelope: Record, now_s: float) -> int:
    """Call this on every hop. Returns what the sound that has just ended, if any, amounts to."""
    power, bass = spectrum.total_power + 1e-20, 0.0
    for band in range(_BASS_BANDS):
        bass += spectrum.erb_power[band]
    outcome, span = NOTHING, int(now_s / _SPAN_S) % _SPANS
    if span != c.span:
        c.span, c.peaks[span] = span, 0.0
    if not c.sound_power and power > _RISE * c.recent_power:
        c.sound_s, c.quiet_before, c.sound_power, c.sound_bass = now_s, 0.0, power, bass
        for peak in c.peaks:
            c.quiet_before = max(c.quiet_before, peak)
    elif c.sound_power:
        c.sound_power += power
        c.sound_bass += bass
        if now_s - c.sound_s > _SOUND_S:
            if c.clicks or c.sound_power > _RISE * c.quiet_before:
                attack_s, energy = find_attack(envelope, c.sound_s - STEP_S / 2)
                if energy:
                    outcome = _take_sound(c, attack_s)
            c.peaks[span], c.sound_power = max(c.peaks[span], c.sound_power), 0.0
    c.recent_power += (0.5 if c.sound_power else 0.15) * (power - c.recent_power)
    if not c.sound_power:
        c.peaks[span] = max(c.peaks[span], 6 * c.recent_power)
    return outcome
