"""Whole songs through the live path to a model sequencer, scored by what the sequencer plays."""

import zlib
from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import numpy as np

from rtcue.config.preset import Preset
from rtcue.config.rig import Song
from rtcue.config.tracker import BAR_LIMITS_BEATS, TEMPO_LIMITS_BPM, TrackerSettings
from rtcue.core.decision.taps import COUNT_TAPS
from rtcue.core.units import RATE_HZ
from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap
from rtcue.evaluation.intervals import mean_interval, median_interval
from rtcue.evaluation.room import clip_audio
from rtcue.evaluation.scores import WINDOW_S, ClipScore, errors_s, read_truth
from rtcue.evaluation.sequencer import Performance, perform
from rtcue.evaluation.summary import Evaluation, Summary
from rtcue.files.annotations import Annotation
from rtcue.files.clips import Clip
from rtcue.live.dry_run import DryRun
from rtcue.tracker import Tracker

SETTLE_S = 10.0
CLEAN_SHARE = 0.95
FOLLOWED_SHARE = 0.9
STEADY_S = 0.008
TAP_JITTER_S = 0.015
SET_LIST_ERROR = 0.03
_SILENCE_BEFORE_TAPS_S = 1.0
_MEDIANS = ("wobble", "tempo_change", "band_tempo_change")


class FollowerEvaluation(Evaluation):
    """The measures of `score_performance`, for many songs."""

    columns: ClassVar = {
        "starts_on_one": ("starts on one", ".3f"),
        "in_sync": ("in sync", ".3f"),
        "clean": ("clean", ".3f"),
        "moves": ("moves", ".2f"),
        "wobble": ("wobble", ".2%"),
        "tempo_change": ("tempo change", ".2%"),
        "band_tempo_change": ("the band's", ".2%"),
    }

    def summarise(self, scores: Sequence[ClipScore], is_overall: bool) -> Summary:
        return {
            name: (median_interval if name in _MEDIANS else mean_interval)(
                [score.measures[name] for score in scores]
            )
            for name in self.columns
        }


def evaluate_follower(
    clips: Sequence[Clip],
    settings: TrackerSettings,
    *,
    count_in: bool = False,
    room: bool = False,
    folder_map: FolderMap | None = None,
) -> FollowerEvaluation:
    """Play and score each song. One that cannot be read, or has no bars, is skipped."""
    done = (folder_map or FolderMap()).run(
        partial(_evaluate_song, settings=settings, count_in=count_in, room=room),
        clips,
        "Playing",
        prepare=partial(Tracker, RATE_HZ, settings),
    )
    return FollowerEvaluation(done.results, done.skipped)


def _evaluate_song(clip: Clip, settings: TrackerSettings, count_in: bool, room: bool) -> ClipScore:
    samples, rate_hz = clip_audio(clip, room)
    duration_s = len(samples) / rate_hz
    truth = read_truth(clip, duration_s)
    truth = Annotation(*(column[truth.beats_s < duration_s] for column in truth))
    if len(truth.downbeats_s) < 2:
        raise RtcueError(f"{clip}: --follower needs an annotation with the places in the bar")
    if truth.beats_s[-1] < truth.beats_s[0] + SETTLE_S and not count_in:
        raise RtcueError(f"{clip}: the first {SETTLE_S:g} s are not scored, and it is no longer")
    if count_in:
        seed = zlib.crc32(clip.audio.stem.encode(errors="surrogateescape"))
        measures = follow_counted_in(samples, rate_hz, truth, settings, seed)
    else:
        measures = follow_unaided(samples, rate_hz, truth, settings)
    return ClipScore(measures, np.zeros(0), np.zeros(0, bool))


def follow_unaided(
    samples: np.ndarray, rate_hz: int, truth: Annotation, settings: TrackerSettings
) -> dict[str, float]:
    """Score a song that is played with no touch of the controls."""
    run = DryRun(rate_hz, Preset(tracker=settings))
    return score_performance(truth, perform(run.process(samples)), count_in=False)


