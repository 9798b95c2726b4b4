"""The chain of kernels, from a block of samples to decided beats."""

import numpy as np

from rtcue.core.audio.intake import INTAKE, take
from rtcue.core.cues import CUES, measure_cues
from rtcue.core.decision.attack import extend_envelope
from rtcue.core.decision.commit import DECISION, KEPT_BEATS, decide
from rtcue.core.decision.count_in import CLICKS, COUNT_IN, COUNTED, WENT_ON, hear_count_in
from rtcue.core.decision.echo import hear_power
from rtcue.core.decision.grid import beats_at
from rtcue.core.decision.lock import COASTING, LOCKED
from rtcue.core.decision.steering import steer, take_count
from rtcue.core.kernel import Floats, Record, f32, inlined, inner_kernel, kernel, layout
from rtcue.core.model.bar import hear_bar, place_in_bar
from rtcue.core.model.evidence import EVIDENCE_MIX, mix_evidence
from rtcue.core.model.features import BANDS, FEATURES, extract_band_features, extract_pitch_features
from rtcue.core.model.filter import FILTER, advance_filter
from rtcue.core.model.network import BAR_OUTPUT, BEAT_OUTPUT, NETWORK, PULSE_OUTPUT, run_network
from rtcue.core.selection.ranking import SELECTION, weigh_cues
from rtcue.core.spectrum import SPECTRUM, update_spectrum
from rtcue.core.units import HOP_S, STEP_HOPS
from rtcue.core.vector import copy, sigmoid

ENGINE = layout(
    network=NETWORK,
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
    expected_period_s=np.float64,
    next_frame=np.int64,
)


@inner_kernel
def _listen_for_count_in(e: Record, now_s: float) -> None:
    d, clicks_s = e.decision, e.count_in.clicks_s
    outcome = hear_count_in(e.count_in, e.spectrum, d.envelope, now_s)
    if outcome == COUNTED and not d.held:
        period_s = (clicks_s[CLICKS - 1] - clicks_s[0]) / (CLICKS - 1)
        if d.grid.shortest_period_s <= period_s <= d.grid.longest_period_s:
            take_count(d, e.filter, clicks_s[CLICKS - 1], period_s, now_s)
    elif outcome == WENT_ON:
        d.bar.pinned = False


@inlined
def _step(e: Record, now_s: float) -> None:
    d, selection, network = e.decision, e.selection, e.network
    if network.blocks:
        extract_band_features(e.features, e.first_hop_power, e.spectrum.erb_power)
        if e.uses_pitch:
            extract_pitch_features(e.features, e.spectrum.semitone_power)
        run_network(network, e.features.values)
        selection.values[e.cues.count] = sigmoid(network.out[BEAT_OUTPUT] - f32(3))
    beats = beats_at(d.grid, now_s)
    hear_power(d.echo, e.spectrum.total_power)
    weigh_cues(selection, beats, d.grid.period_s, d.estimate.support)
    mix_evidence(e.evidence, network.out, selection)
    advance_filter(e.filter, e.evidence.values)
    if network.blocks:
        pulse_logit, accent = network.out[PULSE_OUTPUT], network.accent
    else:
        pulse_logit, accent = selection.pulse_logit, selection.onset
    if d.lock.state != COASTING and d.lock.pulse > 0.5:
        counts = network.blocks > 0 and d.grid.level == 1
        hear_bar(d.bar, beats, network.out[BAR_OUTPUT:], accent, counts)
    if e.expected_period_s and d.lock.state != LOCKED:
        d.grid.octave_chosen = True
    heard_s = e.intake.samples / e.intake.resampler.rate_hz
    decide(d, e.filter, selection, pulse_logit, now_s, heard_s)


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

    Stops at `next_frame`, which is short of the end if more beats would overwrite unread ones.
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
    steer(e.decision, e.filter, which, at_s, amount, e.intake.hops * HOP_S)


@kernel
def position(engines: Floats, time_s: float) -> tuple[float, int, int]:
    """The phase at a time, the place of that beat in its bar, and the bar's length."""
    d = engines[0].decision
    beats = beats_at(d.grid, time_s - d.nudge_s)
    place, length = place_in_bar(d.bar, int(np.floor(beats)))
    return min(beats % 1.0, 1 - 1e-12), place, length
