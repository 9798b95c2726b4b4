"""What each control does: it writes the intent, and may put the count somewhere else.

No control touches the belief, which goes on reporting what the music is doing.
"""

import numpy as np

from rtcue.core.decision.commit import place_in_bar
from rtcue.core.decision.count import (
    COASTING,
    HOLDING,
    WAITING,
    begin_song,
    keep_tempo,
    place_count,
    scale_count,
    usual_period_s,
)
from rtcue.core.decision.grid import beats_at, start_grid, time_at
from rtcue.core.kernel import Record, inner_kernel
from rtcue.core.model.bar import forget_bar

COUNT_IN, TAP, RESYNC, SCALE, SET_TEMPO, NUDGE, HOLD, FOLLOW, KEEP_COUNT, METRE, RESET = range(11)
NEVER = -1
"""The number of no song."""

# These are the standard deviations of a line through four taps that each stray by 15 ms.
_TAPPED_BEAT_SPREAD_S = 0.015
_TAPPED_PERIOD_SPREAD_S = 0.007
# A set list's tempo is trusted this far, if the taps are near it.
_EXPECTED_TEMPO_SPREAD = 0.018
_NEAR_EXPECTED = 0.05
_BARS_TO_BEGIN = 2
_COUNTED_CONFIDENCE = 0.9
# Clicks this close to the count's own beats mark time in a break, and do not begin a song.
_ON_THE_COUNT_S = 0.04
_CLICKS_LINGER_S = 2.0


@inner_kernel
def _index_at(d: Record, time_s: float) -> int:
    return int(np.rint(beats_at(d.count.own.grid, time_s)))


@inner_kernel
def _skip_marked_beat(d: Record, now_s: float) -> None:
    """The beat that the musician has just marked is past, and is not to be given late."""
    grid = d.count.own.grid
    due_s = now_s + d.intent.lead_s - d.intent.nudge_s
    d.last_s = max(d.last_s, time_at(grid, np.ceil(beats_at(grid, due_s)) - 1))


@inner_kernel
def _choose_tempo(d: Record, period_s: float) -> None:
    d.intent.octave_song, d.intent.chosen_period_s = d.count.song, period_s


@inner_kernel
def _mark_phase(d: Record, beat_s: float) -> None:
    """Note whether the musician has put the beat away from where the music seems to have it."""
    rival_beats = beats_at(d.count.rival.grid, beat_s)
    is_away = d.count.presence.has_music and abs(rival_beats - np.rint(rival_beats)) > 0.2
    d.intent.phase_song = d.count.song if is_away else NEVER


@inner_kernel
def _is_between_songs(d: Record, since_s: float) -> bool:
    count = d.count
    return count.mode != HOLDING and (count.adrift_s > since_s or not count.coast_is_earned)


@inner_kernel
def _count_in(d: Record, last_s: float, period_s: float, now_s: float) -> None:
    """Four counts have ended at `last_s`, so the next beat is beat one."""
    count, intent, spread_s = d.count, d.intent, _TAPPED_PERIOD_SPREAD_S
    expected_s = intent.expected_period_s
    if abs(expected_s / period_s - 1) < _NEAR_EXPECTED:
        share = spread_s**2 / (spread_s**2 + (_EXPECTED_TEMPO_SPREAD * expected_s) ** 2)
        # The line turns about the middle of the four taps.
        last_s += 1.5 * share * (expected_s - period_s)
        period_s += share * (expected_s - period_s)
        spread_s *= np.sqrt(1 - share)
    if _is_between_songs(d, last_s - 3 * period_s):
        is_held = count.mode == WAITING and intent.held_song == count.song
        # The extra half beat lets the last beat of those bars be decided.
        begin_song(count, (_BARS_TO_BEGIN * (intent.beats_per_bar or 4) + 0.5) * period_s)
        count.mode, count.presence.has_music = COASTING, False
        intent.held_song = count.song if is_held else NEVER
        d.confidence.value, d.fade = _COUNTED_CONFIDENCE, 1.0
        forget_bar(d.bar, intent.beats_per_bar)
    else:
        _mark_phase(d, last_s)
    index = _index_at(d, last_s)
    place_count(count, index, last_s, period_s, _TAPPED_BEAT_SPREAD_S, spread_s)
    d.last_s = max(d.last_s, last_s)
    _skip_marked_beat(d, now_s)
    _choose_tempo(d, period_s)
    intent.counted_song, intent.downbeat = count.song, index + 1
    intent.count_ins += 1


@inner_kernel
def count_in_by_clicks(d: Record, first_s: float, last_s: float, now_s: float) -> None:
    """Four stick clicks are the musician's word as four taps are, but only between songs."""
    grid, intent, period_s = d.count.own.grid, d.intent, (last_s - first_s) / 3
    first_index = _index_at(d, first_s)
    is_on_the_count = (
        d.count.mode != WAITING
        and d.count.jumped_s < first_s
        and (d.count.coast_is_earned or intent.counted_song == d.count.song)
        and abs(time_at(grid, first_index) - first_s) < _ON_THE_COUNT_S
        and abs(time_at(grid, first_index + 3) - last_s) < _ON_THE_COUNT_S
    )
    is_in_range = intent.shortest_period_s <= period_s <= intent.longest_period_s
    if is_in_range and not is_on_the_count and _is_between_songs(d, first_s):
        _count_in(d, last_s, period_s, now_s)
        intent.clicked_song, d.count.deaf_until_s = d.count.song, last_s + _CLICKS_LINGER_S


