"""The confidence model: a logistic regression that predicts whether a beat is right."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from rtcue.config.preset import load_preset
from rtcue.config.tracker import TrackerSettings
from rtcue.core import engine
from rtcue.core.decision.commit import KEPT_BEATS
from rtcue.core.model.weights import Weights
from rtcue.core.setup import new_engine
from rtcue.errors import RtcueError
from rtcue.evaluation.room import clip_audio
from rtcue.evaluation.scores import WINDOW_S, errors_s
from rtcue.files.clips import Clip

_PRESETS = {"full": "default", "small": "light", "none": "paper"}
# A poor room is the rarer case, and the model should be right on average.
_ROOM_WEIGHT = 0.4


def _locked_beats(
    samples: np.ndarray, rate_hz: int, settings: TrackerSettings, weights: Weights
) -> Iterator[np.ndarray]:
    engines = new_engine(rate_hz, settings, weights)
    decision = engines[0]["decision"]
    while count := engine.run(engines, samples, 1, engines[0]["next_frame"]):
        beats = decision["beats"][(decision["decided"] - np.arange(count) - 1) % KEPT_BEATS]
        yield beats[beats["judged"] & beats["given"]]


def fit_confidence(name: str, weights: Weights, held_out: list[Clip]) -> Weights:
    """The same weights, calibrated on clips that their network has never heard."""
    settings = load_preset(_PRESETS[name]).tracker
    predictors, right, shares = [], [], []
    for clip in held_out:
        true_s = clip.read_annotation().beats_s
        for room in (False, True):
            for beats in _locked_beats(*clip_audio(clip, room), settings, weights):
                beats = beats[beats["time_s"] < true_s[-1] + WINDOW_S]
                predictors += list(beats["predictors"])
                right += list(np.abs(errors_s(true_s, beats["time_s"])) <= WINDOW_S)
                shares += [_ROOM_WEIGHT if room else 1.0] * len(beats)
    if len(set(right)) < 2:
        raise RtcueError("confidence needs both right and wrong held-out beats: add more clips")
    scaler = StandardScaler().fit(predictors)
    # Beats of one song are much alike, so there is far less data than it seems: a small C.
    model = LogisticRegression(C=0.01).fit(scaler.transform(predictors), right, shares)
    slopes = model.coef_[0] / scaler.scale_
    return replace(weights, confidence=np.append(slopes, model.intercept_ - slopes @ scaler.mean_))
