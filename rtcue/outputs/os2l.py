"""OS2L: beats as JSON over TCP, for QLC+ and other lighting programs."""

import json
import socket
from contextlib import suppress

from rtcue.clock.schedule import Schedule
from rtcue.devices.names import choose, parse_address, resolve
from rtcue.devices.services import find_services
from rtcue.errors import RtcueError
from rtcue.events import Beat
from rtcue.outputs.base import BeatOutput, Port

AUTO = "auto"

_SERVICE = "_os2l._tcp"
_QLC_PORT = 9996
_CONNECT_S = 1.0
_UNANSWERED_MS = 2000
_CHANGE_BPM = 1.0


class TcpPort(Port):
    """`to` is HOST:PORT; or a HOST, `auto` or `auto:NAME`, for which the port is looked for."""

    may_be_absent = True
    _socket: socket.socket | None = None

    def __init__(self, to: str) -> None:
        word, _, self._part = to.partition(":")
        self._is_anywhere = word.strip().casefold() == AUTO
        self._host, self._port = parse_address("" if self._is_anywhere else to, _QLC_PORT)
        # Without a port of its own, the address would change with the default.
        self._may_search = self._is_anywhere or parse_address(to, _QLC_PORT + 1)[1] != self._port
        super().__init__(to.strip() if self._is_anywhere else f"{self._host}:{self._port}")

    def open(self) -> None:
        try:
            if self._is_anywhere and self._part:
                raise ConnectionRefusedError
            self._connect(*resolve(self._host, self._port))
        except OSError:
            if not self._may_search:
                raise
            self._connect_to_announced()

    def _connect_to_announced(self) -> None:
        """A host that was named is kept to, and among several programs none is guessed at."""
        services = find_services(_SERVICE)
        if not self._is_anywhere:
            host = resolve(self._host, self._port)[1][0]
            services = [x._replace(addresses=(host,)) for x in services if host in x.addresses]
        if not services:
            raise RtcueError(f"no program answers at port {_QLC_PORT} or announces itself")
        part = self._part if self._is_anywhere else ""
        service = services[choose("OS2L program", part, [each.name for each in services])]
        for address in service.addresses:
            with suppress(OSError):
                return self._connect(socket.AF_INET, (address, service.port))
        raise RtcueError(f"{service.name!r} announces port {service.port}, but does not answer")

    def _connect(self, family: socket.AddressFamily, address: tuple) -> None:
        self.close()
        self._socket = link = socket.socket(family, socket.SOCK_STREAM)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            # Otherwise a pulled cable goes unseen for minutes, and stale beats arrive in a heap.
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _UNANSWERED_MS)
        link.settimeout(_CONNECT_S)
        link.connect(address)
        link.setblocking(False)

    def check(self, schedule: Schedule) -> None:
        assert self._socket is not None
        # Programs send feedback about their buttons, which must not pile up.
        with suppress(BlockingIOError):
            if not self._socket.recv(65536):
                raise RtcueError("the program closed the connection")

    def send(self, message: bytes, at_s: float) -> None:
        assert self._socket is not None
        self._socket.sendall(message)

    def close(self) -> None:
        if self._socket:
            self._socket.close()


class Os2l(BeatOutput):
    port_type = TcpPort

    def begin(self, schedule: Schedule, now_s: float) -> None:
        super().begin(schedule, now_s)
        self._position = -1
        self._bpm = 0.0

    def on_beat(self, beat: Beat) -> None:
        self._position += 1
        # Receivers find the bar from `pos`, so it skips ahead when the bar lines move.
        skip = (
            (beat.beat_in_bar - 1 - self._position) % beat.beats_per_bar if beat.beat_in_bar else 0
        )
        self._position += skip
        change = bool(skip) or abs(beat.bpm - self._bpm) > _CHANGE_BPM
        self._bpm = beat.bpm if change else self._bpm
        event = {
            "evt": "beat",
            "change": change,
            "pos": self._position,
            "bpm": round(beat.bpm, 2),
            "strength": round(beat.confidence, 2),
        }
        self.send(json.dumps(event).encode() + b"\n", beat.time_s)
