import itertools
import socket
import time
from contextlib import ExitStack

import numpy as np
import pytest

from rtcue.live.runner import Live
from rtcue.live.source import Playback
from rtcue.ui.desk import Desk

SET_LIST = """
transport = "manual"

[[song]]
name = "Opener"

[[song]]
name = "Blue Hour"
bpm = 96

[[song]]
name = "<img src=x onerror=alert(1)>"
"""


@pytest.fixture(autouse=True)
def settings_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RTCUE_CONFIG_DIR", str(tmp_path))
    monkeypatch.delenv("RTCUE_WEB_TOKEN", raising=False)


@pytest.fixture
def until():
    def wait(condition, timeout_s=60):
        deadline_s = time.monotonic() + timeout_s
        while not (result := condition()):
            assert time.monotonic() < deadline_s, "waited in vain"
            time.sleep(0.01)
        return result

    return wait


@pytest.fixture
def free_port():
    def find(kind=socket.SOCK_STREAM):
        with socket.socket(type=kind) as probe:
            probe.bind(("127.0.0.1", 0))
            return probe.getsockname()[1]

    return find


@pytest.fixture
def gig(tmp_path):
    path = tmp_path / "gig.toml"
    path.write_text(SET_LIST)
    return path


class Show:
    """A real runner that hears silence, its desk, and the controls that it has worked."""

    def __init__(self, preset, stack):
        silence = Playback("silence", 8000, 1, itertools.repeat(np.zeros((800, 1), np.float32)))
        self.live = Live(preset, source=silence)
        self.events = []
        self.live.subscribe(self.events.append)
        self.desk = Desk(stack.enter_context(self.live))
        self._stack = stack

    def attach(self, listener):
        self._stack.callback(listener.close)
        self._stack.enter_context(listener.running())
        return listener

    @property
    def controls(self):
        worked = [event for event in self.events if event["event"] == "control"]
        return [(event["control"], *event["values"]) for event in worked]


@pytest.fixture
def show(gig):
    with ExitStack() as stack:
        yield Show(gig, stack)
