"""OSC in: `/rtcue/CONTROL` with the control's values."""

import errno
import re
import select
import socket
from collections.abc import Iterator

from pythonosc.osc_message import OscMessage, ParseError
from pythonosc.parsing import osc_types

from rtcue.controls import value_count
from rtcue.errors import RtcueError
from rtcue.ui.desk import Desk
from rtcue.ui.listener import POLL_S, Listener, bind

WAY = "OSC"
MAX_PACKET_BYTES = 2048

_PREFIX = "/rtcue/"
_BUNDLE_MARK = b"#bundle\0"
_BUNDLE_HEAD_BYTES = 16
# python-osc logs a type that it does not know, and reads on. "I" is OSC 1.1's impulse.
_MESSAGE_HEAD = re.compile(rb"(/rtcue/\w{1,32}\0+)(?:$|,(?:(I)|[ihfdsTFN]*)\0)")


def messages_in(packet: bytes) -> Iterator[tuple[str, list[object]]]:
    """Each control's name and values. Raises RtcueError at the first thing that is not one."""
    if len(packet) > MAX_PACKET_BYTES:
        raise RtcueError(f"a packet is over {MAX_PACKET_BYTES} bytes")
    try:
        if packet.startswith(_BUNDLE_MARK):
            for element in _elements(packet):
                yield from messages_in(element)
        elif head := _MESSAGE_HEAD.match(packet):
            message = OscMessage(head[1] if head[2] else packet)
            yield _control_at(message.address), message.params
        else:
            raise RtcueError(f"expected {_PREFIX}CONTROL with numbers or text")
    except (ParseError, osc_types.ParseError, UnicodeDecodeError):
        raise RtcueError("a message is cut short or garbled") from None


def _control_at(address: str) -> str:
    name = address.removeprefix(_PREFIX).lower()
    if name == "tempo":
        # A receiver that echoes what it gets would pin the tempo where it stands.
        raise RtcueError(f"{address} is what rtcue sends; to set it, use {_PREFIX}set_tempo")
    return "tempo" if name == "set_tempo" else name


def _elements(bundle: bytes) -> list[bytes]:
    """python-osc's own reader never returns from an element whose size is negative."""
    elements: list[bytes] = []
    start = _BUNDLE_HEAD_BYTES
    while start < len(bundle) or not elements:
        size, start = osc_types.get_int(bundle, start)
        if not 0 < size <= len(bundle) - start:
            raise RtcueError("a bundle is cut short or garbled")
        elements.append(bundle[start : start + size])
        start += size
    return elements


class OscIn(Listener):
    """Acts on each message as it arrives, whatever its time tag says."""

    def __init__(self, desk: Desk, address: str) -> None:
        super().__init__(WAY, desk)
        self._socket = bind("OSC in", address, socket.SOCK_DGRAM)

    def listen(self) -> None:
        if not select.select([self._socket], [], [], POLL_S)[0]:
            return
        try:
            self._obey(self._socket.recv(MAX_PACKET_BYTES + 1))
        except RtcueError as error:
            self.desk.drop(WAY, str(error))
        except OSError as error:
            # Windows refuses an overlong packet where others cut it.
            if error.errno == getattr(errno, "WSAEMSGSIZE", errno.EMSGSIZE):
                self.desk.drop(WAY)

    def _obey(self, packet: bytes) -> None:
        for name, values in list(messages_in(packet)):
            values = [value for value in values if value is not None]
            is_button = value_count(name) == 0
            if is_button and len(values) == 1 and isinstance(values[0], int | float):
                # A button on a control surface sends 1 when pressed, and 0 when let go.
                if values[0] > 0:
                    self.desk.send(WAY, name)
            else:
                self.desk.send(WAY, name, values)

    def close(self) -> None:
        self._socket.close()
