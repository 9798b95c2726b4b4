"""MIDI ports, through RtMidi."""

import ctypes
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, Literal

from rtcue.devices.names import choose, first_twin, lasting_name, number_twins
from rtcue.devices.quiet import quiet_libraries
from rtcue.errors import RtcueError

VIRTUAL = "virtual"

# python-rtmidi has no wheels from Python 3.13 on. supriya-midi binds the same library there.
_BINDING = "rtmidi" if sys.version_info < (3, 13) else "supriya_midi"
_CLIENT_NAME = "rtcue"
# supriya-midi lists this API, which opens any virtual port but sends nothing.
_DUMMY_API = "RTMIDI_DUMMY"
_MOST_LISTINGS = 20

Direction = Literal["input", "output"]

# A lost port is looked for only on the system that it was on. Each try at a JACK server that is
# not running leaks a buffer inside RtMidi.
_apis_by_port: dict[str, Any] = {}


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


@contextmanager
def _clients(
    direction: Direction, name: str = _CLIENT_NAME, only_api: Any = None
) -> Iterator[dict[Any, Any]]:
    """A client on each MIDI system that answers, by its API: ALSA and JACK, CoreMIDI or WinMM.

    Those that are left in the dictionary are freed when the block ends.
    """
    binding = _binding()
    apis = binding.get_compiled_api() if _BINDING == "rtmidi" else binding.get_compiled_apis()
    clients = {}
    try:
        for api in apis if only_api is None else [only_api]:
            if getattr(api, "name", "") == _DUMMY_API:
                continue
            try:
                clients[api] = (binding.MidiIn if direction == "input" else binding.MidiOut)(
                    api, name
                )
                # A JACK client without a server is made all the same, and fails only here.
                clients[api].get_port_count()
            except (binding.RtMidiError, RuntimeError):
                if api in clients:
                    close_midi(clients.pop(api))
        if not clients:
            raise RtcueError(
                "no MIDI system answers; load ALSA's sequencer (sudo modprobe snd-seq) "
                "or start JACK"
            )
        yield clients
    finally:
        for client in clients.values():
            close_midi(client)


def close_midi(client: Any) -> None:
    """Close a client and free it. It must not be used again.

    python-rtmidi frees one only when told to, and ALSA has 64 for all programs together.
    """
    with suppress(Exception):  # Each driver has error classes of its own.
        client.close_port()
    client.delete()


def _port_names(client: Any) -> list[str]:
    """The first listing that the next one agrees with.

    RtMidi asks for each name by its index. If any port comes or goes meanwhile, the listing
    fails, or leaves out a port that is still there.
    """
    # Left to itself, python-rtmidi takes RtMidi's UTF-8 for Latin-1 or Mac Roman.
    encoding = ["utf-8"] * (_BINDING == "rtmidi")
    errors = import_module(_BINDING).RtMidiError, RuntimeError
    before = None
    for _ in range(_MOST_LISTINGS):
        with suppress(*errors):
            names = client.get_ports(*encoding)
            if names == before:
                return number_twins([name or "" for name in names])
            before = names
    raise RtcueError("the MIDI system does not list its ports")


def stable_name(name: str) -> str:
    """Without the numbers that ALSA and Windows append, which change as devices come and go."""
    return re.sub(r" \d+$" if sys.platform == "win32" else r" \d+:\d+$", "", name)


def midi_ports(direction: Direction = "output") -> list[str]:
    with quiet_libraries(), _clients(direction) as clients:
        return [name for client in clients.values() for name in _port_names(client)]


def is_virtual(part: str) -> bool:
    return part.partition(":")[0].strip().lower() == VIRTUAL


def _aliases(listed: str) -> tuple[str, ...]:
    """The names by which a listed port can be known, from the most lasting to the most exact."""
    stable = stable_name(listed)
    lasting = lasting_name(stable)
    # Windows calls a second device of one make "2- NAME", and the first just "NAME".
    return lasting, f"1- {stable}" if stable == lasting else stable, listed


def is_port(name: str, listed: str) -> bool:
    """Whether a name that `open_midi` gave is that of a listed port."""
    return name in _aliases(listed)


def is_listed(client: Any, name: str) -> bool:
    """Whether the port that `open_midi` opened is still plugged in."""
    with suppress(RtcueError):
        # Which of two ports of one name has gone cannot be told, so both stay open.
        return any(is_port(first_twin(name), first_twin(each)) for each in _port_names(client))
    return False


def choose_port(
    part: str, names: Sequence[str], direction: Direction = "output", again: bool = False
) -> tuple[int, str]:
    """The port's index, and the most lasting of its names that no other port shares."""

    def ports_called(name: str) -> list[int]:
        return [index for index, listed in enumerate(names) if is_port(name, listed)]

    if again:
        # After a loss, no other port that fits the same few letters may take its place.
        if len(ports_called(part)) != 1:
            raise RtcueError("the port has gone")
        return ports_called(part)[0], part
    if not any(part.casefold() in name.casefold() for name in names):
        # A full name from an earlier day carries numbers that have changed since.
        part = lasting_name(stable_name(part))
    # On Windows, "Uno" is the whole name of "Uno 1", and only a part of "MIDIOUT2 (Uno) 2".
    wanted = part.strip().casefold()
    whole = [i for i, name in enumerate(names) if stable_name(name).casefold() == wanted]
    others = [] if sys.platform == "win32" else [repr(VIRTUAL)]
    index = whole[0] if len(whole) == 1 else choose(f"MIDI {direction}", part, names, others)
    aliases = _aliases(names[index])
    return index, next((each for each in aliases if ports_called(each) == [index]), aliases[-1])


def open_midi(part: str, direction: Direction = "output", again: bool = False) -> tuple[Any, str]:
    """An open RtMidi client and its port's name. `again` takes such a name, and no other port.

    `virtual` or `virtual:NAME` makes a port for other programs to connect to. Poll an input with
    `get_message()`: the two bindings' callbacks differ. End with `close_midi`.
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
    with _clients(direction, only_api=_apis_by_port.get(part) if again else None) as clients:
        ports = [
            (api, number, listed)
            for api, client in clients.items()
            for number, listed in enumerate(_port_names(client))
        ]
        index, name = choose_port(part, [listed for *_, listed in ports], direction, again)
        api, number, listed = ports[index]
        clients[api].open_port(number, "in" if direction == "input" else "out")
        if _port_names(clients[api])[number : number + 1] != [listed]:
            raise RtcueError(f"the MIDI ports changed while {name!r} was opened; try again")
        _apis_by_port[name] = api
        return clients.pop(api), name


def _open_virtual(part: str, direction: Direction) -> tuple[Any, str]:
    if sys.platform == "win32":
        raise RtcueError("Windows has no virtual MIDI ports; make one in loopMIDI and name that")
    name = part.partition(":")[2].strip() or _CLIENT_NAME
    with _clients(direction, name) as clients:
        api = next(iter(clients))
        # CoreMIDI shows the port's name alone, so that has to say whose it is.
        clients[api].open_virtual_port(name)
        return clients.pop(api), name
