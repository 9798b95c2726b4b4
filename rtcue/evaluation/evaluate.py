"""The tracker on annotated clips, scored as it would have been heard."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from rtcue.clock.conductor import clock_beats_s
from rtcue.config.tracker import TrackerSettings
from rtcue.core.units import RATE_HZ
from rtcue.evaluation.folder_map import FolderMap
from rtcue.evaluation.room import clip_audio
from rtcue.evaluation.scores import ClipScore, heard_times, read_truth, score_clip, score_times
from rtcue.evaluation.summary import Evaluation
from rtcue.events import Beat
from rtcue.files.annotations import Annotation
from rtcue.files.audio import AudioFile
from rtcue.files.clips import Clip
from rtcue.hindsight.mapping import map_blocks
from rtcue.tracker import Tracker


class _Part(NamedTuple):
    """Where a clip lies in a joined stream."""

    clip: Clip
    truth: Annotation
    start_s: float
    end_s: float


def evaluate_clips(
    clips: Sequence[Clip],
    settings: TrackerSettings,
    *,
    room: bool = False,
    clock: bool = False,
    joined: bool = False,
    hindsight: bool = False,
    folder_map: FolderMap | None = None,
) -> Evaluation:
    """Track and score each clip with the settings' lead. One that cannot be read is skipped.

    `room` plays it through a poor microphone, `clock` scores every 24th MIDI tick instead of the
    beats, and `joined` plays all the clips to one tracker, in order and on one core.
    `hindsight` scores the map of each whole clip instead of the live tracker.
    """
    if joined:
        return _evaluate_joined(clips, settings, room, clock)
    done = (folder_map or FolderMap()).run(
        partial(_evaluate_clip, settings=settings, room=room, clock=clock, hindsight=hindsight),
        clips,
        "Scoring",
        prepare=partial(Tracker, RATE_HZ, settings),
        threads=True,
    )
    return Evaluation(done.results, done.skipped)


def track_and_score(
    blocks: Iterable[np.ndarray],
    rate_hz: int,
    truth: Annotation,
    settings: TrackerSettings,
    clock: bool = False,
) -> ClipScore:
    """Play one clip to a new tracker."""
    tracker = Tracker(rate_hz, settings)
    beats = [beat for block in blocks for beat in tracker.process(block)]
    duration_s, lead_s = tracker.status.time_s, settings.lead_ms / 1000
    if clock:
        return score_times(
            truth, clock_beats_s(beats, duration_s, lead_s, settings.tightness), duration_s
        )
    return score_clip(truth, beats, duration_s, lead_s)


def _evaluate_clip(
    clip: Clip, settings: TrackerSettings, room: bool, clock: bool, hindsight: bool
) -> ClipScore:
    with AudioFile(clip.audio) as audio:
        truth = read_truth(clip, audio.duration_s)
        blocks = [clip_audio(clip, room)[0]] if room else audio.blocks()
        if hindsight:
            return score_clip(truth, map_blocks(blocks, audio.rate_hz, settings), audio.duration_s)
        return track_and_score(blocks, audio.rate_hz, truth, settings, clock)


def _evaluate_joined(
    clips: Sequence[Clip], settings: TrackerSettings, room: bool, clock: bool
) -> Evaluation:
    def load(clip: Clip) -> tuple[np.ndarray, Annotation]:
        samples, _ = clip_audio(clip, room, RATE_HZ)
        return samples, read_truth(clip, len(samples) / RATE_HZ)

    tracker, folder_map = Tracker(RATE_HZ, settings), FolderMap(jobs=1)
    beats: list[Beat] = []
    parts = []
    for clip, (samples, truth) in folder_map.each(load, clips, "Scoring"):
        start_s = tracker.status.time_s
        beats += tracker.process(samples)
        parts.append(_Part(clip, truth, start_s, tracker.status.time_s))
    lead_s = settings.lead_ms / 1000
    times_s = (
        np.array(clock_beats_s(beats, tracker.status.time_s, lead_s, settings.tightness))
        if clock
        else heard_times(beats, lead_s)
    )
    results = []
    for clip, truth, start_s, end_s in parts:
        within = slice(*np.searchsorted(times_s, [start_s, end_s]))
        if clock:
            score = score_times(truth, times_s[within] - start_s, end_s - start_s)
        else:
            own = [
                replace(beat, time_s=beat.time_s - start_s, decided_s=beat.decided_s - start_s)
                for beat in beats[within]
            ]
            score = score_clip(truth, own, end_s - start_s, lead_s)
        results.append((clip, score))
    return Evaluation(results, folder_map.skipped)
