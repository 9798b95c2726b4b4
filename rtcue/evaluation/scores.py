"""Scores beats against an annotation. Each is scored at the time when it could have been heard."""

from collections.abc import Sequence
from typing import NamedTuple

import mir_eval
import numpy as np
from numpy.typing import ArrayLike

from rtcue.errors import RtcueError
from rtcue.events import Beat
from rtcue.files.annotations import Annotation
from rtcue.files.clips import Clip

WARM_UP_S = 5.0
WINDOW_S = 0.07
TIGHT_WINDOW_S = 0.035
LOCK_BEATS = 4
CALIBRATION_BINS = 10
# mir_eval refuses times after 30,000 s.
LONGEST_CLIP_S = 8 * 3600


class ClipScore(NamedTuple):
    """The measures of one clip, and what is needed to judge confidence over many."""

    measures: dict[str, float]
    """Those of `score_beats`, and `downbeatF`: NaN if the annotation has no bar positions."""
    confidence: np.ndarray
    right: np.ndarray
    """For each scored beat, whether it lies within 70 ms of a true one."""


def heard_times(beats: Sequence[Beat], lead_s: float = 0.0) -> np.ndarray:
    """A beat sounds at its time or, if it was decided too late for that, as soon as it can."""
    return np.array([max(beat.time_s, beat.decided_s + lead_s) for beat in beats], float)


def _is_scored(times_s: np.ndarray, duration_s: float) -> np.ndarray:
    return (times_s >= WARM_UP_S) & (times_s <= duration_s)


def scored_part(times_s: ArrayLike, duration_s: float = np.inf) -> np.ndarray:
    """The times after the warm-up and within the audio, sorted."""
    times_s = np.sort(np.asarray(times_s, float))
    return times_s[_is_scored(times_s, duration_s)]


def read_truth(clip: Clip, duration_s: float) -> Annotation:
    """A clip's annotation, if it leaves anything to score."""
    if duration_s > LONGEST_CLIP_S:
        raise RtcueError(f"{clip}: too long to score; the limit is {LONGEST_CLIP_S // 3600} hours")
    truth = clip.read_annotation()
    if not len(scored_part(truth.beats_s, duration_s)):
        raise RtcueError(
            f"{clip}: the first {WARM_UP_S:g} s are not scored, and no annotated beat lies between "
            f"there and the end of the audio at {duration_s:.1f} s"
        )
    return truth


def errors_s(true_s: np.ndarray, heard_s: np.ndarray) -> np.ndarray:
    """How late each heard beat is for the nearest true one. `true_s` is sorted."""
    fenced_s = np.concatenate([[-np.inf], true_s, [np.inf]])
    after = np.searchsorted(fenced_s, heard_s)
    late_s, early_s = heard_s - fenced_s[after - 1], heard_s - fenced_s[after]
    return np.where(late_s <= -early_s, late_s, early_s)


def f_measure(
    true_s: ArrayLike, heard_s: ArrayLike, duration_s: float = np.inf, window_s: float = WINDOW_S
) -> float:
    """mir_eval's F on the scored part."""
    true_s, heard_s = scored_part(true_s, duration_s), scored_part(heard_s, duration_s)
    if not len(true_s) or not len(heard_s):
        return 0.0
    return float(mir_eval.beat.f_measure(true_s, heard_s, window_s))


def time_to_lock_s(true_s: np.ndarray, heard_s: np.ndarray) -> float:
    """From the first true beat to the first of four in a row that are hit, with none between.

    Infinite if that never happens. The warm-up counts here. Both arrays are sorted.
    """
    pairs = np.array(mir_eval.util.match_events(true_s, heard_s, WINDOW_S)).reshape(-1, 2)
    span = LOCK_BEATS - 1
    runs = np.flatnonzero(np.all(pairs[span:] - pairs[:-span] == span, axis=1))
    return float(true_s[pairs[runs[0], 0]] - true_s[0]) if len(runs) else np.inf


