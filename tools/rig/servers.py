"""Private sound servers, and the JACK clients that play the band and log the clock."""

import os
import secrets
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import jack
import numpy as np

from rtcue.synth import Music
from tools.rig.programs import Program, hurry_this_thread, wait_for

RATE_HZ = 48000

jack.set_error_function(lambda _: None)
jack.set_info_function(lambda _: None)


class JackServer(Program):
    """It waits for slow clients, so that a busy machine delays a cycle but never skips one."""

    started: ClassVar[list["JackServer"]] = []
    """Those whose lost time counts for the present test."""

    def __init__(self, period: int = 128, name: str = "") -> None:
        self.name = name or f"rtcue-rig-{secrets.token_hex(3)}"
        self.env = {
            "JACK_DEFAULT_SERVER": self.name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
        }
        driver = ["-d", "dummy", "-r", RATE_HZ, "-p", period]
        super().__init__(["jackd", "-n", self.name, "-S", "-R", "-P", 70, *driver], self.env)
        self._watch = wait_for(self._answers, "jackd")
        self._counted_from, self._first_lag_s, self._lost_s = 0, self._lag_s(), 0.0

    def _lag_s(self) -> float:
        return time.perf_counter() - self._watch.frame_time / RATE_HZ

    def count_lost_time(self) -> None:
        """From now on. Clients that start hold the server up, which harms nothing."""
        self._counted_from, self._first_lag_s = len(self.errors), self._lag_s()
        self.started.append(self)

    @property
    def lost_s(self) -> float:
        """How far its frames have slipped against the host, if its own log says that they did."""
        if self._watch and any("XRun" in line for line in self.errors[self._counted_from :]):
            self._lost_s = abs(self._lag_s() - self._first_lag_s)
        return self._lost_s

    def end(self, how: signal.Signals | None = signal.SIGINT, timeout_s: float = 60) -> int:
        if self._watch:
            self._lost_s = self.lost_s
            self._watch.close()
            self._watch = None
        return super().end(how, timeout_s)

    def __enter__(self) -> Self:
        hurry_this_thread()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        super().__exit__()

    def _answers(self) -> Any:
        with suppress(jack.JackError):
            return self.client("watchdog")

    def client(self, name: str) -> Any:
        return jack.Client(name, use_exact_name=True, no_start_server=True, servername=self.name)

    def connect(self, source: str, destination: str, timeout_s: float = 60) -> None:
        """Each is a regular expression for a port's name."""
        patchbay = self.client("patchbay")
        try:
            wait_for(lambda: _joins(patchbay, source, destination), source, timeout_s)
        finally:
            patchbay.close()


def _joins(patchbay: Any, source: str, destination: str) -> bool:
    """A client's ports are listed before it is active, and until then they take no connection."""
    with suppress(IndexError, jack.JackError):
        patchbay.connect(patchbay.get_ports(source)[0], patchbay.get_ports(destination)[0])
        return True
    return False


class Client:
    """A client that can be unplugged and plugged in again under the same name."""

    client: Any = None

    def __init__(self, server: JackServer, name: str) -> None:
        self.server, self.name = server, name

    def plug(self) -> None:
        self.client = self.server.client(self.name)
        self._register()
        self.client.set_process_callback(self._process)
        self.client.activate()

    def unplug(self) -> None:
        if self.client:
            self.client.deactivate()
            self.client.close()
            self.client = None

    def _register(self) -> None:
        raise NotImplementedError

    def _process(self, frames: int) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        self.plug()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()


class Band(Client):
    """An audio input called `band`. It plays by JACK's frame count, in a loop, once told to."""

    def __init__(self, server: JackServer, music: Music, channel: int = 1, channels: int = 1):
        super().__init__(server, "band")
        self.music, self._channel, self._channels = music, channel, channels
        self.start_frame: int | None = None

    def play(self) -> None:
        self.start_frame = self.client.frame_time + RATE_HZ // 10
        self.server.count_lost_time()

    @property
    def played_s(self) -> float:
        return (self.client.frame_time - self.start_frame) / RATE_HZ

    def _register(self) -> None:
        ports = [self.client.outports.register(f"out_{n + 1}") for n in range(self._channels)]
        self._port = ports[self._channel - 1]

    def _process(self, frames: int) -> None:
        out = self._port.get_array()
        at = -1 if self.start_frame is None else self.client.last_frame_time - self.start_frame
        if at < 0:
            out[:] = 0
        else:
            at %= len(self.music.samples)
            head = self.music.samples[at : at + frames]
            out[: len(head)], out[len(head) :] = head, self.music.samples[: frames - len(head)]

    def errors_ms(self, frames: np.ndarray) -> np.ndarray:
        """Each frame minus the nearest true beat."""
        loop_s = self.music.duration_s
        times_s = (frames - self.start_frame) / RATE_HZ % loop_s
        apart_s = (times_s[:, None] - self.music.beats_s + loop_s / 2) % loop_s - loop_s / 2
        return 1000 * apart_s[np.arange(len(frames)), np.abs(apart_s).argmin(axis=1)]


