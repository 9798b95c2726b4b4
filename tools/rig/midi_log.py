"""Keeping the messages of a dry run, to ask what a follower received."""

import numpy as np

from rtcue.clock.readers import TICK
from rtcue.live.dry_run import DryRun, Sent


class MidiLog:
    def __init__(self, log: list[Sent]) -> None:
        self.log = log

    def others(self) -> list[bytes]:
        """All the messages but the ticks."""
        return [message for _, message in self.log if message != TICK]

    def time_of(self, message: bytes) -> float:
        """When the message first came."""
        return next(time_s for time_s, each in self.log if each == message)

    def ticks_s(self, after: bytes = b"") -> np.ndarray:
        """With `after`, only the ticks since that message first came."""
        first = [each for _, each in self.log].index(after) if after else 0
        return np.array([time_s for time_s, each in self.log[first:] if each == TICK])


class Show(DryRun):
    """A dry run whose `play` keeps the messages in `follower`."""

    def __init__(self, *arguments, **options) -> None:
        super().__init__(*arguments, **options)
        self.follower = MidiLog([])

    def play(self, samples: np.ndarray) -> None:
        self.follower.log += self.process(samples)