@inner_kernel
def withdraw_clicks(d: Record) -> None:
    """The clicks went on, so they were a click track or a hi-hat, and they settle nothing."""
    intent = d.intent
    if intent.clicked_song == d.count.song:
        intent.clicked_song = intent.counted_song = intent.octave_song = NEVER


@inner_kernel
def _pin_bar(d: Record, index: int) -> None:
    d.intent.bar_song, d.intent.downbeat = d.count.song, index


@inner_kernel
def _scale(d: Record, factor: float, now_s: float) -> None:
    """Change the period, keeping the downbeats that both levels have."""
    grid = d.count.own.grid
    index = int(np.ceil(beats_at(grid, now_s + d.intent.lead_s - d.intent.nudge_s)))
    place = place_in_bar(d, index)[0]
    downbeat = index - max(place - 1, 0)
    scale_count(d.count, downbeat, factor, now_s)
    _skip_marked_beat(d, now_s)
    _choose_tempo(d, grid.period_s)
    if place:
        _pin_bar(d, downbeat)


@inner_kernel
def _resync(d: Record, at_s: float, now_s: float) -> None:
    """A press near one of our beats means that beat. Any other press says where the beat is."""
    grid, index = d.count.own.grid, _index_at(d, at_s)
    if abs(time_at(grid, index) - at_s) > grid.period_s / 4:
        _mark_phase(d, at_s)
        place_count(d.count, index, at_s, grid.period_s, 2 * _TAPPED_BEAT_SPREAD_S, 0.002)
        _skip_marked_beat(d, now_s)
    _pin_bar(d, index)


@inner_kernel
def _keep_count(d: Record, now_s: float) -> None:
    """Treat the song as counted in, with the bar lines that it has now."""
    grid, intent = d.count.own.grid, d.intent
    index = int(np.ceil(beats_at(grid, now_s + intent.lead_s - intent.nudge_s)))
    place, d.bar.metre = place_in_bar(d, index)
    d.bar.metre = d.bar.metre or d.bar.longest
    intent.counted_song, intent.downbeat = d.count.song, index - max(place - 1, 0)
    _choose_tempo(d, grid.period_s)


@inner_kernel
def _set_tempo(d: Record, period_s: float, now_s: float) -> None:
    count, intent, grid = d.count, d.intent, d.count.own.grid
    intent.expected_period_s = period_s
    if not period_s:
        intent.octave_song = NEVER
    elif count.mode != WAITING:
        # A tempo that the song already has, near enough, is not worth losing the count for.
        if abs(period_s / grid.period_s - 1) > _NEAR_EXPECTED or count.mode == HOLDING:
            index = int(np.ceil(beats_at(grid, now_s)))
            spread_s = _EXPECTED_TEMPO_SPREAD * period_s
            place_count(count, index, time_at(grid, index), period_s, 0.01, spread_s)
            count.right_s = 0.0
        _choose_tempo(d, period_s)


@inner_kernel
def _reset(d: Record) -> None:
    intent = d.intent
    intent.held_song = intent.octave_song = intent.phase_song = intent.bar_song = NEVER
    intent.counted_song = intent.clicked_song = intent.range_song = NEVER
    d.last_s = -np.inf
    start_grid(d.count.own.grid, 0, 0.0, 0.5, 0.1, 0.1, 1.0)
    start_grid(d.count.rival.grid, 0, 0.0, 0.5, 0.1, 0.1, 1.0)
    forget_bar(d.bar, intent.beats_per_bar)


@inner_kernel
def steer(d: Record, control: int, at_s: float, amount: float, now_s: float) -> None:
    """`amount` is a period in seconds, a factor on the period, a nudge or a bar's length."""
    count, intent = d.count, d.intent
    at_s -= intent.nudge_s
    if control == RESET:
        _reset(d)
    elif control == COUNT_IN:
        _count_in(d, at_s, amount, now_s)
    elif control == NUDGE:
        d.last_s -= amount - intent.nudge_s
        intent.nudge_s = amount
    elif control == SET_TEMPO:
        _set_tempo(d, amount, now_s)
    elif control == METRE:
        intent.beats_per_bar = int(amount)
        forget_bar(d.bar, intent.beats_per_bar)
    elif control == HOLD:
        intent.held_song = count.song
        if count.mode not in (WAITING, HOLDING):
            keep_tempo(count, usual_period_s(count))
            count.mode = HOLDING
    elif control == FOLLOW:
        intent.held_song = NEVER
    elif count.mode == WAITING:
        return
    elif control == TAP:
        spread_s = _TAPPED_PERIOD_SPREAD_S / 2
        place_count(count, _index_at(d, at_s), at_s, amount, _TAPPED_BEAT_SPREAD_S, spread_s)
        _skip_marked_beat(d, now_s)
        _choose_tempo(d, amount)
        count.coast_left_s = max(count.coast_left_s, 4 * _BARS_TO_BEGIN * amount)
    elif control == RESYNC:
        _resync(d, at_s, now_s)
    elif control == SCALE:
        _scale(d, amount, now_s)
    elif control == KEEP_COUNT and not intent.is_movable:
        _keep_count(d, now_s)
