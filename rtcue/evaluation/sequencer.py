"""A model of a sequencer on a MIDI clock. It obeys Start, Stop, song position and ticks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rtcue.clock.readers import CONTINUE, SONG_POSITION, START, STOP, TICK
from rtcue.clock.timeline import TICKS_PER_BEAT

_TICKS_PER_SIXTEENTH = TICKS_PER_BEAT // 4


class Performance(NamedTuple):
    """What a sequencer did."""

    beats_s: np.ndarray
    """When it played each beat."""
    song_beats: np.ndarray
    """Which beat of its song each one was, from 0."""
    starts_s: np.ndarray
    """When it was told to start or to continue."""
    ticks_s: np.ndarray
    """When each tick came, whether or not it was playing."""


def perform(messages: Iterable[tuple[float, bytes]]) -> Performance:
    """Play timed MIDI messages to the sequencer."""
    beats_s, song_beats, starts_s, ticks_s = [], [], [], []
    is_playing, song_ticks = False, 0
    for time_s, message in messages:
        if message == TICK:
            ticks_s.append(time_s)
            if is_playing and song_ticks % TICKS_PER_BEAT == 0:
                beats_s.append(time_s)
                song_beats.append(song_ticks // TICKS_PER_BEAT)
            song_ticks += is_playing
        elif message in (START, CONTINUE):
            is_playing, song_ticks = True, 0 if message == START else song_ticks
            starts_s.append(time_s)
        elif message == STOP:
            is_playing = False
        elif message[:1] == SONG_POSITION and not is_playing:
            song_ticks = _TICKS_PER_SIXTEENTH * (message[1] + 128 * message[2])
    return Performance(
        np.array(beats_s), np.array(song_beats, int), np.array(starts_s), np.array(ticks_s)
    )
