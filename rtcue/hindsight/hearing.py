"""A whole recording through the network, a block at a time. Only what decoding needs is kept."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rtcue.core.audio.blocks import as_frames
from rtcue.core.audio.intake import INTAKE, prepare_intake, take
from rtcue.core.kernel import CACHE_FOLDER, Floats, Record, f32, kernel, layout, new_record
from rtcue.core.model.analysis import analyse_step
from rtcue.core.model.bar_evidence import PULSE, STEP_COLUMNS
from rtcue.core.model.features import BANDS, FEATURES
from rtcue.core.model.filter import EVIDENCE
from rtcue.core.model.network import NETWORK, prepare_network
from rtcue.core.model.weights import Weights
from rtcue.core.spectrum import SEMITONES, SPECTRUM, prepare_spectrum, update_spectrum
from rtcue.core.units import HOP_SAMPLES, RATE_HZ, STEP_HOPS, STEP_S
from rtcue.core.vector import copy
from rtcue.errors import RtcueError

_SLICE_SAMPLES = 64
SLICE_S = _SLICE_SAMPLES / RATE_HZ
STEP_SLICES = STEP_HOPS * HOP_SAMPLES // _SLICE_SAMPLES
_NOTE_COLUMN = EVIDENCE + BANDS
_COLUMNS = _NOTE_COLUMN + SEMITONES

_LISTENER = layout(
    network=NETWORK,
    intake=INTAKE,
    spectrum=SPECTRUM,
    features=FEATURES,
    first_hop_power=(f32, BANDS),
    energy=(f32, STEP_SLICES),
    last_sample=f32,
    uses_pitch=np.bool_,
)


class Heard(NamedTuple):
    """The network's outputs and the spectra, by step. Row i is at the time (i + 1) * STEP_S."""

    evidence: np.ndarray
    """About tempo and phase, as the live filter takes it."""
    rows: np.ndarray
    """What the evidence for the bar is pooled from, as `bar_evidence` lays it out."""
    bands: np.ndarray
    """The fourth root of the power in each band, which is near to its loudness."""
    notes: np.ndarray
    """The same for each semitone."""
    energy: np.ndarray
    """Of the difference between samples, which hides held bass notes, in slices of SLICE_S."""
    duration_s: float
    weights: Weights

    @property
    def pulse_logits(self) -> np.ndarray:
        return self.rows[:, PULSE]


@kernel
def _listen(
    s: Record, block: Floats, channels: int, outputs: Floats, rows: Floats, energy: Floats
) -> int:
    """Fill a row for each step that the block completes, and return how many there were."""
    start = steps = 0
    while start * channels < len(block):
        start, is_full = take(s.intake, block, channels, start)
        if not is_full:
            break
        hop = s.intake.hop
        update_spectrum(s.spectrum, hop)
        first = (s.intake.hops - 1) % STEP_HOPS * (STEP_SLICES // STEP_HOPS)
        for part in range(HOP_SAMPLES // _SLICE_SAMPLES):
            at = part * _SLICE_SAMPLES
            total = (hop[at] - s.last_sample) ** 2
            for i in range(1, _SLICE_SAMPLES):
                total += (hop[at + i] - hop[at + i - 1]) ** 2
            s.energy[first + part], s.last_sample = total, hop[at + _SLICE_SAMPLES - 1]
        if s.intake.hops % STEP_HOPS:
            copy(s.spectrum.erb_power, s.first_hop_power, BANDS)
            continue
        analyse_step(
            s.network, s.features, s.first_hop_power, s.spectrum, s.uses_pitch, rows[steps]
        )
        copy(s.network.out, outputs[steps], EVIDENCE)
        for band in range(BANDS):
            power = s.first_hop_power[band] + s.spectrum.erb_power[band]
            outputs[steps, EVIDENCE + band] = np.sqrt(np.sqrt(power))
        for note in range(SEMITONES):
            outputs[steps, _NOTE_COLUMN + note] = np.sqrt(np.sqrt(s.spectrum.semitone_power[note]))
        copy(s.energy, energy[steps], STEP_SLICES)
        steps += 1
    return steps


def is_compiled() -> bool:
    """Whether listening will start at once, rather than after some seconds of compiling."""
    return CACHE_FOLDER is not None and any(CACHE_FOLDER.rglob("hearing._listen-*.nbc"))


def hear(blocks: Iterable[ArrayLike], rate_hz: float, weights: Weights) -> Heard:
    """Listen from start to end. At half precision, what is kept of an hour takes 140 MB."""
    if not weights.layers:
        raise RtcueError("mapping beats needs a network; choose a preset that has one")
    listener = new_record(_LISTENER)
    prepare_intake(listener["intake"], rate_hz)
    prepare_spectrum(listener["spectrum"])
    listener["spectrum"]["wants_semitones"], listener["uses_pitch"] = True, weights.uses_pitch
    prepare_network(listener["network"], weights.layers, weights.dilations, weights.near_blocks)
    # These grow in place, where joining a list of arrays would need the memory twice over.
    kept_outputs, kept_rows, kept_energy, channels = bytearray(), bytearray(), bytearray(), 1
    for block in blocks:
        samples, channels = as_frames(block, channels)
        most_steps = int(len(samples) / channels / rate_hz / STEP_S) + 2
        widths = _COLUMNS, STEP_COLUMNS, STEP_SLICES
        outputs, rows, energy = (np.empty((most_steps, width), f32) for width in widths)
        steps = _listen(listener, samples, channels, outputs, rows, energy)
        kept_outputs += outputs[:steps].astype(np.float16).tobytes()
        kept_rows += rows[:steps].tobytes()
        kept_energy += energy[:steps].tobytes()
    kept = np.frombuffer(kept_outputs, np.float16).reshape(-1, _COLUMNS)
    return Heard(
        evidence=kept[:, :EVIDENCE],
        rows=np.frombuffer(kept_rows, f32).reshape(-1, STEP_COLUMNS),
        bands=kept[:, EVIDENCE:_NOTE_COLUMN],
        notes=kept[:, _NOTE_COLUMN:],
        energy=np.frombuffer(kept_energy, f32),
        duration_s=int(listener["intake"]["samples"]) / rate_hz,
        weights=weights,
    )
