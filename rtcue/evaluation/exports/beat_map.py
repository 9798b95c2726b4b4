"""A file's beats as hindsight or its user gives them."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rtcue.config.tracker import TrackerSettings
from rtcue.core.model.weights import load_weights
from rtcue.errors import RtcueError
from rtcue.evaluation.progress import progress_bar
from rtcue.evaluation.replay import Replay
from rtcue.files.annotations import read_annotation
from rtcue.files.audio import AudioFile
from rtcue.hindsight.decode import complete, decode
from rtcue.hindsight.hearing import Heard, hear, is_compiled


class BeatMap(Replay):
    """Unlike a replay's, its beats and bars are final, so an export corrects none of them."""


def _blocks(audio: AudioFile, channels: Sequence[int]) -> Iterator[np.ndarray]:
    columns = [channel - 1 for channel in channels] or slice(None)
    with progress_bar("Listening", audio.frames) as advance:
        for block in audio.blocks():
            yield block[:, columns]
            advance(len(block))


def map_file(
    audio: AudioFile,
    settings: TrackerSettings,
    channels: Sequence[int] = (),
    corrected: Path | None = None,
) -> BeatMap:
    """`channels` count from 1. The beats of a `corrected` annotation are kept as they are."""
    if not audio.frames:
        raise RtcueError(f"{audio.path}: holds no samples")
    if any(not 1 <= channel <= audio.channels for channel in channels):
        raise RtcueError(f"{audio.path}: choose channels from 1 to {audio.channels}")

    @cache
    def listen() -> Heard:
        if not is_compiled():
            print("Compiling the mapper. Later starts are quick.", file=sys.stderr)
        return hear(_blocks(audio, channels), audio.rate_hz, load_weights(settings.network))

    if corrected is None:
        return BeatMap(audio.path, audio.duration_s, decode(listen(), settings), [])
    beats_s, places = read_annotation(corrected)
    if beats_s[0] < 0:
        raise RtcueError(f"{corrected}: its first beat, at {beats_s[0]:g} s, is before the audio")
    if np.median(beats_s) > audio.duration_s:
        raise RtcueError(
            f"{corrected}: most of its beats lie after the end of {audio.path}, "
            f"at {audio.duration_s:.1f} s"
        )
    beats = complete(beats_s, places, listen, settings.beats_per_bar)
    return BeatMap(audio.path, audio.duration_s, beats, [])
