"""Analysing a file a minute at a time, so that a long mix needs no more memory than a song."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtcue.config.tracker import TrackerSettings
from rtcue.errors import RtcueError
from rtcue.evaluation.progress import say_if_compiling
from rtcue.files.audio import AudioFile, resample, to_mono
from rtcue.similar import auditory
from rtcue.similar.onsets import find_onsets
from rtcue.tracker import Tracker

PASSAGE_S = 60
SHORTEST_S = 4
SILENCE_DB = -70


@dataclass(frozen=True)
class Passage:
    """The features of a stretch of a song. Frames count at `auditory.FRAME_RATE_HZ`."""

    audio: np.ndarray
    """At `auditory.RATE_HZ`, scaled to a root mean square of 1."""
    loudness: np.ndarray
    changes: np.ndarray
    onset_frames: np.ndarray
    beat_frames: np.ndarray
    beat_in_bar: np.ndarray
    beat_bpm: np.ndarray


def _new_tracker() -> Tracker:
    """No preset is read, so the user's own cannot change an index."""
    return Tracker(auditory.RATE_HZ, TrackerSettings(lead_ms=0))


def load_tracker() -> None:
    """Compile the tracker once, before any worker needs it."""
    say_if_compiling()
    _new_tracker()


def _passage(audio: np.ndarray, tracker: Tracker) -> Passage | None:
    start_s = tracker.status.time_s
    beats = tracker.process(audio)
    if len(audio) < SHORTEST_S * auditory.RATE_HZ:
        return None
    if (level := float(audio.std(dtype=float))) < 10 ** (SILENCE_DB / 20):
        return None
    audio = (audio - audio.mean()) / np.float32(level)
    loudness = auditory.loudness(audio)
    changes = auditory.loudness_changes(loudness)
    onset_frames = find_onsets(changes)
    if not len(onset_frames):
        # A drone has no onsets but still has a timbre, so it is sampled once a second.
        onset_frames = np.arange(0, len(loudness), round(auditory.FRAME_RATE_HZ))
    rows = [((b.time_s - start_s) * auditory.FRAME_RATE_HZ, b.beat_in_bar, b.bpm) for b in beats]
    return Passage(audio, loudness, changes, onset_frames, *np.reshape(rows, (-1, 3)).T)


def passages(path: Path) -> Iterator[Passage]:
    """The passages of a file that are not silent; at least one."""
    tracker, count = _new_tracker(), 0
    with AudioFile(path) as file:
        for block in file.blocks(PASSAGE_S * file.rate_hz):
            audio = resample(to_mono(block), file.rate_hz, auditory.RATE_HZ)
            if passage := _passage(audio, tracker):
                count += 1
                yield passage
    if not count:
        heard_s = tracker.status.time_s
        cause = f"too short ({heard_s:.1f} s; the least is {SHORTEST_S} s)"
        raise RtcueError(f"{path}: {cause if heard_s < SHORTEST_S else 'silent'}")
