"""Settings and weights into an engine's state."""

from functools import lru_cache

import numpy as np

from rtcue.config.tracker import TrackerSettings
from rtcue.core.audio.intake import prepare_intake
from rtcue.core.cues import prepare_cues
from rtcue.core.cues.sets import expand_cues
from rtcue.core.decision.grid import prepare_grid
from rtcue.core.decision.timing import prepare_timing
from rtcue.core.engine import ENGINE
from rtcue.core.kernel import Record, new_record
from rtcue.core.model.evidence import prepare_evidence
from rtcue.core.model.filter import set_tempo_range
from rtcue.core.model.network import prepare_network
from rtcue.core.model.weights import Weights
from rtcue.core.selection.ranking import prepare_selection
from rtcue.core.spectrum import prepare_spectrum
from rtcue.errors import RtcueError


def cue_names(settings: TrackerSettings, weights: Weights) -> tuple[str, ...]:
    """What selection ranks, in the order of its arrays."""
    names = expand_cues(settings.cues) + ("network",) * bool(weights.layers)
    if not names:
        raise RtcueError("with no network, a tracker needs at least one cue")
    return names


def load_cues_and_network(engine: Record, settings: TrackerSettings, weights: Weights) -> None:
    """Start on other cues and another network. Tempo, phase and bar carry on."""
    for part in ("network", "cues", "selection"):
        engine[part] = new_record(ENGINE[part])
    prepare_cues(engine["cues"], engine["spectrum"], expand_cues(settings.cues))
    prepare_selection(engine["selection"], len(cue_names(settings, weights)))
    if weights.layers:
        prepare_network(engine["network"], weights.layers, weights.dilations, weights.near_blocks)
    engine["uses_pitch"] = weights.uses_pitch
    engine["spectrum"]["wants_semitones"] |= weights.uses_pitch
    engine["decision"]["confidence"]["coefficients"] = weights.confidence


def apply_settings(engine: Record, settings: TrackerSettings) -> None:
    """All that can change without forgetting anything."""
    decision, expected_period_s = engine["decision"], engine["expected_period_s"]
    grid, bar = decision["grid"], decision["bar"]
    engine["selection"]["selects"], engine["selection"]["votes"] = settings.selection, settings.knn
    expected_bpm = 60 / expected_period_s if expected_period_s else 0
    has_network = engine["network"]["blocks"] > 0
    prepare_evidence(engine["evidence"], has_network, settings.tightness, expected_bpm)
    prepare_timing(decision["timing"], settings.tightness)
    decision["lead_s"] = settings.lead_ms / 1000
    periods_s = 60 / settings.max_bpm, 60 / settings.min_bpm
    if periods_s != (grid["shortest_period_s"], grid["longest_period_s"]):
        grid["shortest_period_s"], grid["longest_period_s"] = periods_s
        set_tempo_range(engine["filter"], settings.min_bpm, settings.max_bpm)
        if not periods_s[0] <= grid["period_s"] <= periods_s[1]:
            grid["octave_chosen"], decision["timing"]["precise_beats"] = False, 0
    if settings.beats_per_bar != bar["chosen_length"]:
        bar["chosen_length"] = settings.beats_per_bar
        bar["scores"], bar["heard_s"], bar["pinned"] = 0, 0, False


def new_engine(rate_hz: float, settings: TrackerSettings, weights: Weights) -> np.ndarray:
    """An array of one engine: numba takes an array faster than a record."""
    return _unused_engine(rate_hz, settings, weights).copy().view(ENGINE)


@lru_cache(8)
def _unused_engine(rate_hz: float, settings: TrackerSettings, weights: Weights) -> np.ndarray:
    """As bytes, which copy far faster than fields do."""
    engines = np.zeros(1, ENGINE)
    engine = engines[0]
    prepare_intake(engine["intake"], rate_hz)
    prepare_spectrum(engine["spectrum"])
    prepare_grid(engine["decision"]["grid"])
    engine["decision"]["mean_period_s"] = engine["decision"]["grid"]["period_s"]
    load_cues_and_network(engine, settings, weights)
    apply_settings(engine, settings)
    return engines.view(np.uint8)
