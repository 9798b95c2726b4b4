"""What the filter is told each step: the network's evidence, the cues' and the musician's."""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.model.filter import (
    ANCHORS_BPM,
    DRIFT,
    EVIDENCE,
    PHASES,
    TEMPI,
    TEMPI_BPM,
    TEMPO_EVIDENCE,
    TEMPO_JUMP,
    TRANSITION_EVIDENCE,
    TRANSITIONS,
    WANDER,
)
from rtcue.core.selection.ranking import ONSET_DELAY_S
from rtcue.core.units import STEP_S

_USUAL_BPM = 110
# The network is surer than it should be of music that it has not heard.
_NETWORK_TRUST = f32(0.8)
# Were this 0, more beats would always score more, and the tempo would double.
_ONSET_OF_A_BEAT = 0.43
_USUAL_AGREEMENT = f32(0.3)

EVIDENCE_MIX = layout(
    values=(f32, EVIDENCE),
    standing=(f32, EVIDENCE),  # What holds on every step.
    onset_shape=(f32, TEMPO_EVIDENCE),
    vote_shape=(f32, TEMPO_EVIDENCE),
)


def _bells(delay_s: float, spread_s: float) -> Floats:
    """By anchor and phase: 1 where this long has passed since a beat."""
    periods_s = 60 / np.array(ANCHORS_BPM)[:, None]
    off = np.arange(PHASES) / PHASES - delay_s / periods_s
    return np.exp(-0.5 * np.minimum(((off - np.rint(off)) * periods_s / spread_s) ** 2, 30)).ravel()


def prepare_evidence(mix: Record, has_network: bool, tightness: float, expected_bpm: float) -> None:
    """`expected_bpm` is 0 unless the song's tempo is known."""
    onset_gain, vote_gain = (0.15, 0.15) if has_network else (1.0, 0.33)
    mix["onset_shape"] = onset_gain * _bells(ONSET_DELAY_S, 0.023)
    mix["vote_shape"] = vote_gain * _bells(ONSET_DELAY_S + STEP_S / 2, 0.025)
    standing = mix["standing"]
    standing[:] = 0
    standing[:TEMPO_EVIDENCE] -= _ONSET_OF_A_BEAT * mix["onset_shape"]
    by_tempo, transitions = standing[TEMPO_EVIDENCE:][:TEMPI], standing[TRANSITION_EVIDENCE:]
    if has_network:
        transitions[TEMPO_JUMP:] -= 1
    else:
        by_tempo -= 0.038 * np.log2(TEMPI_BPM / _USUAL_BPM) ** 2
        transitions += (-4.6, -5.3, -12, -12, -13)
    transitions[[DRIFT, WANDER]] += 4 * (tightness - 0.5)
    if expected_bpm:
        # Any octave of it will do here: the grid chooses the octave.
        octaves = np.log2(TEMPI_BPM / expected_bpm)
        by_tempo -= 0.06 * np.minimum(((octaves - np.rint(octaves)) / 0.25) ** 2, 1)


@inner_kernel
def mix_evidence(mix: Record, network_out: Floats, selection: Record) -> None:
    for i in range(TRANSITION_EVIDENCE):
        mix.values[i] = _NETWORK_TRUST * network_out[i] + mix.standing[i]
    # While the k-NN tells our beats from the rest, the filter is slower to leave them.
    loyalty = f32(2) * (selection.agreement - _USUAL_AGREEMENT) * selection.votes
    for i in range(TRANSITIONS):
        at = TRANSITION_EVIDENCE + i
        mix.values[at] = network_out[at] + mix.standing[at] - loyalty * (i >= TEMPO_JUMP)
    # One example in four is a beat, so this is centred on zero.
    vote = (selection.vote - f32(0.25)) * f32(4) * max(selection.agreement, f32(0))
    for i in range(TEMPO_EVIDENCE):
        mix.values[i] += selection.onset * mix.onset_shape[i] + vote * mix.vote_shape[i]
