"""Beats as text. rtcue reads each of these back as an annotation."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rtcue.evaluation.replay import Replay
from rtcue.events import Beat


def beats_lines(beats: Iterable[Beat]) -> Iterator[str]:
    """A time and, where it is known, the place in the bar."""
    for beat in beats:
        yield f"{beat.time_s:.6f}" + (f"\t{beat.beat_in_bar}\n" if beat.beat_in_bar else "\n")


def write_beats(replay: Replay, path: Path) -> None:
    path.write_text("".join(beats_lines(replay.beats)), "ascii")


def write_table(replay: Replay, path: Path) -> None:
    rows = (
        f"{beat.time_s:.6f},{beat.bpm:.3f},{beat.confidence:.4f},"
        f"{beat.beat_in_bar},{beat.beats_per_bar},{beat.decided_s:.6f}\n"
        for beat in replay.beats
    )
    header = "time_s,bpm,confidence,beat_in_bar,beats_per_bar,decided_s\n"
    path.write_text(header + "".join(rows), "ascii")


def write_labels(replay: Replay, path: Path) -> None:
    """Audacity's point labels: a start, the same end, and a text."""
    rows = (
        f"{beat.time_s:.6f}\t{beat.time_s:.6f}\t{beat.beat_in_bar or 'beat'}\n"
        for beat in replay.beats
    )
    path.write_text("".join(rows), "ascii")
