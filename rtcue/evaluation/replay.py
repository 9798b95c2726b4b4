"""A file through the tracker at full speed, a block at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtcue.config.tracker import TrackerSettings
from rtcue.errors import RtcueError
from rtcue.evaluation.progress import progress_bar
from rtcue.events import Beat, Status
from rtcue.files.audio import BLOCK_FRAMES, AudioFile
from rtcue.files.recording import Recording
from rtcue.tracker import Tracker

# About a plot's width in pixels, whatever the file's length.
_MOST_STATUSES = 600
_SHORTEST_BLOCK_FRAMES = 1024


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
    recording: Recording | None = None,
    keep_statuses: bool = False,
) -> Replay:
    """Track a file. `channels` count from 1, and a recording's controls are worked again."""
    if not audio.frames:
        raise RtcueError(f"{audio.path}: holds no samples")
    if any(not 1 <= channel <= audio.channels for channel in channels):
        raise RtcueError(f"{audio.path}: choose channels from 1 to {audio.channels}")
    tracker = Tracker(audio.rate_hz, settings)
    process: Callable[[np.ndarray], list[Beat]] = (
        recording.player(tracker) if recording else tracker.process
    )
    columns = [channel - 1 for channel in channels] or slice(None)
    status_frames = max(audio.frames // _MOST_STATUSES, _SHORTEST_BLOCK_FRAMES)
    block_frames = min(status_frames, BLOCK_FRAMES) if keep_statuses else BLOCK_FRAMES
    beats: list[Beat] = []
    statuses: list[Status] = []
    frames = 0
    with progress_bar("Replaying", audio.frames) as advance:
        for block in audio.blocks(block_frames):
            beats += process(block[:, columns])
            frames += len(block)
            if keep_statuses and frames >= (len(statuses) + 1) * status_frames:
                statuses.append(tracker.status)
            advance(len(block))
    return Replay(audio.path, frames / audio.rate_hz, beats, statuses)
