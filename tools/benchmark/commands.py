"""The commands, as whole processes by the wall clock. These need a quiet machine."""

import json
import os
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.benchmark.timing import (
    CLIP_S,
    RTCUE,
    Row,
    interleaved,
    run,
    write_corpus,
    write_long_wav,
)

_LIBROSA = "import sys, librosa; librosa.beat.beat_track(y=librosa.load(sys.argv[1])[0])"


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        yield Path(folder)


def help_() -> Iterator[Row]:
    """rtcue --help."""
    jobs = {"help": partial(run, *RTCUE, "--help"), "bare": partial(run, sys.executable, "-c", "")}
    took_s = interleaved(jobs, 9)
    yield Row("rtcue --help", f"Python alone {took_s['bare']:.3f} s", took_s["help"], "s", 0.2)


def replay() -> Iterator[Row]:
    """rtcue replay of a WAV, against librosa's beat_track with its default settings."""
    with _scratch() as folder:
        for duration_s, rounds, targets in ((CLIP_S, 3, (None, None)), (3600, 1, (2, 5))):
            path = write_long_wav(folder / "song.wav", duration_s)
            jobs = {
                "rtcue": partial(run, *RTCUE, "replay", path),
                "librosa": partial(run, sys.executable, "-c", _LIBROSA, path),
            }
            ours_s, theirs_s = interleaved(jobs, rounds).values()
            times = f"{ours_s:.2f} s, librosa {theirs_s:.2f} s"
            what = f"rtcue replay, {duration_s} s"
            yield Row(what, times, theirs_s / ours_s, "x as fast", *targets, more_is_better=True)


def _scaling(name: str, clips: int, *flags: str) -> Iterator[Row]:
    """A folder job on one core and on two, and on a tenth of the clips."""
    with _scratch() as folder:
        tiny, small, large = (write_corpus(folder / str(n), n) for n in (2, clips // 10, clips))

        def job(corpus: Path, cores: int) -> None:
            # Each run writes to a new place, since a job would resume from an old one.
            out = [flag.format(out=folder / secrets.token_hex(4)) for flag in flags]
            run(*RTCUE, *name.split(), corpus, "--jobs", cores, *out)

        job(tiny, 1)
        cases = {"small": (small, 2), "one": (large, 1), "two": (large, 2)}
        small_s, one_s, two_s = interleaved(
            {key: partial(job, *case) for key, case in cases.items()}, 1
        ).values()
    what, times = f"rtcue {name}, {clips} clips", f"{two_s:.1f} s, one core {one_s:.1f} s"
    yield Row(f"{what}, two cores", times, one_s / two_s, "x as fast", 1.8, more_is_better=True)
    times = f"{two_s:.1f} s, a tenth {small_s:.1f} s"
    yield Row(f"{what}, growth", times, two_s / small_s, "x as long", 10)


def evaluate() -> Iterator[Row]:
    """rtcue evaluate on two cores, and at ten times the size."""
    return _scaling("evaluate", 500)


def study_cues() -> Iterator[Row]:
    """rtcue study cues, likewise."""
    return _scaling("study cues", 500, "--out", "{out}")


def study_tracking() -> Iterator[Row]:
    """rtcue study tracking, likewise."""
    return _scaling("study tracking", 40, "--out", "{out}")


def similar() -> Iterator[Row]:
    """rtcue similar index, likewise."""
    return _scaling("similar index", 500, "--index", "{out}")


def _until_listening_s(song: Path, **variables: str) -> float:
    """From launch to the first event, which comes once audio runs. No output is opened."""
    start_s = time.perf_counter()
    command = [*RTCUE, "live", "--input", str(song)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as live:
        json.loads(live.stdout.readline())
        took_s = time.perf_counter() - start_s
        live.terminate()
        live.communicate()
    return took_s


def start() -> Iterator[Row]:
    """rtcue live until it listens, with compiled kernels."""
    with _scratch() as folder:
        song = write_long_wav(folder / "song.wav", CLIP_S)
        took_s = statistics.median(_until_listening_s(song) for _ in range(5))
    yield Row("rtcue live until it listens", "", took_s, "s", 1.5, 1)


def first_start() -> Iterator[Row]:
    """rtcue live until it listens, the first time ever."""
    with _scratch() as folder:
        song = write_long_wav(folder / "song.wav", CLIP_S)
        took_s = _until_listening_s(song, RTCUE_CACHE_DIR=str(folder / "cache"))
    yield Row("rtcue live until it listens, first ever", "", took_s, "s", 30, 10)
