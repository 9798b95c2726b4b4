"""Sound cards, through sounddevice."""

import os
from collections.abc import Sequence
from types import ModuleType
from typing import Literal, NamedTuple

from rtcue.devices.names import choose, first_twin, lasting_name, number_twins
from rtcue.devices.quiet import quiet_libraries
from rtcue.errors import RtcueError

# A card can be listed once for each of these. The earlier ones have less latency.
_HOST_APIS = ("JACK Audio Connection Kit", "Core Audio", "Windows WASAPI", "ALSA")
# Windows lists a card under these too, by other names. Part of a name reaches them only if it
# fits nothing better. ASIO comes after WASAPI because a DAW may need the driver to itself.
_FALLBACK_APIS = ("ASIO", "Windows WDM-KS", "Windows DirectSound", "MME")
_WASAPI_CHANNELS = 2

Kind = Literal["input", "output"]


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


def audio_devices(kind: Kind = "input", with_asio: bool = True) -> list[AudioDevice]:
    """Each device once, under its best host API. `with_asio` counts until PortAudio starts."""
    if with_asio:
        os.environ.setdefault("SD_ENABLE_ASIO", "1")
    sounddevice = import_sounddevice()
    apis = [each["name"] for each in sounddevice.query_hostapis()]
    listed = [each for each in sounddevice.query_devices() if each[f"max_{kind}_channels"]]
    ranks = {name: rank for rank, name in enumerate(_HOST_APIS + _FALLBACK_APIS)}
    devices: list[AudioDevice] = []
    for api in sorted(apis, key=lambda name: ranks.get(name, len(ranks))):
        own = [each for each in listed if apis[each["hostapi"]] == api]
        # MME cuts names at 31 characters.
        known = [first_twin(each.name)[: 31 if api == "MME" else None] for each in devices]
        places = {name: place for place, name in enumerate(number_twins(known))}
        for each, name in zip(own, number_twins([each["name"] for each in own]), strict=True):
            if name not in places:
                places[name] = len(devices)
                channels, rate_hz = each[f"max_{kind}_channels"], round(each["default_samplerate"])
                devices.append(AudioDevice(each["index"], name, api, channels, rate_hz, False))
            if each["index"] == sounddevice.default.device[kind]:
                devices[places[name]] = devices[places[name]]._replace(is_default=True)
    return devices


def _devices_for(part: str, kind: Kind, channels: int) -> list[AudioDevice]:
    """Starting ASIO loads every driver, which can silence other programs, so it waits for a need.

    WASAPI often shows an interface only as stereo pairs.
    """
    return audio_devices(kind, channels > _WASAPI_CHANNELS or "asio" in part.casefold())


def find_audio_device(part: str, kind: Kind = "input", channels: int = 0) -> AudioDevice:
    """Find a device by part of its name. An empty name gives the system's default.

    Of several that fit, those with at least `channels` come first.
    """
    devices = _devices_for(part, kind, channels)
    others = ["the path of an audio file"] if kind == "input" else []
    if not part and not devices:
        advice = ", or give an audio file with --input" if others else ""
        raise RtcueError(f"there is no audio {kind}; connect one{advice}")
    if not part:
        return next((each for each in devices if each.is_default), devices[0])
    wanted = part.strip().casefold()
    if not any(wanted in each.name.casefold() for each in devices):
        # A whole name from another day may carry a number that has changed since.
        wanted = lasting_name(wanted)

    def drawbacks(device: AudioDevice) -> tuple[bool, bool, int, bool]:
        api = device.host_api
        return (
            device.name.casefold() != wanted,
            device.channels < channels,
            _FALLBACK_APIS.index(api) if api in _FALLBACK_APIS else -1,
            device.name != first_twin(device.name),
        )

    fitting = [
        each
        for each in devices
        if wanted in each.name.casefold() or wanted == lasting_name(each.name).casefold()
    ]
    best = [each for each in fitting if drawbacks(each) == min(map(drawbacks, fitting))]
    if len(best) == 1:
        return best[0]
    rivals = best or devices
    return rivals[choose(f"audio {kind}", part, [each.name for each in rivals], others)]


def _same_make(name: str, devices: Sequence[AudioDevice]) -> dict[str, AudioDevice]:
    make = lasting_name(first_twin(name))
    return {each.name: each for each in devices if lasting_name(first_twin(each.name)) == make}


def twins_of(name: str) -> tuple[str, ...]:
    """The other inputs whose names differ from this one only by a number."""
    return tuple(each for each in _same_make(name, audio_devices(with_asio=False)) if each != name)


def find_input_again(name: str, twins: Sequence[str], channels: int) -> AudioDevice:
    """An input that was lost, perhaps under a new number. None of its `twins` may stand in."""
    present = _same_make(name, _devices_for(name, "input", channels))
    # "#2" is only a place in the list, which says nothing while one of the twins is missing.
    is_by_place = any(each != first_twin(each) for each in (name, *twins))
    if len(present) > len(twins) or not is_by_place:
        for each in (name, *present):
            if each in present and each not in twins:
                return present[each]
    raise RtcueError(f"{name!r} has gone")


def stream_settings(device: AudioDevice) -> object:
    """For a stream's `extra_settings`.

    Another program can change the rate of a shared WASAPI device, which then refuses the old one
    unless it is told to convert.
    """
    is_wasapi = device.host_api == "Windows WASAPI"
    return import_sounddevice().WasapiSettings(auto_convert=True) if is_wasapi else None
