import sys

import pytest

from rtcue.config.rig import parse_channels
from rtcue.devices import audio, midi
from rtcue.devices.names import choose, parse_address
from rtcue.errors import RtcueError


def test_part_of_a_name_chooses_and_a_whole_name_wins():
    names = ["USB Audio", "USB Audio 2", "Built-in"]
    assert [choose("input", part, names) for part in (" built", "usb audio", "2")] == [2, 0, 1]
    with pytest.raises(RtcueError, match=r"more than one input.*'USB Audio', 'USB Audio 2'$"):
        choose("input", "usb", names)
    with pytest.raises(RtcueError, match=r"no input matches 'x'.*'Built-in'"):
        choose("input", "x", names)


@pytest.mark.parametrize(
    ("text", "default", "address"),
    [
        ("9000", 0, ("127.0.0.1", 9000)),
        (":9000", 0, ("127.0.0.1", 9000)),
        (" desk:53 ", 0, ("desk", 53)),
        ("[::1]:9000", 0, ("::1", 9000)),
        ("[::1]", 7000, ("::1", 7000)),
        ("desk", 7000, ("desk", 7000)),
        ("", 7000, ("127.0.0.1", 7000)),
    ],
)
def test_addresses(text, default, address):
    assert parse_address(text, default) == address


@pytest.mark.parametrize("text", ["", "desk", "desk:0", "desk:70000", "desk:osc"])
def test_a_wrong_address_shows_a_right_one(text):
    with pytest.raises(RtcueError, match=r"such as 127\.0\.0\.1:9000"):
        parse_address(text)


def test_channels():
    assert parse_channels("7, 1-3,2") == (7, 1, 2, 3)
    for text in "left", "3-1", "-1":
        with pytest.raises(RtcueError, match="counted from 1"):
            parse_channels(text)


@pytest.mark.parametrize(
    ("call", "module", "error", "package"),
    [
        (audio.audio_devices, "sounddevice", "OSError", "libportaudio2"),
        (midi.midi_ports, midi._BINDING, "ImportError", "libasound2"),
    ],
)
def test_a_missing_library_names_its_package(monkeypatch, tmp_path, call, module, error, package):
    (tmp_path / f"{module}.py").write_text(f"raise {error}('library not found')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(RtcueError, match=f"install {package}"):
        call()
