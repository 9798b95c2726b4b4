"""One JSON line an event, for a program at the other end of a pipe."""

import json
from typing import TextIO

from rtcue.ui.terminal import unbuffered


class JsonLines:
    """A subscriber to a run's events, so a reader that stalls holds up nothing else."""

    def __init__(self, stream: TextIO) -> None:
        self._file = unbuffered(stream)
        self.has_reader = True

    def __call__(self, event: dict[str, object]) -> None:
        try:
            self._file.write(json.dumps(event).encode() + b"\n")
        except OSError:
            self.has_reader = False
