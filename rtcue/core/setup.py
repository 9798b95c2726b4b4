"""Puts settings and weights into an engine's state."""

from functools import lru_cache

import numpy as np

from rtcue.config.tracker import Moves, TrackerSettings
from rtcue.core.audio.intake import prepare_intake
from rtcue.core.cues import prepare_cues
from rtcue.core.cues.sets import expand_cues
from rtcue.core.decision.steering import METRE, NEVER, RESET
from rtcue.core.engine import ENGINE, control
from rtcue.core.kernel import Record
from rtcue.core.model.evidence import prepare_evidence
from rtcue.core.model.filter import set_tempo_range
from rtcue.core.model.layers import prepare_layers
from rtcue.core.model.network import prepare_network
from rtcue.core.model.weights import Weights
from rtcue.core.selection.ranking import prepare_selection
from rtcue.core.spectrum import prepare_spectrum
from rtcue.errors import RtcueError

# A tightness of 1 makes a change of tempo seem this many times as likely as a tightness of 0 does.
_LOOSENESS_RANGE = 100.0


def cue_names(cues: tuple[str, ...], weights: Weights) -> tuple[str, ...]:
    """The names of what selection ranks, in the order of its arrays."""
    names = expand_cues(cues) + ("network",) * bool(weights.layers)
    if not names:
        raise RtcueError("with no network, a tracker needs at least one cue")
    return names


@lru_cache(32)
def _with_cues_and_network(cues: tuple[str, ...], weights: Weights) -> np.ndarray:
    """The bytes of an engine that has these and nothing else, since preparing them is slow."""
    engines = np.zeros(1, ENGINE)
    engine = engines[0]
    prepare_cues(engine["cues"], engine["spectrum"], expand_cues(cues))
    prepare_selection(engine["selection"], len(cue_names(cues, weights)))
    if weights.layers:
        prepare_network(engine["network"], weights.layers, weights.dilations, weights.near_blocks)
    if weights.bar_layers:
        prepare_layers(engine["bar_evidence"]["network"], weights.bar_layers, weights.bar_dilations)
    engine["spectrum"]["wants_semitones"] |= weights.uses_pitch
    return engines.view(np.uint8)


def load_cues_and_network(
    engines: np.ndarray, cues: tuple[str, ...], weights: Weights, keeps_network: bool = False
) -> None:
    """Start on other cues and another network. The tempo, phase and bar carry on."""
    prepared, engine = _with_cues_and_network(cues, weights), engines[0]
    for part in ("cues", "selection", *(() if keeps_network else ("network", "bar_evidence"))):
        kind, start = ENGINE.fields[part][:2]  # type: ignore[index]
        span = slice(start, start + kind.itemsize)
        engines.view(np.uint8)[span] = prepared[span]
    engine["uses_pitch"] = weights.uses_pitch
    engine["spectrum"]["wants_semitones"] = prepared.view(ENGINE)[0]["spectrum"]["wants_semitones"]
    engine["decision"]["confidence"]["coefficients"] = weights.confidence


def apply_settings(engines: np.ndarray, settings: TrackerSettings) -> None:
    """Apply all that can change without forgetting anything."""
    engine: Record = engines[0]
    intent, count = engine["decision"]["intent"], engine["decision"]["count"]
    engine["selection"]["selects"], engine["selection"]["votes"] = settings.selection, settings.knn
    expected_bpm = 60 / intent["expected_period_s"] if intent["expected_period_s"] else 0
    has_network = engine["network"]["blocks"] > 0
    prepare_evidence(engine["evidence"], has_network, settings.tightness, expected_bpm)
    intent["lead_s"], intent["coast_s"] = settings.lead_ms / 1000, settings.coast_s
    intent["tightness"] = settings.tightness
    intent["looseness"] = _LOOSENESS_RANGE ** (settings.tightness - 0.5)
    intent["is_movable"] = settings.moves == Moves.ALWAYS
    periods_s = 60 / settings.max_bpm, 60 / settings.min_bpm
    if periods_s != (intent["shortest_period_s"], intent["longest_period_s"]):
        intent["shortest_period_s"], intent["longest_period_s"] = periods_s
        set_tempo_range(engine["filter"], settings.min_bpm, settings.max_bpm)
        if not periods_s[0] <= count["own"]["grid"]["period_s"] <= periods_s[1]:
            intent["octave_song"], intent["range_song"] = NEVER, count["song"]
    if settings.beats_per_bar != intent["beats_per_bar"]:
        control(engines, METRE, 0.0, float(settings.beats_per_bar))


def new_engine(rate_hz: float, settings: TrackerSettings, weights: Weights) -> np.ndarray:
    """An array of one engine, because numba takes an array faster than a record."""
    return _unused_engine(rate_hz, settings, weights).copy().view(ENGINE)


@lru_cache(8)
def _unused_engine(rate_hz: float, settings: TrackerSettings, weights: Weights) -> np.ndarray:
    """A new engine as bytes, which copy far faster than fields do."""
    engines = np.zeros(1, ENGINE)
    prepare_intake(engines[0]["intake"], rate_hz)
    prepare_spectrum(engines[0]["spectrum"])
    control(engines, RESET, 0.0, 0.0)
    load_cues_and_network(engines, settings.cues, weights)
    apply_settings(engines, settings)
    return engines.view(np.uint8)
