"""On Windows, where `.ci/platforms/windows` has a band play into the input `band`."""

import socket

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage

import rtcue
from rtcue.devices.audio import find_audio_device
from rtcue.devices.awake import kept_awake
from rtcue.live.capture import Capture
from tests.platforms.band import BPM
from tools.rig.programs import wait_for

pytestmark = pytest.mark.platform


def test_it_captures_through_wasapi_and_sends_the_beat():
    assert find_audio_device("band").host_api == "Windows WASAPI"
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        outputs = [{"kind": "osc", "to": str(receiver.getsockname()[1])}]
        with rtcue.Live(source="band", outputs=outputs):
            tempi_bpm = []
            while len(tempi_bpm) < 32:
                if (message := OscMessage(receiver.recv(1024))).address == "/rtcue/beat":
                    tempi_bpm.append(message.params[1])
    assert np.median(tempi_bpm) == pytest.approx(BPM, abs=1)


def test_the_input_opens_at_a_rate_that_it_no_longer_has():
    """As when a DAW changes the rate while the input is away."""
    capture = Capture("band")
    assert capture.rate_hz != 32000
    capture._order = capture._order._replace(rate_hz=32000)
    with capture:
        wait_for(lambda: capture.read().any(), "sound")


def test_sleep_is_held_off():
    with kept_awake() as has_agreed:
        assert has_agreed.result()
