"""MIDI ports, through RtMidi."""

import ctypes
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, Literal

from rtcue.devices.names import choose
from rtcue.devices.quiet import quiet_libraries
from rtcue.errors import RtcueError

VIRTUAL = "virtual"

# python-rtmidi has no wheels from Python 3.13 on. supriya-midi binds the same library there.
_BINDING = "rtmidi" if sys.version_info < (3, 13) else "supriya_midi"
_CLIENT_NAME = "rtcue"
# supriya-midi lists this API, which opens any virtual port but sends nothing.
_DUMMY_API = "RTMIDI_DUMMY"

Direction = Literal["input", "output"]


def _binding() -> Any:
    if _BINDING == "supriya_midi":
        # Its wheel brings an old libjack, which the system's server turns away. Symbols that are
        # loaded globally take the place of that one's.
        with suppress(OSError):
            ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)
    try:
        return import_module(_BINDING)
    except ModuleNotFoundError:
        package = "python-rtmidi" if _BINDING == "rtmidi" else "supriya-midi"
        raise RtcueError(f"MIDI needs a package that is missing: pip install {package}") from None
    except ImportError as error:
        raise RtcueError(
            f"MIDI needs the ALSA library ({error}); install libasound2 (Debian, Ubuntu) "
            "or alsa-lib (Fedora, Arch)"
        ) from None


def _clients(direction: Direction, name: str = _CLIENT_NAME) -> list[Any]:
    """A client on each MIDI system that answers: ALSA and JACK, or CoreMIDI, or WinMM."""
    binding = _binding()
    apis = binding.get_compiled_api() if _BINDING == "rtmidi" else binding.get_compiled_apis()
    clients = []
    for api in apis:
        if getattr(api, "name", "") == _DUMMY_API:
            continue
        try:
            client = (binding.MidiIn if direction == "input" else binding.MidiOut)(api, name)
            # A JACK client without a server is made all the same, and fails only here.
            client.get_ports()
        except (binding.RtMidiError, RuntimeError):
            continue
        clients.append(client)
    if not clients:
        raise RtcueError(
            "no MIDI system answers; load ALSA's sequencer (sudo modprobe snd-seq) or start JACK"
        )
    return clients


def stable_name(name: str) -> str:
    """Without the numbers that ALSA and Windows append, which change as devices come and go."""
    return re.sub(r" \d+$" if sys.platform == "win32" else r" \d+:\d+$", "", name)


def midi_ports(direction: Direction = "output") -> list[str]:
    with quiet_libraries():
        return [name for client in _clients(direction) for name in client.get_ports()]


def is_virtual(part: str) -> bool:
    return part.partition(":")[0].strip().lower() == VIRTUAL


def is_port(name: str, listed: str) -> bool:
    """Whether a name that `open_midi` gave is that of a listed port."""
    return name in (listed, stable_name(listed))


def choose_port(
    part: str, names: Sequence[str], direction: Direction = "output", again: bool = False
) -> tuple[int, str]:
    """The port's index and its `stable_name`, or its whole name if another port shares that."""
    if again:
        # After a loss, no other port that fits the same few letters may take its place.
        if not any(is_port(part, name) for name in names):
            raise RtcueError("the port has gone")
        names = [name if is_port(part, name) else "" for name in names]
    elif not any(part.casefold() in name.casefold() for name in names):
        # A full name from an earlier day carries numbers that have changed since.
        part = stable_name(part)
    others = [] if sys.platform == "win32" else [repr(VIRTUAL)]
    index = choose(f"MIDI {direction}", part, names, others)
    stable = stable_name(names[index])
    has_twin = sum(is_port(stable, name) for name in names) > 1
    return index, part if again else names[index] if has_twin else stable


def open_midi(part: str, direction: Direction = "output", again: bool = False) -> tuple[Any, str]:
    """An open RtMidi client and its port's name. `again` takes such a name, and no other port.

    `virtual` or `virtual:NAME` makes a port for other programs to connect to. Poll an input with
    `get_message()`: the two bindings' callbacks differ.
    """
    binding = _binding()
    try:
        with quiet_libraries():
            if is_virtual(part):
                return _open_virtual(part, direction)
            return _open(part, direction, again)
    except (binding.RtMidiError, RuntimeError) as error:
        raise RtcueError(
            f"MIDI {direction} {part!r} will not open; another program may hold it ({error})"
        ) from None


def _open(part: str, direction: Direction, again: bool) -> tuple[Any, str]:
    ports = [
        (client, number, name)
        for client in _clients(direction)
        for number, name in enumerate(client.get_ports())
    ]
    index, name = choose_port(part, [name for *_, name in ports], direction, again)
    client, number, _ = ports[index]
    client.open_port(number, "in" if direction == "input" else "out")
    return client, name


def _open_virtual(part: str, direction: Direction) -> tuple[Any, str]:
    if sys.platform == "win32":
        raise RtcueError("Windows has no virtual MIDI ports; make one in loopMIDI and name that")
    name = part.partition(":")[2].strip() or _CLIENT_NAME
    client = _clients(direction, name)[0]
    # CoreMIDI shows the port's name alone, so that has to say whose it is.
    client.open_virtual_port(name)
    return client, name
