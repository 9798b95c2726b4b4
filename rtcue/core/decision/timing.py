"""Fine timing: straight lines through the attacks on recent beats.

Lines with short and long memories compete with the filter on how well each foretold the last few
attacks. A drum machine is then followed by the longest, a drummer by a shorter one, and music with
no attacks by the filter.
"""

import numpy as np

from rtcue.core.decision.attack import REACH_S
from rtcue.core.kernel import Record, inner_kernel, layout

_MEMORIES_BEATS = np.array([3.0, 6.0, 14.0, 48.0])
_LINES = len(_MEMORIES_BEATS)
_ERROR_RATE = 0.3
_LEAST_ERROR_S = 0.001
_NEW_ERROR_S = 0.015
# The filter aims at the beat, not at attacks, so it is never taken to be worse than this.
_FILTER_ERROR_S = 0.005
_PRECISE_S = 0.004
_SAME_TEMPO = 0.06

_LINE = layout(
    beat_s=np.float64,
    period_s=np.float64,
    points=np.float64,
    log_error=np.float64,
    weight=np.float64,
)
TIMING = layout(
    lines=(_LINE, _LINES),
    preference=(np.float64, _LINES),
    precise_beats=np.int64,  # How many beats have fallen on a line, machine-like.
    misses=np.int64,
)


def prepare_timing(timing: Record, tightness: float) -> None:
    """Of lines that do equally well the longer wins, and the more so the looser the following."""
    timing["preference"] = (_MEMORIES_BEATS / 10) ** (1 + 4 * (0.5 - tightness))


@inner_kernel
def nearest(beat_s: float, period_s: float, near_s: float) -> float:
    """The beat of an even grid that is nearest to a time."""
    return beat_s + np.rint((near_s - beat_s) / period_s) * period_s


@inner_kernel
def _fit(line: Record, memory_beats: float, attack_s: float, period_s: float) -> float:
    """Take one more point, by recursive least squares. Returns how far off the line was."""
    beats = np.rint((attack_s - line.beat_s) / line.period_s) if line.points else 0.0
    error_s = attack_s - line.beat_s - beats * line.period_s
    if beats < 1 or abs(error_s) > REACH_S or abs(line.period_s / period_s - 1) > _SAME_TEMPO:
        line.beat_s, line.period_s, line.points = attack_s, period_s, 1
        line.log_error = np.log(_NEW_ERROR_S)
        return REACH_S
    n = line.points = min(line.points + 1, memory_beats)
    line.beat_s = attack_s - error_s * (1 - 2 * (2 * n - 1) / (n * (n + 1)))
    line.period_s += error_s * 6 / (n * (n + 1)) / beats
    line.log_error += _ERROR_RATE * (np.log(abs(error_s) + _LEAST_ERROR_S) - line.log_error)
    return abs(error_s)


@inner_kernel
def miss_attack(timing: Record) -> None:
    timing.misses += 1
    if timing.misses > 3:
        timing.precise_beats = 0


@inner_kernel
def add_attack(timing: Record, attack_s: float, period_s: float) -> None:
    best, least_error_s = timing.lines[0], REACH_S
    for i in range(_LINES):
        line = timing.lines[i]
        error_s = _fit(line, _MEMORIES_BEATS[i], attack_s, period_s)
        least_error_s = min(least_error_s, error_s)
        if line.log_error > best.log_error + 0.7:
            # It remembers a tempo that is over, so it starts again from a shorter line.
            line.beat_s, line.period_s, line.points = best.beat_s, best.period_s, best.points
            line.log_error = best.log_error + 0.35
        elif line.log_error < best.log_error:
            best = line
        line.weight = timing.preference[i] * (_FILTER_ERROR_S / np.exp(line.log_error)) ** 4
    if least_error_s < _PRECISE_S:
        timing.precise_beats += 1
        timing.misses = 0
    else:
        miss_attack(timing)


@inner_kernel
def scale_lines(timing: Record, kept_beat_s: float, factor: float) -> None:
    for line in timing.lines:
        if line.points:
            line.beat_s = nearest(line.beat_s, line.period_s, kept_beat_s)
            line.period_s *= factor


@inner_kernel
def timing_error_s(timing: Record) -> float:
    log_error = np.log(REACH_S)
    for line in timing.lines:
        if line.points:
            log_error = min(log_error, line.log_error)
    return np.exp(log_error)


@inner_kernel
def refine(timing: Record, beat_s: float, period_s: float, reach_s: float) -> tuple[float, float]:
    """A beat and period, blended with those of the lines that pass within reach of it."""
    total, shift_s, stretch_s = 1.0, 0.0, 0.0
    for line in timing.lines:
        if line.points > 1 and abs(line.period_s / period_s - 1) < _SAME_TEMPO:
            off_s = nearest(line.beat_s, line.period_s, beat_s) - beat_s
            if abs(off_s) < reach_s:
                total += line.weight
                shift_s += line.weight * off_s
                stretch_s += line.weight * (line.period_s - period_s)
    return beat_s + shift_s / total, period_s + stretch_s / total
