"""Turning what a performer types into a device's name or a network address."""

import re
import socket
from collections import Counter
from collections.abc import Sequence

from rtcue.errors import RtcueError

LOOPBACK = "127.0.0.1"


def choose(what: str, part: str, names: Sequence[str], others: Sequence[str] = ()) -> int:
    """The index of the name that equals `part`, or else of the only one that holds it.

    Letter case does not count. `others` are further choices, for the error message.
    """
    wanted = part.strip().casefold()
    matches = [index for index, name in enumerate(names) if name.casefold() == wanted]
    matches = matches or [index for index, name in enumerate(names) if wanted in name.casefold()]
    if len({names[index] for index in matches}) == 1:
        return matches[0]
    if matches:
        rivals = ", ".join(repr(names[index]) for index in matches)
        raise RtcueError(f"{part!r} fits more than one {what}; choose from: {rivals}")
    choices = ", ".join([*map(repr, dict.fromkeys(names)), *others])
    advice = f"choose from: {choices}" if choices else "there is none on this computer"
    raise RtcueError(f"no {what} matches {part!r}; {advice}")


def lasting_name(name: str) -> str:
    """Without ALSA's card number or Windows' "2- ", which change with the USB socket or the day."""
    return re.sub(r" \(hw:\d+,\d+\)$|(?:^|(?<=\())\d+- ", "", name)


def number_twins(names: Sequence[str]) -> list[str]:
    """Two devices of one make can have one name. The later ones become "NAME #2" and so on."""
    counts: Counter[str] = Counter()
    numbered = []
    for name in names:
        counts[name] += 1
        numbered.append(f"{name} #{counts[name]}" if counts[name] > 1 else name)
    return numbered


def first_twin(name: str) -> str:
    """The name without what `number_twins` added."""
    return re.sub(r" #\d+$", "", name)


def parse_address(text: str, default_port: int = 0) -> tuple[str, int]:
    """`HOST:PORT`, `[IPv6]:PORT`, a bare port on loopback or, given a default port, a bare host."""
    text = text.strip()
    host, _, port = text.rpartition(":")
    if default_port and not text.isdecimal() and (":" not in text or text.endswith("]")):
        host, port = text, str(default_port)
    if not (port.isdecimal() and len(port) <= 5 and 0 < int(port) < 2**16):
        raise RtcueError(
            f"{text!r} is no address; write HOST:PORT with a port from 1 to 65535, "
            f"such as {LOOPBACK}:{default_port or 9000}"
        )
    return host.strip("[]") or LOOPBACK, int(port)


def resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple]:
    """The family and socket address. IPv4 comes first, as few receivers listen on IPv6."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError):
        raise RtcueError(f"cannot find the host {host!r}; give its IP address") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address
