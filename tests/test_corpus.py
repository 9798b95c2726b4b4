"""Accuracy on real music, which no change may take below these floors."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from rtcue.config.preset import load_preset
from rtcue.evaluation.evaluate import evaluate_clips
from rtcue.files.clips import find_clips

CORPUS = Path(__file__).parents[2] / "shared/corpus"

pytestmark = [
    pytest.mark.corpus,
    pytest.mark.skipif(not CORPUS.is_dir(), reason=f"there is no {CORPUS}"),
]

CONDITIONS = {
    "clean": {},
    "lead": {"lead_ms": 50},
    "room": {"room": True},
    "clock": {"clock": True},
    "joined": {"joined": True},
    "light": {"preset": "light"},
    "songs": {"folder": "songs/check"},
}
# Each is within .01 of the score.
FLOORS = {
    ("clean", "F"): 0.856,
    ("clean", "CMLt"): 0.788,
    ("clean", "downbeatF"): 0.701,
    ("clean", "confidence_auc"): 0.878,
    ("lead", "F"): 0.854,
    ("room", "F"): 0.84,
    ("light", "F"): 0.861,
    ("light", "downbeatF"): 0.619,
    ("songs", "F"): 0.929,
    ("songs", "downbeatF"): 0.885,
    ("songs", "confidence_auc"): 0.848,
}
# The most that a condition may take from the clean F.
COSTS = {"lead": 0.01, "clock": 0.03, "joined": 0.03}


@cache
def scores(folder="check", preset="default", lead_ms=None, **flags):
    settings = load_preset(preset).tracker
    settings = settings if lead_ms is None else replace(settings, lead_ms=lead_ms)
    result = evaluate_clips(find_clips(CORPUS / folder), settings, **flags)
    print(result.table())
    assert not result.skipped
    return {name: interval.mean for name, interval in result.overall.items()}


@pytest.mark.parametrize(("condition", "measure"), FLOORS)
def test_floor(condition, measure):
    assert scores(**CONDITIONS[condition])[measure] >= FLOORS[condition, measure]


@pytest.mark.parametrize("condition", COSTS)
def test_cost(condition):
    assert scores(**CONDITIONS[condition])["F"] >= scores()["F"] - COSTS[condition]


def test_confidence_is_calibrated():
    assert scores()["calibration_error"] <= 0.05
