"""Beat and non-beat instances (the paper's "Method"), and the controls on how they are taken."""

from typing import NamedTuple

import numpy as np

from rtcue.core.units import HOP_S

REACH_FRAMES = 4
"""A region is a frame and this many on each side: nine in all."""
# Earlier frames are measured against the silence that is assumed before a recording.
_FIRST_FRAME = 3

TASKS = {
    "paper": "Paper's method",
    "fair": "Fair",
    "random_beats": "Random beats",
    "half_beat": "Half-beat",
}
"""Each way of taking instances, and its title."""


class Places(NamedTuple):
    """The middle frames of instances."""

    beats: np.ndarray
    non_beats: np.ndarray
    non_beat_reach: int

    def values(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From (frame, feature), the beats and the non-beats as (instance, feature)."""
        return (
            _maxima(features, self.beats, REACH_FRAMES),
            _maxima(features, self.non_beats, self.non_beat_reach),
        )


def _maxima(features: np.ndarray, frames: np.ndarray, reach: int) -> np.ndarray:
    return features[frames[:, None] + np.arange(-reach, reach + 1)].max(axis=1)


def beat_frames(beats_s: np.ndarray, frame_count: int) -> np.ndarray:
    """The frame nearest to each beat whose whole region lies within the recording."""
    frames = np.unique(np.rint(beats_s / HOP_S))
    inside = (frames - REACH_FRAMES >= _FIRST_FRAME) & (frames + REACH_FRAMES < frame_count)
    return frames[inside].astype(int)


def _between(beats: np.ndarray, reach: int, rng: np.random.Generator | None) -> Places:
    """One non-beat in each gap, clear of the beats' regions: at random, or else in the middle.

    A beat with no room after it is left out too, which keeps the classes balanced.
    """
    margin = REACH_FRAMES + reach + 1
    first, last = beats[:-1] + margin, beats[1:] - margin
    has_room = first <= last
    first, last = first[has_room], last[has_room]
    non_beats = rng.integers(first, last + 1) if rng else (first + last) // 2
    return Places(np.append(beats[:-1][has_room], beats[-1:]), non_beats, reach)


def _scattered(beats: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As many beats over the same span, anywhere that leaves a frame between their regions."""
    if not len(beats):
        return beats
    taken = np.arange(len(beats)) * (2 * REACH_FRAMES + 2)
    slack = beats[-1] - beats[0] - taken[-1]
    return beats[0] + taken + np.sort(rng.integers(slack + 1, size=len(beats)))


def place_instances(beats: np.ndarray, rng: np.random.Generator) -> dict[str, Places]:
    """The places for each task, given `beat_frames`."""
    paper = _between(beats, 0, rng)
    return {
        "paper": paper,
        "fair": _between(beats, REACH_FRAMES, rng),
        "random_beats": _between(_scattered(paper.beats, rng), 0, rng),
        "half_beat": _between(beats, REACH_FRAMES, None),
    }
