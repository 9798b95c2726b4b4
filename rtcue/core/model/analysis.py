"""One step's spectra through the beat network, for the live engine and for hindsight alike."""

from rtcue.core.kernel import Floats, Record, inlined
from rtcue.core.model.bar_evidence import ACCENT, PLACES, PULSE
from rtcue.core.model.beat_features import summarise_bands, summarise_pitch
from rtcue.core.model.features import extract_band_features, extract_pitch_features
from rtcue.core.model.network import BAR_OUTPUT, BAR_PLACES, PULSE_OUTPUT, run_network
from rtcue.core.vector import copy


@inlined
def analyse_step(
    network: Record,
    features: Record,
    first_hop_power: Floats,
    spectrum: Record,
    uses_pitch: bool,
    row: Floats,
) -> None:
    """Fill the network's outputs, and the row that the evidence for the bar is pooled from."""
    extract_band_features(features, first_hop_power, spectrum.erb_power)
    summarise_bands(features.values, row)
    if uses_pitch:
        extract_pitch_features(features, spectrum.semitone_power)
        summarise_pitch(features.values, spectrum.semitone_power, spectrum.bass_note_power, row)
    run_network(network, features.values)
    copy(network.out[BAR_OUTPUT:], row[PLACES:], BAR_PLACES)
    row[ACCENT], row[PULSE] = network.accent, network.out[PULSE_OUTPUT]
