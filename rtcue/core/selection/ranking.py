"""Choosing cues online, as Gouyon et al. (2006, "Conclusions") propose.

A cue earns weight by repeating at the tracked period and by standing out on the tracked beats.
The best cues also place each moment among recent beats and non-beats, for a k-NN vote.
"""

import numpy as np

from rtcue.core.cues import MAX_CUES
from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.selection.knn import NEIGHBOURS, vote
from rtcue.core.units import STEP_S

MAX_RANKED = MAX_CUES + 1  # The network is one more.
ONSET_DELAY_S = 0.022
"""How long after its start a sound shows most in the cues of a step."""

_PAST_STEPS = 128
_EXAMPLES = 128
_VOTING_CUES = 24
_SCALE_RATE = f32(STEP_S / 6.0)
_MERIT_RATE = STEP_S / 12.0
_AGREEMENT_RATE = f32(0.08)
_BEAT_SPREAD_S = 0.025
_LARGEST_SCORE = f32(6)
_LARGEST_ONSET = f32(4.5)
# A cue that fails one of the two tests keeps this much of the merit that the other gives it.
_LEAST_MERIT = f32(0.11)
_TINY = f32(1e-15)
# Selection learns from the tracker's own beats, so it could confirm a wrong phase for ever if
# the other cues had no say.
_EQUAL_SHARE = f32(0.2)

SELECTION = layout(
    values=(f32, MAX_RANKED),
    mean=(f32, MAX_RANKED),
    variance=(f32, MAX_RANKED),
    scores=(f32, (_PAST_STEPS, MAX_RANKED)),
    contrast=(f32, MAX_RANKED),
    periodicity=(f32, MAX_RANKED),
    weights=(f32, MAX_RANKED),
    voters=(f32, MAX_RANKED),
    query=(f32, MAX_RANKED),
    examples=(f32, (MAX_RANKED, _EXAMPLES)),
    distances=(f32, _EXAMPLES),
    labels=(np.uint8, _EXAMPLES),
    example_count=np.int64,
    count=np.int64,
    steps=np.int64,
    quarter=np.int64,
    selects=np.bool_,
    votes=np.bool_,
    onset=f32,  # The weighted cues, with mean 0 and variance 1.
    onset_power=f32,
    vote=f32,  # The share of the nearest examples that are beats.
    agreement=f32,  # From -1 to 1: how well recent votes told beats from non-beats.
    salience=f32,  # The weighted contrast.
    regularity=f32,  # The weighted periodicity.
    pulse_logit=f32,  # That anything is sounding: all that a tracker with no network knows.
    recent_power=f32,
)


def prepare_selection(selection: Record, count: int) -> None:
    selection["count"] = count
    selection["weights"][:count] = 1 / count
    selection["voters"][:count] = 1


@inner_kernel
def _standardise(s: Record, now: Floats) -> None:
    rate = max(_SCALE_RATE, f32(1 / (s.steps + 1)))
    onset = f32(0)
    for i in range(s.count):
        deviation = s.values[i] + _TINY - s.mean[i]
        s.mean[i] += rate * deviation
        s.variance[i] += rate * (deviation * deviation + _TINY * _TINY - s.variance[i])
        score = min(deviation / (np.sqrt(s.variance[i]) + _TINY), _LARGEST_SCORE)
        now[i] = score if abs(score) > f32(1e-4) else f32(1e-4)
        onset += s.weights[i] * now[i]
    s.onset_power += rate * (onset * onset + f32(1e-4) - s.onset_power)
    s.onset = min(onset / np.sqrt(s.onset_power), _LARGEST_ONSET)


@inner_kernel
def _judge(s: Record, now: Floats, beats: float, period_s: float, rate: np.float32) -> None:
    off_s = (beats - np.rint(beats)) * period_s
    bell = np.exp(-0.5 * min((off_s / _BEAT_SPREAD_S) ** 2, 30.0))
    on_beat = f32(bell * period_s / (_BEAT_SPREAD_S * np.sqrt(2 * np.pi)) - 1)
    lag = min(period_s / STEP_S, _PAST_STEPS - 2.0)
    later = s.scores[(s.steps - int(lag)) % _PAST_STEPS]
    earlier = s.scores[(s.steps - int(lag) - 1) % _PAST_STEPS]
    share = f32(lag - int(lag))
    for i in range(s.count):
        before = later[i] + share * (earlier[i] - later[i])
        s.periodicity[i] += rate * (now[i] * before - s.periodicity[i])
        s.contrast[i] += rate * (now[i] * on_beat - s.contrast[i])


@inner_kernel
def _rank(s: Record) -> None:
    merits = s.voters
    total, salience, regularity = f32(0), f32(0), f32(0)
    for i in range(s.count):
        merit = _LEAST_MERIT + max(s.contrast[i], f32(0))
        merit *= _LEAST_MERIT + max(s.periodicity[i], f32(0))
        merits[i] = merit if s.selects else f32(1)
        total += merits[i]
    for i in range(s.count):
        s.weights[i] = _EQUAL_SHARE / f32(s.count) + (f32(1) - _EQUAL_SHARE) * merits[i] / total
        salience += s.weights[i] * s.contrast[i]
        regularity += s.weights[i] * s.periodicity[i]
    s.salience, s.regularity = salience, regularity
    for i in range(s.count):
        better = np.int32(0)
        for j in range(s.count):
            better += np.int32(s.weights[j] > s.weights[i])
        s.voters[i] = better < _VOTING_CUES


@inner_kernel
def _keep_example(s: Record, is_beat: bool) -> None:
    # Three in four examples are non-beats, so a beat counts three times.
    right = f32(3) * (s.vote - f32(0.5)) if is_beat else f32(0.5) - s.vote
    s.agreement += _AGREEMENT_RATE * (right / f32(0.75) - s.agreement)
    slot = s.example_count % _EXAMPLES
    for i in range(s.count):
        s.examples[i, slot] = s.query[i]
    s.labels[slot] = is_beat
    s.example_count += 1


@kernel
def weigh_cues(s: Record, beats: float, period_s: float, support: float) -> None:
    """Take a step's `values`, with the tracker's count of beats, period and certainty."""
    now, before = s.scores[s.steps % _PAST_STEPS], s.scores[(s.steps - 1) % _PAST_STEPS]
    _standardise(s, now)
    beats -= ONSET_DELAY_S / period_s
    _judge(s, now, beats, period_s, f32(_MERIT_RATE * (1 + support) / 2))
    # An example is each cue's maximum over two steps, taken once both have passed.
    quarter = int(np.floor(4 * (beats - 0.25 * STEP_S / period_s)))
    is_due, is_beat = quarter > s.quarter, quarter % 4 == 0
    s.quarter = quarter
    if is_due and is_beat:
        _rank(s)
    if s.votes:
        for i in range(s.count):
            s.query[i] = max(now[i], before[i])
        kept = min(s.example_count, _EXAMPLES)
        votes = vote(s.examples, s.labels, kept, s.query, s.voters[: s.count], s.distances)
        s.vote = votes / NEIGHBOURS
        if is_due:
            _keep_example(s, is_beat)
    s.recent_power += f32(STEP_S / 0.6) * (max(s.onset, f32(0)) ** 2 + _TINY - s.recent_power)
    s.pulse_logit = f32(60) * s.recent_power - f32(3)
    s.steps += 1
