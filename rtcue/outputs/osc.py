"""OSC over UDP: beats, bars, tempo, lock state, phase, cues and the signals for lights."""

import math
import re
import socket
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import ClassVar

from pythonosc.osc_bundle_builder import OscBundleBuilder
from pythonosc.osc_message_builder import OscMessageBuilder

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.config.tracker import check_range
from rtcue.devices.clock import Clock
from rtcue.devices.names import parse_address, resolve
from rtcue.errors import RtcueError
from rtcue.events import Beat, Lock
from rtcue.outputs.base import Port, Step
from rtcue.outputs.extras import HITS, LEVELS, SECTIONS
from rtcue.outputs.signals import (
    PHRASE_BARS,
    PHRASES,
    SUBDIVISION_LIMITS,
    USUAL_SUBDIVISIONS,
    Signal,
    SignalOutput,
)

_BUNDLE_AHEAD_S = 0.02
# UDP loses messages and receivers start late, so the state is repeated.
_STATE_EVERY_S = 1.0


class UdpPort(Port):
    default_port: ClassVar[int] = 0
    _socket: socket.socket | None = None

    def __init__(self, to: str) -> None:
        self._host, self._port = parse_address(to, self.default_port)
        super().__init__(f"{self._host}:{self._port}")

    def open(self) -> None:
        family, self._address = resolve(self._host, self._port)
        # Left unconnected, it does not fail while the receiver is not running.
        self._socket = socket.socket(family, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self._socket.setblocking(False)

    def send(self, message: bytes, at_s: float) -> None:
        assert self._socket is not None
        with suppress(BlockingIOError):
            self._socket.sendto(message, self._address)

    def close(self) -> None:
        if self._socket:
            self._socket.close()


@dataclass(frozen=True)
class Addresses:
    """An empty address turns its message off."""

    beat: str = "/rtcue/beat"
    bar: str = "/rtcue/bar"
    tempo: str = "/rtcue/tempo"
    lock: str = "/rtcue/lock"
    phase: str = "/rtcue/phase"
    cues: str = "/rtcue/cues"
    start: str = "/rtcue/start"
    stop: str = "/rtcue/stop"
    song: str = "/rtcue/song"
    phrase: str = "/rtcue/phrase"
    # These are sent only if they are given an address, or with `lights`.
    subdivision: str | None = None
    level: str | None = None
    kick: str | None = None
    snare: str | None = None
    breakdown: str | None = None
    drop: str | None = None

    def __post_init__(self) -> None:
        for key, address in asdict(self).items():
            if not re.fullmatch(r"(/[!-~]{1,200})?", address or ""):
                raise RtcueError(
                    f"{key} must be an OSC address such as /rtcue/{key}, in ASCII and "
                    f"without spaces, not {address!r}"
                )


@dataclass(frozen=True)
class OscOptions:
    addresses: Addresses = field(default_factory=Addresses)
    bundles: bool = False
    phase_hz: float = 30.0
    lights: bool = False
    subdivisions: int | None = None

    def __post_init__(self) -> None:
        check_range("subdivisions", self.subdivisions or 0, SUBDIVISION_LIMITS)
        check_range("phase_hz", self.phase_hz, (1, 200))


def osc_message(address: str, *values: int | float | str) -> OscMessageBuilder:
    builder = OscMessageBuilder(address)
    for value in values:
        builder.add_arg(value)
    return builder


def _signal_addresses(options: OscOptions) -> dict[str, str]:
    """By the signal's name, for those that are sent."""

    def address(key: str) -> str:
        given = getattr(options.addresses, key)
        is_asked = options.lights or (key == "subdivision" and bool(options.subdivisions))
        return f"/rtcue/{key}" * is_asked if given is None else given

    found = {
        key: address(key)
        for key in ("bar", "start", "stop", "song", "subdivision", *HITS, *SECTIONS)
    }
    if root := address("phrase"):
        found |= {name: f"{root}/{bars}" for name, bars in zip(PHRASES, PHRASE_BARS, strict=True)}
    if root := address("level"):
        found |= {name: f"{root}/{name}" for name in LEVELS}
    return {name: each for name, each in found.items() if each}


class Osc(SignalOutput):
    options_type = OscOptions
    port_type = UdpPort

    def __init__(self, settings: OutputSettings, clock: Clock) -> None:
        super().__init__(settings, clock)
        self._addresses = _signal_addresses(self.options)
        self.wanted = frozenset(self._addresses)
        given = self.options.subdivisions
        self.subdivisions = USUAL_SUBDIVISIONS if given is None else given

    @property
    def ahead_s(self) -> float:
        return _BUNDLE_AHEAD_S if self.options.bundles else 0.0

    def begin(self, schedule: Schedule, now_s: float) -> None:
        super().begin(schedule, now_s)
        self._beat: Beat | None = None
        self._origin_s = schedule.origin_s
        self._lock: Lock | None = None
        self._state_s = self._phase_s = -math.inf

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        self._origin_s = schedule.origin_s
        steps = super().steps(schedule, now_s)
        state_s = max(self._state_s + _STATE_EVERY_S, now_s)
        state_s = state_s if schedule.lock is self._lock else now_s
        steps.append(Step(state_s, partial(self._send_state, schedule, state_s), is_timed=False))
        is_sure = schedule.confidence >= self.settings.min_confidence
        if self._beat and self.options.addresses.phase and is_sure:
            phase_s = max(self._phase_s + 1 / self.options.phase_hz, now_s)
            act = partial(self._send_phase, self._beat, phase_s)
            steps.append(Step(phase_s, act, is_timed=False))
        return steps

    def on_beat(self, beat: Beat) -> None:
        addresses, at_s = self.options.addresses, beat.time_s
        self._send(addresses.beat, at_s, beat.beat_in_bar, float(beat.bpm), float(beat.confidence))
        super().on_beat(beat)
        self._send(addresses.tempo, at_s, float(beat.bpm))
        self._beat = beat

    def on_signal(self, signal: Signal) -> None:
        self._send(self._addresses[signal.name], signal.time_s, *signal.values)

    def _send_phase(self, beat: Beat, time_s: float) -> None:
        self._phase_s = time_s
        # It waits just short of 1 for a late beat, so that it wraps only when a beat is sent.
        phase = min(max((time_s - beat.time_s) * beat.bpm / 60, 0.0), 0.9999)
        bar_phase = (beat.beat_in_bar - 1 + phase) / beat.beats_per_bar if beat.beat_in_bar else 0.0
        self._send(self.options.addresses.phase, time_s, float(phase), float(bar_phase))

    def _send_state(self, schedule: Schedule, time_s: float) -> None:
        self._lock, self._state_s = schedule.lock, time_s
        self._send(self.options.addresses.lock, time_s, schedule.lock.value)
        if schedule.lock is Lock.LISTENING:
            self._beat = None
        elif schedule.cues:
            pairs = [(cue.name, float(cue.weight)) for cue in schedule.cues]
            self._send(self.options.addresses.cues, time_s, *(x for pair in pairs for x in pair))

    def finish(self, now_s: float) -> None:
        super().finish(now_s)
        self._send(self.options.addresses.lock, now_s, Lock.LISTENING.value)

    def _send(self, address: str, time_s: float, *values: int | float | str) -> None:
        if not address:
            return
        message = osc_message(address, *values).build()
        if not self.options.bundles:
            self.send(message.dgram, time_s)
            return
        wall_s = self.clock.unix_time_s(self._origin_s + time_s + self.offset_s)
        bundle = OscBundleBuilder(wall_s)  # type: ignore[arg-type]  # It keeps the fraction.
        bundle.add_content(message)
        self.send(bundle.build().dgram, time_s)
