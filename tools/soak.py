"""A day's songs through the tracker, the clock and a MIDI follower, at full speed.

    python -m tools.soak --hours 24

For a soak in real time, with real processes, see `python -m tools.rig --help`.
"""

import argparse
import json
import sys
from typing import NamedTuple

import numpy as np

from rtcue.clock.readers import START, STOP, TICK
from rtcue.synth import Music, synthesise
from tools.rig.midi_log import Show

RATE_HZ = 48000
_SONG_S, _GAP_S = 105, 15
_SONGS = ((96, "backbeat"), (125, "house"), (110, "funk"), (140, "backbeat"), (117.37, "kick"))
_MOST_GROWTH_MB = 5
_MOST_SHIFT_MS = 1


class Played(NamedTuple):
    """What the follower made of one song."""

    ticks_astray: int
    """From Start to the last beat: the ticks that came, less 24 for each true beat."""
    error_ms: float
    """Every 24th tick less its true beat, the median."""
    starts: int
    stops: int


def play_song(show: Show, music: Music, hiss: np.ndarray) -> Played:
    show.follower.log.clear()
    show.events.clear()
    beats_s = show.time_s + music.beats_s
    show.play(music.samples)
    show.play(hiss)
    others = show.follower.others()
    if START not in others:
        return Played(24 * len(beats_s), np.nan, 0, others.count(STOP))
    ticks_s = show.follower.ticks_s(after=START)
    beats_s = beats_s[np.abs(beats_s - ticks_s[0]).argmin() :]
    astray = int(np.abs(ticks_s - beats_s[-1]).argmin()) - 24 * (len(beats_s) - 1)
    pairs = zip(ticks_s[::24], beats_s, strict=False)
    error_ms = 1000 * float(np.median([tick_s - beat_s for tick_s, beat_s in pairs]))
    return Played(astray, error_ms, others.count(START), others.count(STOP))


def soak(hours: float) -> dict[str, float]:
    """Whole rounds of the same songs, so that the last can be held against the first."""
    set_ = [synthesise(bpm, _SONG_S, RATE_HZ, pattern=name, bass=True) for bpm, name in _SONGS]
    hiss = np.random.default_rng(0).normal(0, 1e-4, _GAP_S * RATE_HZ).astype(np.float32)
    show = Show(RATE_HZ)
    played: list[Played] = []
    peaks_mb: list[float] = []
    ticks = 0
    while show.time_s < 3600 * hours - 1 or len(peaks_mb) < 2:
        for music in set_:
            played.append(play_song(show, music, hiss))
            ticks += sum(message == TICK for _, message in show.follower.log)
        peaks_mb.append(_resident_mb())
        print(f"{show.time_s / 3600:.1f} h", end="\r", file=sys.stderr)
    first, last = played[: len(set_)], played[-len(set_) :]
    return {
        "hours": round(show.time_s / 3600, 2),
        "songs": len(played),
        "ticks": ticks,
        "ticks_astray": sum(abs(each.ticks_astray) for each in played),
        "songs_without_one_start_and_stop": sum(each[2:] != (1, 1) for each in played),
        "first_error_ms": round(float(np.mean([each.error_ms for each in first])), 2),
        "last_error_ms": round(float(np.mean([each.error_ms for each in last])), 2),
        "memory_growth_mb": round(max(peaks_mb) - peaks_mb[0], 2),
    }


def _resident_mb() -> float:
    import resource  # Windows has none, and the tests import this module there.

    with open("/proc/self/statm") as sizes:  # noqa: PTH123
        return int(sizes.read().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--hours", type=float, default=24)
    found = soak(parser.parse_args().hours)
    print(json.dumps(found, indent=1))
    is_steady = abs(found["last_error_ms"] - found["first_error_ms"]) <= _MOST_SHIFT_MS
    is_small = found["memory_growth_mb"] < _MOST_GROWTH_MB
    sys.exit(0 if is_steady and is_small and not found["ticks_astray"] else 1)


if __name__ == "__main__":
    main()
