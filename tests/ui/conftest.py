import itertools
import socket
import time
from contextlib import ExitStack

import numpy as np
import pytest

from rtcue.live.runner import Live
from rtcue.live.source import Playback
from rtcue.ui.desk import Desk
from rtcue.ui.web import WebPage
from tools.screenshots import PHONE, chromium

SET_LIST = """
transport = "manual"

[[song]]
name = "Opener"

[[song]]
name = "Blue Hour"
bpm = 96
beats_per_bar = 3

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
def show(gig, request):
    """An indirect parameter is the text of another preset."""
    gig.write_text(getattr(request, "param", SET_LIST), "utf-8")
    with ExitStack() as stack:
        yield Show(gig, stack)


@pytest.fixture
def served(show, free_port):
    return show.attach(WebPage(show.desk, str(free_port())))


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def open_page(browser):
    context = browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True)
    context.set_default_timeout(60_000)
    errors = []
    context.on("weberror", errors.append)
    context.on("dialog", errors.append)

    def go(address):
        page = context.new_page()
        page.goto(address)
        return page

    yield go
    context.close()
    assert errors == []
