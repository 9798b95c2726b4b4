"""A MIDI file whose quarter notes fall on the beats, and whose bar lines on the downbeats."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import mido
import numpy as np

from rtcue.evaluation.exports.beat_map import BeatMap
from rtcue.evaluation.exports.tempo_map import Quarter, quarter_notes
from rtcue.evaluation.replay import Replay
from rtcue.events import Beat

TICKS_PER_BEAT = 480
_DRUM_CHANNEL, _HIGH_BLOCK, _LOW_BLOCK = 9, 76, 77
_SAME_GAP_S = 3e-6
_LONGEST_QUARTER_US = 2**24 - 1

Timed = tuple[int, mido.Message | mido.MetaMessage]
"""A message and its tick from the start."""


def write_tempo_map(replay: Replay, path: Path) -> None:
    quarters = quarter_notes(replay.beats, are_final=isinstance(replay, BeatMap))
    times_s = np.array([quarter.time_s for quarter in quarters])
    file = mido.MidiFile(type=1, ticks_per_beat=TICKS_PER_BEAT)
    file.tracks.append(_track("Tempo", [*_signatures(quarters), *_tempos(times_s)]))
    file.tracks.append(_track("Beats", list(_notes(replay.beats, times_s))))
    file.save(path)


def _tempos(times_s: np.ndarray) -> Iterator[Timed]:
    """One for each run of equal quarter notes."""
    if len(times_s) < 2:
        return
    changes = np.flatnonzero(np.abs(np.diff(times_s, 2)) > _SAME_GAP_S) + 1
    played_us = 0
    for first, end in pairwise([0, *changes.tolist(), len(times_s) - 1]):
        # Aiming at the run's end keeps rounding errors from adding up.
        tempo_us = round((1e6 * times_s[end] - played_us) / (end - first))
        tempo_us = min(max(tempo_us, 1), _LONGEST_QUARTER_US)
        played_us += tempo_us * (end - first)
        yield first * TICKS_PER_BEAT, mido.MetaMessage("set_tempo", tempo=tempo_us)


def _signatures(quarters: list[Quarter]) -> Iterator[Timed]:
    """One wherever the length of the bar changes. A pickup at time 0 is a short bar."""
    starts = [index for index, each in enumerate(quarters) if each.place == 1 or index == 0]
    lengths = [*np.diff(starts).tolist(), *(last.bar_length for last in quarters[-1:])]
    for start, before, length in zip(starts, [0, *lengths], lengths, strict=False):
        if length != before:
            yield start * TICKS_PER_BEAT, mido.MetaMessage("time_signature", numerator=length)


def _notes(beats: Sequence[Beat], quarters_s: np.ndarray) -> Iterator[Timed]:
    """Each sounds at its beat's own time, even where a steady tempo puts that beside the grid."""
    if not beats:
        return
    # The last tempo goes on after the last quarter note.
    last_gap_s = np.diff(quarters_s)[-1] if len(quarters_s) > 1 else 0.5
    knots_s = np.append(quarters_s, quarters_s[-1] + last_gap_s)
    counts = np.interp([beat.time_s for beat in beats], knots_s, np.arange(len(knots_s)))
    for count, beat in zip(counts.tolist(), beats, strict=True):
        key = {
            "channel": _DRUM_CHANNEL,
            "note": _HIGH_BLOCK if beat.beat_in_bar == 1 else _LOW_BLOCK,
        }
        tick = round(count * TICKS_PER_BEAT)
        yield tick, mido.Message("note_on", velocity=1 + round(126 * beat.confidence), **key)
        yield tick + TICKS_PER_BEAT // 4, mido.Message("note_off", **key)


def _track(name: str, timed: list[Timed]) -> mido.MidiTrack:
    track, last = mido.MidiTrack([mido.MetaMessage("track_name", name=name)]), 0
    for tick, message in sorted(timed, key=lambda pair: pair[0]):
        message.time, last = tick - last, tick
        track.append(message)
    return track