def score_beats(
    true_s: ArrayLike, heard_s: ArrayLike, duration_s: float = np.inf
) -> dict[str, float]:
    """`F`, `F35`, `CMLt`, `AMLt`, `bias_ms` (positive is late; NaN with no hit) and `lock_s`."""
    true_s, heard_s = np.sort(np.asarray(true_s, float)), np.sort(np.asarray(heard_s, float))
    wanted_s, given_s = scored_part(true_s, duration_s), scored_part(heard_s, duration_s)
    cmlt = amlt = 0.0
    if min(len(wanted_s), len(given_s)) > 1:
        _, cmlt, _, amlt = mir_eval.beat.continuity(wanted_s, given_s)
    late_s = errors_s(true_s, given_s)
    hits_s = late_s[np.abs(late_s) <= WINDOW_S]
    return {
        "F": f_measure(wanted_s, given_s),
        "F35": f_measure(wanted_s, given_s, window_s=TIGHT_WINDOW_S),
        "CMLt": float(cmlt),
        "AMLt": float(amlt),
        "bias_ms": float(1000 * hits_s.mean()) if len(hits_s) else np.nan,
        "lock_s": time_to_lock_s(true_s, heard_s[heard_s <= duration_s]),
    }


def score_clip(
    truth: Annotation, beats: Sequence[Beat], duration_s: float = np.inf, lead_s: float = 0.0
) -> ClipScore:
    """Score a tracker's beats, their places in the bar and their confidence."""
    heard_s = heard_times(beats, lead_s)
    measures = score_beats(truth.beats_s, heard_s, duration_s)
    is_downbeat = np.array([beat.beat_in_bar == 1 for beat in beats], bool)
    has_bars = len(scored_part(truth.downbeats_s, duration_s)) > 0
    measures["downbeatF"] = (
        f_measure(truth.downbeats_s, heard_s[is_downbeat], duration_s) if has_bars else np.nan
    )
    scored = _is_scored(heard_s, duration_s)
    confidence = np.array([beat.confidence for beat in beats], float)
    right = np.abs(errors_s(truth.beats_s, heard_s)) <= WINDOW_S
    return ClipScore(measures, confidence[scored], right[scored])


def score_times(truth: Annotation, heard_s: ArrayLike, duration_s: float = np.inf) -> ClipScore:
    """Score bare times, such as a clock's, which carry no bar or confidence."""
    measures = score_beats(truth.beats_s, heard_s, duration_s) | {"downbeatF": np.nan}
    return ClipScore(measures, np.zeros(0), np.zeros(0, bool))


class Verdicts:
    """The scored beats of many clips. Each method takes the indices of the clips to count."""

    def __init__(self, scores: Sequence[ClipScore]) -> None:
        confidence = np.concatenate([score.confidence for score in scores])
        right = np.concatenate([score.right for score in scores]).astype(bool)
        self._sizes = np.array([len(score.right) for score in scores])
        clip = np.repeat(np.arange(len(scores)), self._sizes)
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        self._gaps = np.zeros((len(scores), CALIBRATION_BINS))
        np.add.at(self._gaps, (clip, bins), confidence - right)
        # They are sorted once, so that each resample of the clips costs one pass.
        wrongs = np.flatnonzero(~right)[np.argsort(confidence[~right])]
        self._wrong_clips, self._right_clips = clip[wrongs], clip[right]
        self._below = np.searchsorted(confidence[wrongs], confidence[right], "left")
        self._up_to = np.searchsorted(confidence[wrongs], confidence[right], "right")

    def auc(self, clips: np.ndarray) -> float:
        """The chance that a right beat has more confidence than a wrong one; ties count half.

        NaN unless there are both kinds.
        """
        counts = np.bincount(clips, minlength=len(self._sizes))
        wrongs, rights = np.append(0, counts[self._wrong_clips].cumsum()), counts[self._right_clips]
        pairs = rights.sum() * wrongs[-1]
        wins = rights @ (wrongs[self._below] + wrongs[self._up_to]) / 2
        return float(wins / pairs) if pairs else np.nan

    def calibration_error(self, clips: np.ndarray) -> float:
        """The mean gap between confidence and the share right, over ten bins of equal width."""
        beats = self._sizes[clips].sum()
        return float(np.abs(self._gaps[clips].sum(axis=0)).sum() / beats) if beats else np.nan


def _one_clip(confidence: ArrayLike, right: ArrayLike) -> Verdicts:
    return Verdicts([ClipScore({}, np.asarray(confidence, float), np.asarray(right))])


def confidence_auc(confidence: ArrayLike, right: ArrayLike) -> float:
    """`Verdicts.auc` of one list of beats."""
    return _one_clip(confidence, right).auc(np.array([0]))


def calibration_error(confidence: ArrayLike, right: ArrayLike) -> float:
    """`Verdicts.calibration_error` of one list of beats."""
    return _one_clip(confidence, right).calibration_error(np.array([0]))
