"""The chain of kernels, from a block of samples to decided beats."""

import numpy as np

from rtcue.core.audio.intake import INTAKE, take
from rtcue.core.cues import CUES, measure_cues
from rtcue.core.decision.attack import extend_envelope
from rtcue.core.decision.commit import (
    DECISION,
    KEPT_BEATS,
    advance,
    beat_number,
    commit_due_beat,
    place_in_bar,
)
from rtcue.core.decision.count_in import CLICKS, COUNT_IN, COUNTED, WENT_ON, hear_count_in
from rtcue.core.decision.grid import beats_at
from rtcue.core.decision.steering import count_in_by_clicks, steer, withdraw_clicks
from rtcue.core.kernel import Floats, Record, f32, inlined, inner_kernel, kernel, layout
from rtcue.core.model.analysis import analyse_step
from rtcue.core.model.bar_evidence import ACCENT, BAR_EVIDENCE, PULSE, RECENT_STEPS
from rtcue.core.model.estimate import read_estimate
from rtcue.core.model.evidence import EVIDENCE_MIX, mix_evidence
from rtcue.core.model.features import BANDS, FEATURES
from rtcue.core.model.filter import FILTER, advance_filter
from rtcue.core.model.network import BEAT_OUTPUT, NETWORK
from rtcue.core.selection.ranking import SELECTION, weigh_cues
from rtcue.core.spectrum import SPECTRUM, update_spectrum
from rtcue.core.units import HOP_S, STEP_HOPS
from rtcue.core.vector import copy, sigmoid

ENGINE = layout(
    network=NETWORK,
    bar_evidence=BAR_EVIDENCE,
    intake=INTAKE,
    spectrum=SPECTRUM,
    cues=CUES,
    features=FEATURES,
    selection=SELECTION,
    evidence=EVIDENCE_MIX,
    filter=FILTER,
    decision=DECISION,
    count_in=COUNT_IN,
    first_hop_power=(f32, BANDS),
    uses_pitch=np.bool_,
    next_frame=np.int64,
)


@inner_kernel
def _listen_for_count_in(e: Record, now_s: float) -> None:
    d, clicks_s = e.decision, e.count_in.clicks_s
    outcome = hear_count_in(e.count_in, e.spectrum, d.envelope, now_s)
    if outcome == COUNTED:
        count_in_by_clicks(d, clicks_s[0], clicks_s[CLICKS - 1], now_s)
    elif outcome == WENT_ON:
        withdraw_clicks(d)


@inlined
def _step(e: Record, now_s: float) -> None:
    d, selection, network = e.decision, e.selection, e.network
    row = e.bar_evidence.recent[e.bar_evidence.steps % RECENT_STEPS]
    e.bar_evidence.steps += 1
    if network.blocks:
        analyse_step(network, e.features, e.first_hop_power, e.spectrum, e.uses_pitch, row)
        selection.values[e.cues.count] = sigmoid(network.out[BEAT_OUTPUT] - f32(3))
    # Selection is part of the belief, so it learns from the belief's beats and not the count's.
    rival = d.count.rival.grid
    weigh_cues(selection, beats_at(rival, now_s), rival.period_s, d.estimate.support)
    mix_evidence(e.evidence, network.out, selection)
    advance_filter(e.filter, e.evidence.values)
    if not network.blocks:
        row[ACCENT], row[PULSE] = selection.onset, min(selection.pulse_logit, 8)
    read_estimate(d.estimate, e.filter)
    power = e.spectrum.total_power
    advance(d, e.filter, e.bar_evidence, row[PULSE], power, network.blocks > 0, now_s)
    heard_s = e.intake.samples / e.intake.resampler.rate_hz
    commit_due_beat(d, e.filter, selection, e.bar_evidence, now_s, heard_s)


@inlined
def _hop(e: Record) -> None:
    now_s, values = e.intake.hops * HOP_S, e.selection.values
    update_spectrum(e.spectrum, e.intake.hop)
    extend_envelope(e.decision.envelope, e.intake.hop)
    measure_cues(e.cues, e.spectrum)
    _listen_for_count_in(e, now_s)
    if e.intake.hops % STEP_HOPS:
        copy(e.spectrum.erb_power, e.first_hop_power, BANDS)
        copy(e.cues.values, values, e.cues.count)
    else:
        for i in range(e.cues.count):
            values[i] += e.cues.values[i]
        _step(e, now_s)


@kernel
def run(engines: Floats, block: Floats, channels: int, start: int) -> int:
    """Take interleaved frames from `start` on, and return how many beats were decided.

    This stops at `next_frame`, which is short of the end if more beats would overwrite unread ones.
    """
    e = engines[0]
    before = e.decision.decided
    while start * channels < len(block) and e.decision.decided - before < KEPT_BEATS // 2:
        start, is_full = take(e.intake, block, channels, start)
        if is_full:
            _hop(e)
    e.next_frame = start
    return e.decision.decided - before


@kernel
def control(engines: Floats, which: int, at_s: float, amount: float) -> None:
    e = engines[0]
    steer(e.decision, which, at_s, amount, e.intake.hops * HOP_S)


@kernel
def position(engines: Floats, time_s: float) -> tuple[float, int, int, int]:
    """The phase at a time, that beat's place in its bar, the bar's length and the next number."""
    d = engines[0].decision
    beats = beats_at(d.count.own.grid, time_s - d.intent.nudge_s)
    index = int(np.floor(beats))
    place, length = place_in_bar(d, index)
    return min(beats % 1.0, 1 - 1e-12), place, length, beat_number(d, index + 1)
