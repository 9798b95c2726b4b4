"""A MIDI file whose quarter notes fall on the beats, and whose bar lines on the downbeats."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import mido
import numpy as np

from rtcue.config.tracker import BAR_LIMITS_BEATS
from rtcue.evaluation.replay import Replay
from rtcue.events import Beat

TICKS_PER_BEAT = 480
_DRUM_CHANNEL, _HIGH_BLOCK, _LOW_BLOCK = 9, 76, 77
_USUAL_BAR_BEATS = 4

Timed = tuple[int, mido.Message | mido.MetaMessage]
"""A message and its tick from the start."""


def write_tempo_map(replay: Replay, path: Path) -> None:
    times_s, quarters = _quarter_notes(replay.beats)
    placed = list(zip(quarters, replay.beats, strict=True))
    file = mido.MidiFile(type=1, ticks_per_beat=TICKS_PER_BEAT)
    file.tracks.append(_track("Tempo", [*_signatures(placed), *_tempos(times_s)]))
    file.tracks.append(_track("Beats", list(_notes(placed))))
    file.save(path)


def _quarter_notes(beats: Sequence[Beat]) -> tuple[list[float], list[int]]:
    """The time of every quarter note from 0, with gaps filled, and which of them the beats are."""
    times_s, quarters = [0.0], []
    for beat in beats:
        count = max(1, round((beat.time_s - times_s[-1]) * beat.bpm / 60))
        times_s += np.linspace(times_s[-1], beat.time_s, count + 1)[1:].tolist()
        quarters.append(len(times_s) - 1)
    return times_s, quarters


def _tempos(times_s: list[float]) -> Iterator[Timed]:
    # Rounding the times rather than the gaps keeps the error from adding up.
    for quarter, (start_us, end_us) in enumerate(pairwise(round(1e6 * time) for time in times_s)):
        yield quarter * TICKS_PER_BEAT, mido.MetaMessage("set_tempo", tempo=end_us - start_us)


def _signatures(placed: list[tuple[int, Beat]]) -> Iterator[Timed]:
    """A stretch too long for one bar becomes a short bar and then bars of four."""
    downbeats = [(quarter, beat) for quarter, beat in placed if beat.beat_in_bar == 1]
    lengths = {}
    for start, end in pairwise([0, *(quarter for quarter, _ in downbeats)]):
        lengths[start] = end - start
        if end - start > BAR_LIMITS_BEATS[1]:
            lengths[start] = (end - start) % _USUAL_BAR_BEATS or _USUAL_BAR_BEATS
            lengths[start + lengths[start]] = _USUAL_BAR_BEATS
    for quarter, beat in downbeats[-1:]:
        lengths[quarter] = beat.beats_per_bar or _USUAL_BAR_BEATS
    for (_, before), (quarter, length) in pairwise([(0, 0), *lengths.items()]):
        if length != before:
            yield quarter * TICKS_PER_BEAT, mido.MetaMessage("time_signature", numerator=length)


def _notes(placed: list[tuple[int, Beat]]) -> Iterator[Timed]:
    for quarter, beat in placed:
        key = {
            "channel": _DRUM_CHANNEL,
            "note": _HIGH_BLOCK if beat.beat_in_bar == 1 else _LOW_BLOCK,
        }
        tick = quarter * TICKS_PER_BEAT
        yield tick, mido.Message("note_on", velocity=1 + round(126 * beat.confidence), **key)
        yield tick + TICKS_PER_BEAT // 4, mido.Message("note_off", **key)


def _track(name: str, timed: list[Timed]) -> mido.MidiTrack:
    track, last = mido.MidiTrack([mido.MetaMessage("track_name", name=name)]), 0
    for tick, message in sorted(timed, key=lambda pair: pair[0]):
        message.time, last = tick - last, tick
        track.append(message)
    return track
