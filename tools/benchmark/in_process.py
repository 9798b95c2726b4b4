"""The Python interfaces: `Tracker.process` against aubio, and the features against librosa."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import rtcue
from rtcue.core.units import HOP_S, HOP_SAMPLES, RATE_HZ
from tools.benchmark.timing import CLIP_S, Row, interleaved, music

_ROUNDS = 7
_HOPS = CLIP_S / HOP_S
# Limit and goal, as multiples of aubio's time.
_HOP_TARGETS = {"default": (1.5, 1), "light": (0.33, 0.2), "paper": (None, None)}


def _blocks(samples: np.ndarray, frames: int) -> list[np.ndarray]:
    return list(samples[: len(samples) // frames * frames].reshape(-1, frames, *samples.shape[1:]))


def _feeder(
    process: Callable[[np.ndarray], object], blocks: list[np.ndarray]
) -> Callable[[], None]:
    def feed() -> None:
        for block in blocks:
            process(block)

    return feed


def _tracking(
    preset: str = "default", rate_hz: int = RATE_HZ, frames: int = HOP_SAMPLES, channels: int = 1
) -> Callable[[], None]:
    mono = music(rate_hz).samples
    samples = mono if channels == 1 else np.c_[mono, 0.8 * mono]
    return _feeder(rtcue.Tracker(rate_hz, preset).process, _blocks(samples, frames))


def _hop_us(jobs: dict) -> dict:
    """CPU time for each hop's worth of audio."""
    return {k: 1e6 * s / _HOPS for k, s in interleaved(jobs, _ROUNDS, time.thread_time).items()}


def hop() -> Iterator[Row]:
    """Tracker.process on hops at 44.1 kHz, against aubio."""
    from tools.peers.trackers import new_aubio

    jobs = {preset: _tracking(preset) for preset in _HOP_TARGETS}
    took = _hop_us(jobs | {"aubio": _feeder(new_aubio(), _blocks(music().samples, HOP_SAMPLES))})
    for preset, targets in _HOP_TARGETS.items():
        times = f"{took[preset]:.1f} us, aubio {took['aubio']:.1f} us"
        yield Row(
            f"process a hop, {preset}", times, took[preset] / took["aubio"], "x aubio", *targets
        )


def dry_run() -> Iterator[Row]:
    """DryRun.process, which adds the clock and its MIDI bytes to the tracker."""
    jobs = {
        frames: _feeder(rtcue.DryRun(RATE_HZ).process, _blocks(music().samples, frames))
        for frames in (HOP_SAMPLES, 4096)
    }
    for frames, took_s in interleaved(jobs, 3, time.thread_time).items():
        what = f"DryRun, {frames} frames"
        yield Row(what, f"{took_s:.2f} s", CLIP_S / took_s, "x real time", 100, None, True)


def map_beats() -> Iterator[Row]:
    """map_beats, on a clip and on ten minutes."""
    clip = music().samples
    jobs = {n: partial(rtcue.map_beats, np.tile(clip, n), RATE_HZ) for n in (1, 20)}
    for clips, took_s in interleaved(jobs, 3, time.thread_time).items():
        what, speed = f"map_beats, {clips * CLIP_S:g} s", clips * CLIP_S / took_s
        yield Row(what, f"{took_s:.2f} s", speed, "x real time", 100, 300, True)


def rates() -> Iterator[Row]:
    """Stereo at 48 and 96 kHz, against mono hops at 44.1 kHz."""
    for preset in ("default", "light"):
        shapes = [(rate_hz, frames) for rate_hz in (48000, 96000) for frames in (512, 4096)]
        jobs = {shape: _tracking(preset, *shape, channels=2) for shape in shapes}
        took = _hop_us(jobs | {"hop": _tracking(preset)})
        for shape in shapes:
            what = f"process stereo, {preset}, {shape[0] // 1000} kHz, {shape[1]} frames"
            times = f"{took[shape]:.1f} us, mono {took['hop']:.1f} us"
            yield Row(what, times, took[shape] / took["hop"], "x mono", 2, 1.3)


def blocks() -> Iterator[Row]:
    """What each further call costs, with blocks of 64."""
    calls = HOP_SAMPLES // 64
    for channels, layout in ((1, "mono"), (2, "stereo")):
        took = _hop_us({n: _tracking(frames=n, channels=channels) for n in (64, HOP_SAMPLES)})
        times = f"{took[64]:.1f} us, by hops {took[HOP_SAMPLES]:.1f} us"
        extra_us = (took[64] - took[HOP_SAMPLES]) / (calls - 1)
        yield Row(f"process 64 frames, {layout}", times, extra_us, "us more a call", 3, 1)


def slowest() -> Iterator[Row]:
    """The slowest hops of an hour, with silences between songs, by the wall clock."""
    process, clock = rtcue.Tracker(RATE_HZ).process, time.perf_counter
    song = _blocks(music().samples, HOP_SAMPLES)
    stream = (5 * song + [np.zeros(HOP_SAMPLES, np.float32)] * len(song)) * (600 // CLIP_S)
    took_ms = np.empty(len(stream))
    for index, block in enumerate(stream):
        start_s = clock()
        process(block)
        took_ms[index] = 1000 * (clock() - start_s)
    times = f"median {np.median(took_ms):.3f}, worst {took_ms.max():.2f} ms"
    yield Row("slowest hop in an hour, p99.9", times, np.percentile(took_ms, 99.9), "ms", 0.5, 0.2)


def features() -> Iterator[Row]:
    """Extracting FS18, against librosa's nearest equivalent."""
    from tools.peers.librosa_fs18 import librosa_fs18

    for duration_s, rounds in ((3, 9), (600, 3)):
        samples = np.resize(music().samples, duration_s * RATE_HZ)
        jobs = {
            "rtcue": partial(rtcue.frame_features, samples, RATE_HZ, "FS18"),
            "librosa": partial(librosa_fs18, samples),
        }
        ours_s, theirs_s = interleaved(jobs, rounds, time.process_time).values()
        times = f"{ours_s:.3f} s, librosa {theirs_s:.3f} s"
        yield Row(f"FS18 of {duration_s} s", times, theirs_s / ours_s, "x as fast", 2, None, True)