class Desk(Client):
    """A MIDI port called `NAME:in`, which logs each message with its frame."""

    def __init__(self, server: JackServer, name: str = "desk") -> None:
        super().__init__(server, name)
        self.log: list[tuple[int, bytes]] = []

    def _register(self) -> None:
        self._port = self.client.midi_inports.register("in")

    def _process(self, frames: int) -> None:
        for offset, data in self._port.incoming_midi_events():
            self.log.append((self.client.last_frame_time + offset, bytes(data)))

    def others(self) -> list[bytes]:
        """All but the ticks."""
        return [data for _, data in self.log[:] if data != b"\xf8"]

    def ticks(self, after: bytes = b"") -> np.ndarray:
        """The frames of the ticks; with `after`, of those since that message first came."""
        log = self.log[:]
        first = next((i for i, (_, data) in enumerate(log) if data == after or not after), len(log))
        return np.array([frame for frame, data in log[first:] if data == b"\xf8"])


class Ear(Client):
    """An audio output called `ear`, which keeps what it is sent."""

    def __init__(self, server: JackServer) -> None:
        super().__init__(server, "ear")
        self._cycles: list[tuple[int, bytes]] = []

    def _register(self) -> None:
        self._port = self.client.inports.register("in")

    def _process(self, frames: int) -> None:
        self._cycles.append((self.client.last_frame_time, bytes(self._port.get_buffer())))

    def sound(self) -> tuple[int, np.ndarray]:
        """The first frame, and the samples from there on."""
        cycles = self._cycles[:]
        first = cycles[0][0]
        samples = np.zeros(cycles[-1][0] - first + len(cycles[-1][1]) // 4, np.float32)
        for frame, data in cycles:
            samples[frame - first :][: len(data) // 4] = np.frombuffer(data, np.float32)
        return first, samples

    def clicks(self) -> tuple[np.ndarray, np.ndarray]:
        """The frame on which each click begins, and its pitch in Hz."""
        first, samples = self.sound()
        loud = np.flatnonzero(np.abs(samples) > 0.1 * np.abs(samples).max())
        starts = loud[np.diff(loud, prepend=-RATE_HZ) > RATE_HZ // 10]
        starts = starts[starts < len(samples) - 1024]
        spectra = np.abs(np.fft.rfft(samples[starts[:, None] + np.arange(1024)], 4096))
        return first + starts, spectra.argmax(axis=1) * RATE_HZ / 4096


class PulseServer(Program):
    """A null sink, whose monitor PortAudio hears as the device `pulse`."""

    def __init__(self, folder: Path) -> None:
        socket = folder / "pulse.sock"
        self.env = {"PULSE_SERVER": f"unix:{socket}", "PULSE_SOURCE": "nul.monitor"}
        private = {name: str(folder) for name in ("HOME", "XDG_RUNTIME_DIR", "PULSE_RUNTIME_PATH")}
        modules = [
            f"module-native-protocol-unix socket={socket} auth-anonymous=1",
            f"module-null-sink sink_name=nul rate={RATE_HZ} norewinds=1",
        ]
        flags = ["-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"]
        no_bus = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus"}
        super().__init__(
            ["pulseaudio", *flags, *(f"--load={each}" for each in modules)],
            private | no_bus,
        )
        wait_for(self._answers, "pulseaudio")

    def _answers(self) -> bool:
        command = ["pactl", "list", "short", "sinks"]
        return (
            b"nul" in subprocess.run(command, env=os.environ | self.env, capture_output=True).stdout
        )

    def play(self, path: Path) -> Program:
        return Program(["paplay", "-d", "nul", path], self.env)
