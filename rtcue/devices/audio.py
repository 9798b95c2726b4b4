"""Sound cards, through sounddevice."""

from types import ModuleType
from typing import Literal, NamedTuple

from rtcue.devices.names import choose
from rtcue.devices.quiet import quiet_libraries
from rtcue.errors import RtcueError

# A card can be listed once for each of these. The earlier ones have less latency.
_HOST_APIS = ("JACK Audio Connection Kit", "Core Audio", "Windows WASAPI", "ALSA")


class AudioDevice(NamedTuple):
    number: int
    """PortAudio's index, good only within this process."""
    name: str
    host_api: str
    channels: int
    rate_hz: int
    is_default: bool


def import_sounddevice() -> ModuleType:
    """Importing it starts PortAudio, which lists the devices once and for all."""
    try:
        with quiet_libraries():
            import sounddevice
    except OSError:
        raise RtcueError(
            "the PortAudio library is missing; install libportaudio2 (Debian, Ubuntu) "
            "or portaudio (Fedora, Arch, Homebrew)"
        ) from None
    except Exception as error:  # Its own error class is out of reach when the import fails.
        raise RtcueError(f"PortAudio cannot start: {error}") from None
    return sounddevice


def audio_devices(kind: Literal["input", "output"] = "input") -> list[AudioDevice]:
    """Each name once, under its best host API."""
    sounddevice = import_sounddevice()
    apis = sounddevice.query_hostapis()
    listed = [each for each in sounddevice.query_devices() if each[f"max_{kind}_channels"]]
    default = sounddevice.default.device[kind]
    ranks = {name: rank for rank, name in enumerate(_HOST_APIS)}
    listed.sort(key=lambda each: ranks.get(apis[each["hostapi"]]["name"], len(ranks)))
    devices: list[AudioDevice] = []
    for each in listed:
        api = apis[each["hostapi"]]["name"]
        # MME cuts names at 31 characters.
        names = [known.name[:31] if api == "MME" else known.name for known in devices]
        if each["name"] not in names:
            names.append(each["name"])
            channels, rate_hz = each[f"max_{kind}_channels"], round(each["default_samplerate"])
            devices.append(AudioDevice(each["index"], each["name"], api, channels, rate_hz, False))
        if each["index"] == default:
            place = names.index(each["name"])
            devices[place] = devices[place]._replace(is_default=True)
    return devices


def find_audio_device(part: str, kind: Literal["input", "output"] = "input") -> AudioDevice:
    """Find a device by part of its name. An empty name gives the system's default."""
    devices = audio_devices(kind)
    others = ["the path of an audio file"] if kind == "input" else []
    if part:
        return devices[choose(f"audio {kind}", part, [each.name for each in devices], others)]
    if not devices:
        advice = ", or give an audio file with --input" if others else ""
        raise RtcueError(f"there is no audio {kind}; connect one{advice}")
    return next((each for each in devices if each.is_default), devices[0])
