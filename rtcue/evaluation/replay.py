"""A file through the tracker at full speed, a block at a time."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rtcue.config.tracker import TrackerSettings
from rtcue.controls import Configure, SettingsControl, TrackerControl
from rtcue.errors import RtcueError
from rtcue.evaluation.progress import progress_bar
from rtcue.events import Beat, Status
from rtcue.files.audio import BLOCK_FRAMES, AudioFile
from rtcue.files.recording import Recording, TimedControl
from rtcue.tracker import Tracker

# A plot is about this many pixels wide, so more statuses would not show.
_MOST_STATUSES = 600
_SHORTEST_BLOCK_FRAMES = 1024
# What a recording's controls and songs still change when another preset replays it.
_KEPT_CHANGES = (("min_bpm", "max_bpm"), ("tightness",), ("beats_per_bar",))


@dataclass(frozen=True)
class Replay:
    """What the tracker made of a file."""

    audio_path: Path
    duration_s: float
    beats: list[Beat]
    statuses: list[Status]
    """At even steps through the file, if asked for."""


def replay(
    audio: AudioFile,
    settings: TrackerSettings,
    *,
    channels: Sequence[int] = (),
    controls: Sequence[TimedControl] = (),
    keep_statuses: bool = False,
) -> Replay:
    """Track a file. `channels` count from 1, and each control is applied at its frame."""
    if any(not 1 <= channel <= audio.channels for channel in channels):
        raise RtcueError(f"{audio.path}: choose channels from 1 to {audio.channels}")
    tracker = Tracker(audio.rate_hz, settings)
    waiting = deque(controls)
    columns = [channel - 1 for channel in channels] or slice(None)
    # Counting the frames can mean decoding the file twice, which only a plot is worth.
    total_frames = audio.frames if keep_statuses else audio.estimated_frames
    status_frames = max(total_frames // _MOST_STATUSES, _SHORTEST_BLOCK_FRAMES)
    block_frames = min(status_frames, BLOCK_FRAMES) if keep_statuses else BLOCK_FRAMES
    beats: list[Beat] = []
    statuses: list[Status] = []
    frames = 0
    with progress_bar("Replaying", total_frames) as advance:
        for block in audio.blocks(block_frames):
            beats += _process(tracker, block[:, columns], frames, waiting)
            frames += len(block)
            if keep_statuses and frames >= (len(statuses) + 1) * status_frames:
                statuses.append(tracker.status)
            advance(len(block))
    if not frames:
        raise RtcueError(f"{audio.path}: holds no samples")
    return Replay(audio.path, frames / audio.rate_hz, beats, statuses)


def _process(
    tracker: Tracker, block: np.ndarray, first_frame: int, waiting: deque[TimedControl]
) -> list[Beat]:
    """Track a block, and apply the controls that fall within it."""
    beats: list[Beat] = []
    start = 0
    while waiting and waiting[0].frame < first_frame + len(block):
        frame, time_s, control = waiting.popleft()
        if isinstance(control, TrackerControl):
            end = max(frame - first_frame, start)
            beats += tracker.process(block[start:end])
            control.apply(tracker, time_s)
            start = end
    return beats + tracker.process(block[start:])


def overrule(
    recording: Recording, preset: TrackerSettings | None, flags: Mapping[str, Any]
) -> Recording:
    """The recording as if it had begun with `preset`, and `flags` had held throughout."""
    first = replace(preset or recording.settings, **flags)

    def overruled(recorded: TrackerSettings) -> TrackerSettings:
        settings = preset or recorded
        # The recorded lead covers the latency of that night's input and outputs.
        settings = replace(settings, lead_ms=max(settings.lead_ms, recorded.lead_ms))
        for names in _KEPT_CHANGES:
            if any(getattr(recorded, x) != getattr(recording.settings, x) for x in names):
                settings = replace(settings, **{x: getattr(recorded, x) for x in names})
        try:
            return replace(settings, **flags)
        except RtcueError:  # A flag gives one end of a range, and a recorded range lies beyond it.
            return replace(
                settings, **{**flags, "min_bpm": first.min_bpm, "max_bpm": first.max_bpm}
            )

    recorded, controls = recording.settings, []
    for timed in recording.controls:
        if isinstance(timed.control, SettingsControl):
            recorded = timed.control.changed(recorded)
            timed = timed._replace(control=Configure(overruled(recorded)))
        controls.append(timed)
    return replace(recording, settings=first, controls=tuple(controls))


def repeats_recording(result: Replay, recording: Recording) -> bool:
    """Whether the beats are those that were recorded, as far as both of its files reach.

    This tells another tracker by what it does, so a change that moves no beat does not count.
    """
    end_s = min(recording.beats[-1].decided_s if recording.beats else math.inf, result.duration_s)
    recorded, replayed = (
        [beat for beat in beats if beat.decided_s <= end_s]
        for beats in (recording.beats, result.beats)
    )
    return recorded == replayed
