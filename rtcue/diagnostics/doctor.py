"""Checks of this computer. Each warning or fault says how to fix it."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from rtcue.devices.audio import audio_devices, import_sounddevice
from rtcue.devices.awake import kept_awake
from rtcue.devices.midi import midi_ports
from rtcue.errors import RtcueError
from rtcue.live.capture import Capture
from rtcue.live.runner import Live
from rtcue.live.source import Playback

OK, WARNING, FAULT = "ok", "warning", "fault"

_LISTEN_S = 2.0
_CLOCK_S = 4.0
_QUIET_DB = -60.0
_JITTER_MS = 1.0


class Finding(NamedTuple):
    topic: str
    verdict: str
    text: str


def _attempt(topic: str, verdict_if_not: str, check: Callable[[], tuple[str, str]]) -> Finding:
    try:
        return Finding(topic, *check())
    except RtcueError as error:
        return Finding(topic, verdict_if_not, str(error))


def _portaudio() -> tuple[str, str]:
    return OK, import_sounddevice().get_portaudio_version()[1]


def _audio_inputs() -> tuple[str, str]:
    names = [each.name for each in audio_devices()]
    return (OK, ", ".join(names)) if names else (FAULT, "none; connect a microphone or interface")


def _midi_outputs() -> tuple[str, str]:
    advice = "name a loopMIDI port" if sys.platform == "win32" else "use --midi virtual"
    names = midi_ports()
    return (OK, ", ".join(names)) if names else (WARNING, f"none; connect one, or {advice}")


def _extras() -> tuple[str, str]:
    modules = {"link": "aalink", "jack": "jack"}
    return OK, "; ".join(
        f"{extra} is installed"
        if find_spec(module)
        else f"for --{extra}, run pip install '.[{extra}]' in rtcue's folder"
        for extra, module in modules.items()
    )


def _sleep() -> tuple[str, str]:
    with kept_awake() as has_agreed:
        if has_agreed.result():
            return OK, "held off during a show"
    return WARNING, "cannot be held off; if this computer sleeps when left alone, turn that off"


def judge_level(name: str, samples: np.ndarray) -> tuple[str, str]:
    """A verdict on (frames, channels) from an input."""
    peaks = np.abs(np.nan_to_num(samples)).max(axis=0, initial=0)
    if not peaks.any():
        return FAULT, (
            f"{name} gives exact zeros; access may be denied, so allow this terminal the "
            "microphone in the system's privacy settings, or unmute the input"
        )
    peak_db = 20 * math.log10(peaks.max())
    text = f"{name} peaks at {peak_db:.0f} dBFS"
    if peaks.max() >= 0.99:
        return WARNING, f"{text} and clips; turn its gain down"
    if peak_db < _QUIET_DB:
        return WARNING, f"{text}; play something, or turn its gain up"
    return OK, text


def _level(part: str, channels: Sequence[int]) -> tuple[str, str]:
    with Capture(part, channels) as capture:
        end_s, blocks = time.perf_counter() + _LISTEN_S, []
        while time.perf_counter() < end_s:
            blocks.append(capture.read())
        if capture.is_away:
            return FAULT, f"{capture.name} stopped; check its cable and its driver"
    return judge_level(capture.name, np.concatenate(blocks))


def _clock(on_compile: Callable[[], object]) -> Iterator[Finding]:
    """The real clock process is timed, with analysis running beside it."""
    from rtcue.core.kernel import CACHE_FOLDER
    from rtcue.tracker import is_compiled

    noise = np.random.default_rng(0).uniform(-0.1, 0.1, (round(_CLOCK_S * 48000), 1))
    source = Playback("noise", 48000, 1, [noise.astype(np.float32)])
    with Live(source=source, outputs=[{"kind": "none"}], on_compile=on_compile) as live:
        live.wait()
    if is_compiled():
        yield Finding("kernels", OK, f"compiled, and kept in {CACHE_FOLDER}")
    else:
        mend = (
            f"compiled anew at every start, as {CACHE_FOLDER} is full or cannot be written; "
            "set RTCUE_CACHE_DIR to another folder"
        )
        yield Finding("kernels", WARNING, mend)
    (clock,) = live.senders
    if clock.is_realtime:
        yield Finding("real-time priority", OK, "granted")
    else:
        mend = (
            "refused, so other programs can delay ticks; add '@audio - rtprio 95' to "
            "/etc/security/limits.d/audio.conf, join the group audio and log in again"
        )
        yield Finding("real-time priority", WARNING, mend if sys.platform == "linux" else "refused")
    if clock.lateness.quantile_ms(0.99) <= _JITTER_MS:
        yield Finding("clock jitter", OK, str(clock.lateness))
    else:
        mend = "get real-time priority, close other programs and turn off power saving"
        yield Finding("clock jitter", WARNING, f"{clock.lateness}; {mend}")


def examine(
    part: str = "", channels: Sequence[int] = (), on_compile: Callable[[], object] = lambda: None
) -> Iterator[Finding]:
    """The findings, each as soon as it is known."""
    yield (library := _attempt("PortAudio", FAULT, _portaudio))
    if library.verdict == OK:
        yield _attempt("audio inputs", FAULT, _audio_inputs)
        yield _attempt("input level", FAULT, partial(_level, part, channels))
    yield _attempt("MIDI outputs", WARNING, _midi_outputs)
    yield _attempt("extras", WARNING, _extras)
    yield _attempt("sleep", WARNING, _sleep)
    try:
        yield from _clock(on_compile)
    except RtcueError as error:
        yield Finding("clock jitter", FAULT, str(error))
