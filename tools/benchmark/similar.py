"""Indexing and searching by similarity, in CPU time."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from rtcue.similar.analysis import current_analysis
from rtcue.similar.index import Entry, Origin, stamp, write_index
from rtcue.similar.model import load_model
from rtcue.similar.search import find
from rtcue.similar.song import describe
from tools.benchmark.timing import RTCUE, Row, interleaved, run, write_long_wav

SONG_S, ENTRIES = 180, 100_000


def index() -> Iterator[Row]:
    """Analysing a stereo song for an index, with decoding and beat tracking, on one core."""
    model = load_model()
    with TemporaryDirectory() as folder:
        wav = write_long_wav(Path(folder, "song.wav"), SONG_S)
        soundfile.write(wav.with_suffix(".mp3"), *soundfile.read(wav, dtype="float32"))
        jobs = {
            kind: partial(describe, wav.with_suffix(f".{kind}"), model) for kind in ("wav", "mp3")
        }
        for kind, took_s in interleaved(jobs, 3, time.process_time).items():
            what, speed = f"index a {SONG_S} s {kind}", SONG_S / took_s
            yield Row(what, f"{took_s:.2f} s", speed, "x real time", 75, more_is_better=True)


def search() -> Iterator[Row]:
    """A search of 100,000 entries, with opening the index and the model."""
    model, rng = load_model(), np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        query, file = write_long_wav(Path(folder, "song.wav"), 30), Path(folder, "index")
        vectors, bpm = describe(query, model)
        entries = {query: Entry(stamp(query), bpm, vectors, current_analysis())}
        for row in range(1, ENTRIES):
            shuffled = {aspect: rng.permutation(vector) for aspect, vector in vectors.items()}
            path = Path(folder, f"{row}.flac")
            path.touch()
            entries[path] = Entry((row, 0), bpm, shuffled, current_analysis())
        write_index(file, Origin.of(model, None), entries)
        job = partial(find, query, file, "both", 10, None)
        took_s = interleaved({"find": job}, 9, time.process_time)["find"]
        size = f"index of {file.stat().st_size / 1e6:.0f} MB"
        yield Row(f"search {ENTRIES:,} entries", size, 1000 * took_s, "ms", 50)
        job = partial(run, *RTCUE, "similar", "find", query, "--index", file)
        yield Row(
            "rtcue similar find", "by the wall clock", interleaved({"find": job}, 3)["find"], "s"
        )
