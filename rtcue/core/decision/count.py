"""The count: the beat that the follower plays. This is its state, and the ways to set it by hand.

`follow.py` moves it on at each step, and `rival.py` decides when it jumps.
"""

import numpy as np

from rtcue.core.decision.echo import ECHO, clear_echo
from rtcue.core.decision.grid import beats_at, copy_grid, start_grid
from rtcue.core.decision.listener import LISTENER, restart_listener
from rtcue.core.decision.presence import PRESENCE
from rtcue.core.kernel import Record, inner_kernel, layout

WAITING, FOLLOWING, COASTING, HOLDING = range(4)

# A tempo that the musician has just given is unlikely to be that of free playing.
_PLACED_LOOSENESS = 0.041
_USUAL_BEATS = 24

COUNT = layout(
    mode=np.int64,
    song=np.int64,  # Goes up by one as each song begins.
    presence=PRESENCE,
    echo=ECHO,
    own=LISTENER,
    rival=LISTENER,
    rival_age_s=np.float64,
    guess_period_s=np.float64,  # The belief's best guess on the last step.
    sweep=np.float64,  # How fast the best guess's period is sliding, as a share each second.
    proof=np.float64,  # For the rival.
    right_s=np.float64,  # How long the belief has agreed with the count.
    confirmed_s=np.float64,  # How long it has done so without a pause, in any octave.
    shaken=np.float64,  # How likely it is to have slipped since it was last sure.
    steadiness=np.float64,  # The weight of the steady models, when attacks were last heard.
    since_sharp_s=np.float64,  # How long it is since any sharp attack.
    jumps=np.int64,
    jumped_s=np.float64,
    sure_s=np.float64,  # The last time at which the count was surely right,
    sure_beats=np.float64,  # and its position then.
    periods_s=(np.float64, _USUAL_BEATS),  # Those of the last beats that were followed.
    period_count=np.int64,
    followed_s=np.float64,  # How much of this song has been followed.
    coast_is_earned=np.bool_,
    coast_left_s=np.float64,
    adrift_s=np.float64,  # The last time at which no music was being followed.
    deaf_until_s=np.float64,  # Until then, a pulse is only the trace of clicks or of an echo.
)


@inner_kernel
def is_counted(count: Record, intent: Record) -> bool:
    """Whether the count belongs to the band."""
    return intent.counted_song == count.song and not intent.is_movable


@inner_kernel
def is_in_range(count: Record, intent: Record) -> bool:
    period_s = count.own.grid.period_s
    return 0.97 * intent.shortest_period_s < period_s < 1.03 * intent.longest_period_s


@inner_kernel
def is_octave_chosen(count: Record, intent: Record) -> bool:
    if intent.octave_song == count.song:
        return True
    is_ruled_out = intent.range_song == count.song and not is_in_range(count, intent)
    return intent.expected_period_s > 0 and not is_ruled_out


@inner_kernel
def mark_sure(count: Record, time_s: float) -> None:
    count.sure_s, count.sure_beats = time_s, beats_at(count.own.grid, time_s)


@inner_kernel
def begin_song(count: Record, coast_s: float) -> None:
    count.song += 1
    count.followed_s, count.coast_is_earned, count.coast_left_s = 0.0, False, coast_s
    count.right_s, count.period_count, count.deaf_until_s = 0.0, 0, 0.0


@inner_kernel
def place_count(
    count: Record, index: int, beat_s: float, period_s: float, spread_s: float, slack_s: float
) -> None:
    """Put the count where the musician says, give or take a spread of time and slack of period."""
    grid = count.own.grid
    start_grid(grid, index, beat_s, period_s, spread_s, slack_s / period_s, _PLACED_LOOSENESS)
    restart_listener(count.own)
    # The musician is right until the belief has been read at the new place.
    count.own.has_checked, count.own.own_mass = True, 1.0
    count.proof, count.shaken, count.confirmed_s, count.period_count = 0.0, 0.0, 0.0, 0
    clear_echo(count.echo)
    mark_sure(count, beat_s)


@inner_kernel
def scale_count(count: Record, kept_index: int, factor: float, now_s: float) -> None:
    """Multiply the period. The beat numbered `kept_index` keeps its time and its number."""
    grid = count.own.grid
    steps = np.floor((beats_at(grid, now_s) - kept_index) / factor)
    copy_grid(grid, grid, kept_index + steps * factor, factor, kept_index + int(steps))
    count.own.has_checked, count.period_count = True, 0
    clear_echo(count.echo)
    mark_sure(count, now_s)


@inner_kernel
def usual_period_s(count: Record) -> float:
    """The median of the recent periods, which a passing dip does not move."""
    kept = min(count.period_count, _USUAL_BEATS)
    for candidate_s in count.periods_s[:kept]:
        shorter = equal = 0
        for period_s in count.periods_s[:kept]:
            shorter += period_s < candidate_s
            equal += period_s == candidate_s
        if shorter <= kept // 2 < shorter + equal:
            return candidate_s
    return count.own.grid.period_s


@inner_kernel
def keep_tempo(count: Record, period_s: float) -> None:
    """Go on from the present beat at this period."""
    grid = count.own.grid
    start_grid(grid, grid.index, grid.beat_s, period_s, 0.01, 0.002, 1.0)
