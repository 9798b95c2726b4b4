"""The confidence model: a logistic regression that predicts whether a beat is right."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from rtcue.config.preset import load_preset
from rtcue.core import engine
from rtcue.core.decision.commit import BEAT, KEPT_BEATS
from rtcue.core.model.weights import Weights
from rtcue.core.setup import new_engine
from rtcue.errors import RtcueError
from rtcue.evaluation.room import clip_audio
from rtcue.evaluation.scores import WINDOW_S, errors_s
from rtcue.files.clips import Clip

_PRESETS = {"full": "default", "small": "light", "none": "paper"}
# A poor room is the rarer case, and the model should be right on average.
_ROOM_WEIGHT = 0.4
_CLIP_BEATS = 60


class Judged(NamedTuple):
    """The beats of one clip whose confidence the engine judged."""

    predictors: np.ndarray
    right: np.ndarray
    weights: np.ndarray


def judged_beats(
    name: str, weights: Weights, samples: np.ndarray, rate_hz: int, true_s: np.ndarray, room: bool
) -> Judged:
    engines = new_engine(rate_hz, load_preset(_PRESETS[name]).tracker, weights)
    decision, decided = engines[0]["decision"], [np.zeros(0, BEAT)]
    while count := engine.run(engines, samples, 1, engines[0]["next_frame"]):
        decided.append(decision["beats"][(decision["decided"] - np.arange(count) - 1) % KEPT_BEATS])
    beats = np.concatenate(decided)
    beats = beats[beats["judged"] & beats["given"] & (beats["time_s"] < true_s[-1] + WINDOW_S)]
    # The beats of one song are much alike, so a long song counts for less than its length.
    weight = (_ROOM_WEIGHT if room else 1.0) * (_CLIP_BEATS / max(len(beats), _CLIP_BEATS)) ** 0.5
    right = np.abs(errors_s(true_s, beats["time_s"])) <= WINDOW_S
    return Judged(beats["predictors"], right, np.full(len(beats), weight))


def regress(clips: list[Judged]) -> np.ndarray:
    """A coefficient for each predictor, and then the intercept."""
    predictors, right, weights = map(np.concatenate, zip(*clips, strict=True))
    if len(set(right)) < 2:
        raise RtcueError("confidence needs both right and wrong held-out beats: add more clips")
    scaler = StandardScaler().fit(predictors)
    # Beats are far from independent, so there is less data than it seems. Hence the small C.
    model = LogisticRegression(C=0.01).fit(scaler.transform(predictors), right, weights)
    slopes = model.coef_[0] / scaler.scale_
    return np.append(slopes, model.intercept_ - slopes @ scaler.mean_)


def fit_confidence(name: str, weights: Weights, held_out: list[Clip]) -> Weights:
    """The same weights, calibrated on clips that their networks have never heard."""
    judged = [
        judged_beats(name, weights, *clip_audio(clip, room), clip.read_annotation().beats_s, room)
        for clip in held_out
        for room in (False, True)
    ]
    return replace(weights, confidence=regress(judged))
