"""Private sound servers, and the JACK clients that play the band and log the clock."""

import os
import secrets
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import jack
import numpy as np

from rtcue.synth import Music
from tools.rig.programs import Program, hurry_this_thread, wait_for

RATE_HZ = 48000

jack.set_error_function(lambda _: None)
jack.set_info_function(lambda _: None)


class JackServer(Program):
    """It waits for slow clients, so that a busy machine delays a cycle but never skips one."""

    def __init__(self, period: int = 128, name: str = "") -> None:
        self.name = name or f"rtcue-rig-{secrets.token_hex(3)}"
        self.env = {
            "JACK_DEFAULT_SERVER": self.name,
            "JACK_NO_START_SERVER": "1",
            "JACK_NO_AUDIO_RESERVATION": "1",
        }
        driver = ["-d", "dummy", "-r", RATE_HZ, "-p", period]
        super().__init__(["jackd", "-n", self.name, "-S", "-R", "-P", 70, *driver], self.env)
        wait_for(self._answers, "jackd").close()

    def __enter__(self) -> Self:
        hurry_this_thread()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        super().__exit__()

    def _answers(self) -> Any:
        with suppress(jack.JackError):
            return self.client("probe")

    def client(self, name: str) -> Any:
        return jack.Client(name, use_exact_name=True, no_start_server=True, servername=self.name)

    def connect(self, source: str, destination: str) -> None:
        """Each is a regular expression for a port's name."""
        patchbay = self.client("patchbay")
        try:
            wait_for(lambda: patchbay.get_ports(source) and patchbay.get_ports(destination), source)
            patchbay.connect(patchbay.get_ports(source)[0], patchbay.get_ports(destination)[0])
        finally:
            patchbay.close()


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
        self._start_s = time.perf_counter() + 0.1

    @property
    def lost_s(self) -> float:
        """How far JACK's frames have fallen behind the host. They stop while the machine stalls."""
        played_s = (self.client.frame_time - self.start_frame) / RATE_HZ
        return max(time.perf_counter() - self._start_s - played_s, 0)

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
            ["pulseaudio", *flags, *(f"--load={each}" for each in modules)], private | no_bus
        )
        wait_for(self._answers, "pulseaudio")

    def _answers(self) -> bool:
        command = ["pactl", "list", "short", "sinks"]
        return (
            b"nul" in subprocess.run(command, env=os.environ | self.env, capture_output=True).stdout
        )

    def play(self, path: Path) -> Program:
        return Program(["paplay", "-d", "nul", path], self.env)
