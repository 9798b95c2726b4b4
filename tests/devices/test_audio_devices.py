"""Choosing among the names that PortAudio lists on each system."""

import os
import sys
from types import SimpleNamespace

import pytest

from rtcue.devices import audio
from rtcue.errors import RtcueError

WASAPI, KERNEL_STREAMING = "Windows WASAPI", "Windows WDM-KS"
PAIR = "Analogue 1 + 2 (Focusrite USB Audio)"
WINDOWS = [
    ("MME", PAIR[:31], 2),
    ("Windows DirectSound", PAIR, 2),
    ("ASIO", "Focusrite USB ASIO", 18),
    (WASAPI, PAIR, 2),
    (KERNEL_STREAMING, "Analogue 1 + 2 (Focusrite wave)", 2),
    (KERNEL_STREAMING, "Stereo Mix (Realtek)", 2),
]


@pytest.fixture
def plug_in(monkeypatch):
    """Takes (host API, name, channels) rows. The first is the default."""
    monkeypatch.setattr(os, "environ", {})

    def plug_in(rows):
        apis = list(dict.fromkeys(api for api, *_ in rows))

        def query_devices():
            return [
                {"index": index, "hostapi": apis.index(api), "name": name}
                | {"max_input_channels": channels, "default_samplerate": 48000.0}
                for index, (api, name, channels) in enumerate(rows)
                if api != "ASIO" or "SD_ENABLE_ASIO" in os.environ
            ]

        portaudio = SimpleNamespace(
            query_hostapis=lambda: [{"name": api} for api in apis],
            query_devices=query_devices,
            default=SimpleNamespace(device={"input": 0}),
            WasapiSettings=dict,
        )
        monkeypatch.setitem(sys.modules, "sounddevice", portaudio)

    return plug_in


def test_windows_lists_a_card_once_under_wasapi(plug_in):
    plug_in([row for row in WINDOWS[:4] if row[0] != "ASIO"])
    assert audio.audio_devices() == [(2, PAIR, WASAPI, 2, 48000, True)]
    assert audio.stream_settings(audio.find_audio_device("")) == {"auto_convert": True}


@pytest.mark.parametrize(
    ("part", "channel", "number", "loads_asio"),
    [
        ("focusrite", 0, 3, False),
        ("analogue 1 + 2", 2, 3, False),
        ("Analogue 1 + 2 (2- Focusrite USB Audio)", 0, 3, False),
        ("focusrite", 7, 2, True),
        ("asio", 1, 2, True),
        ("focusrite wave", 0, 4, False),
        ("stereo mix", 0, 5, False),
    ],
)
def test_windows_takes_wasapi_unless_only_another_api_will_do(
    plug_in, part, channel, number, loads_asio
):
    plug_in(WINDOWS)
    assert audio.find_audio_device(part, "input", channel).number == number
    assert ("SD_ENABLE_ASIO" in os.environ) == loads_asio


def test_two_different_cards_that_fit_are_both_named(plug_in):
    plug_in([*WINDOWS, (WASAPI, "Analogue 3 + 4 (Focusrite USB Audio)", 2)])
    with pytest.raises(RtcueError, match=r"more than one.*: 'Analogue 1[^,]*, 'Analogue 3[^,]*$"):
        audio.find_audio_device("focusrite")
    with pytest.raises(RtcueError, match=r"no audio input matches 'motu'.*Stereo Mix"):
        audio.find_audio_device("motu")


def test_the_second_interface_of_one_name_can_be_had(plug_in):
    plug_in([("Core Audio", "USB Audio CODEC", 2)] * 2)
    assert [each.name for each in audio.audio_devices()] == [
        "USB Audio CODEC",
        "USB Audio CODEC #2",
    ]
    assert [audio.find_audio_device(part).number for part in ("usb", "codec #2")] == [0, 1]


@pytest.mark.parametrize(
    ("ours", "twin", "back_as"),
    [
        ("Uno: Audio (hw:1,0)", "Uno: Audio (hw:2,0)", "Uno: Audio (hw:3,0)"),
        ("Line (Uno)", "Line (2- Uno)", "Line (3- Uno)"),
        ("Uno", "Uno", "Uno"),
    ],
)
def test_a_lost_input_is_found_under_a_new_number_and_never_as_its_twin(
    plug_in, ours, twin, back_as
):
    def plug(*names):
        plug_in([("Core Audio", name, 2) for name in names])

    plug(ours, twin)
    twins = audio.twins_of(ours)
    plug(twin, f"{ours} Pro")
    with pytest.raises(RtcueError, match="has gone"):
        audio.find_input_again(ours, twins, 2)
    plug(back_as, twin)
    assert audio.find_input_again(ours, twins, 2).number == 0
