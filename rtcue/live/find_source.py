"""From what a user named as the input to a source, waiting for it if asked to."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from rtcue.errors import RtcueError
from rtcue.live.capture import Capture
from rtcue.live.settings import PathLike
from rtcue.live.source import FilePlayback, Source
from rtcue.text import printable

# Each look starts a process, which takes a small computer most of a second.
_LOOK_EVERY_S = 2.0


def find_source(source: PathLike | Source, channels: Sequence[int], wait: bool = False) -> Source:
    if isinstance(source, Source):
        return source
    from rtcue.files.audio import AUDIO_SUFFIXES

    path = Path(source)
    # A folder called "system" or "default" must not hide the device of that name.
    if os.path.isfile(path) or path.suffix.lower() in AUDIO_SUFFIXES:  # noqa: PTH113
        return FilePlayback(path, channels)
    said = ""
    while True:
        try:
            return Capture(os.fspath(source), channels)
        except RtcueError as error:
            if not wait:
                raise
            if str(error) != said:
                said = str(error)
                print(
                    f"rtcue: waiting for the input: {printable(said)}", file=sys.stderr, flush=True
                )
        time.sleep(_LOOK_EVERY_S)