def follow_counted_in(
    samples: np.ndarray, rate_hz: int, truth: Annotation, settings: TrackerSettings, seed: int = 0
) -> dict[str, float]:
    """Score a song from its first downbeat, to which four taps lead in silence."""
    rng, first = np.random.default_rng(seed), np.flatnonzero(truth.beat_in_bar == 1)[0]
    beats_s, first_frame = truth.beats_s[first:], max(round(truth.beats_s[first] * rate_hz), 0)
    period_s = np.diff(beats_s[: COUNT_TAPS + 1]).mean()
    silence = np.zeros(round((_SILENCE_BEFORE_TAPS_S + COUNT_TAPS * period_s) * rate_hz), "f4")
    beats_s = beats_s + (len(silence) - first_frame) / rate_hz
    taps_s = beats_s[0] + period_s * np.arange(-COUNT_TAPS, 0)
    taps_s += rng.normal(0, TAP_JITTER_S, COUNT_TAPS)
    bpm = 60 / np.median(np.diff(beats_s)) * (1 + rng.uniform(-SET_LIST_ERROR, SET_LIST_ERROR))
    metre = int(np.clip(_metre(truth), *BAR_LIMITS_BEATS))
    song = Song(bpm=float(np.clip(bpm, *TEMPO_LIMITS_BPM)), beats_per_bar=metre)

    run, messages = DryRun(rate_hz, Preset(tracker=settings, song=(song,))), []
    *before_taps, rest = np.split(silence, np.rint(taps_s * rate_hz).astype(int))
    for block in before_taps:
        messages += run.process(block)
        run.control("tap")
    messages += run.process(rest) + run.process(samples[first_frame:])
    truth = Annotation(beats_s, truth.beat_in_bar[first:])
    return score_performance(truth, perform(messages), count_in=True)


def _metre(truth: Annotation) -> int:
    """The commonest length of a bar."""
    return int(np.bincount(np.diff(np.flatnonzero(truth.beat_in_bar == 1))).argmax())


def score_performance(truth: Annotation, played: Performance, count_in: bool) -> dict[str, float]:
    """The measures of one song. One that does not apply to it is NaN."""
    true_s = truth.beats_s
    from_s = true_s[0] + (0.0 if count_in else SETTLE_S)
    is_hit = np.zeros(len(true_s), bool)
    is_in_sync, starts_on_one = is_hit, False
    if len(played.beats_s):
        after = np.searchsorted((played.beats_s[1:] + played.beats_s[:-1]) / 2, true_s)
        is_hit = np.abs(played.beats_s[after] - true_s) <= WINDOW_S
        if count_in:
            is_in_sync = is_hit & (played.song_beats[after] == np.arange(len(true_s)))
        else:
            places = played.song_beats[after] % _metre(truth) + 1
            is_in_sync = is_hit & (places == truth.beat_in_bar)
        ones_s = true_s[:1] if count_in else truth.downbeats_s
        starts_on_one = abs(errors_s(ones_s, played.beats_s[:1])[0]) <= WINDOW_S
    in_sync = float(is_in_sync[true_s >= from_s].mean())
    restarts_s = played.starts_s[1:]
    moves = int(np.sum((restarts_s > true_s[0]) & (restarts_s < true_s[-1])))
    measures = {
        "starts_on_one": float(starts_on_one),
        "in_sync": in_sync,
        "clean": float(in_sync >= CLEAN_SHARE and not moves),
        "moves": float(moves),
    }
    is_followed = is_hit[true_s >= from_s].mean() >= FOLLOWED_SHARE
    return (
        measures
        | dict.fromkeys(_MEDIANS, np.nan)
        | (_steadiness(true_s, played) if is_followed else {})
    )


def _steadiness(true_s: np.ndarray, played: Performance) -> dict[str, float]:
    """The wobble if the band is as steady as a machine, and otherwise the changes of tempo."""

    def settled(times_s: np.ndarray) -> np.ndarray:
        return np.diff(times_s[(times_s >= true_s[0] + SETTLE_S) & (times_s <= true_s[-1])])

    def mean_change(times_s: np.ndarray) -> float:
        return float(np.abs(np.diff(np.log(settled(times_s)))).mean())

    if min(len(settled(true_s)), len(settled(played.beats_s))) < 2:
        return {}
    numbers = np.arange(len(true_s))
    if np.std(true_s - np.polyval(np.polyfit(numbers, true_s, 1), numbers)) > STEADY_S:
        return {
            "tempo_change": mean_change(played.beats_s),
            "band_tempo_change": mean_change(true_s),
        }
    rates_hz = 1 / settled(played.ticks_s)
    return {"wobble": float(np.percentile(np.abs(rates_hz / np.median(rates_hz) - 1), 95))}
