"""The page in Chromium, on small screens and with much to say."""

import time
from dataclasses import replace

import pytest

from rtcue.events import Lock
from rtcue.ui.view import Followers, View
from rtcue.ui.web import WebPage
from tools.screenshots import DESKTOP, PHONE

pytestmark = pytest.mark.rig

SIZES = [(320, 568), (375, 553), (667, 320), (844, 390), PHONE.values(), DESKTOP.values()]
LONG_NAME = "Shine On You Crazy Diamond (Parts I-V), into the reprise"
CALM = View(lock=Lock.LOCKED, bpm=124, beats_per_bar=4, title="Opener", presets=("Opener",))
BUSY = replace(
    CALM,
    lock=Lock.COASTING,
    held=True,
    nudge_ms=-250,
    followers=Followers.ARMED,
    title=LONG_NAME,
    troubles=("USB Audio: input lost (it has gone); the clock coasts until it is back",),
    notice="Nudge: already at its limit of 250 ms",
)
# The text of each element that is cut off, covered, off the screen or too small to read.
FAULTS = """(elements) => elements.filter((each) => {
    const box = each.getBoundingClientRect();
    const isOnTop = [box.top + 2, box.bottom - 2].every((y) =>
        each.contains(document.elementFromPoint((box.left + box.right) / 2, y)));
    const isWhole = each.scrollWidth <= each.clientWidth + 1 || each.matches("select");
    return !isOnTop || !isWhole || parseFloat(getComputedStyle(each).fontSize) < 13;
}).map((each) => each.textContent)"""


class StillDesk:
    shown = CALM

    def view(self):
        return replace(self.shown, time_s=time.perf_counter())


@pytest.mark.parametrize("size", SIZES, ids=lambda size: "x".join(map(str, size)))
def test_all_is_in_reach_whole_and_uncovered_and_no_button_moves(free_port, open_page, size):
    desk, (width, height) = StillDesk(), size
    served = WebPage(desk, str(free_port()))
    with served.running():
        page = open_page(served.access.links()[0])
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_selector("body[data-lock=locked]")
        buttons = page.locator("#controls button, #controls select").all()
        boxes = [button.bounding_box() for button in buttons]
        desk.shown = BUSY
        page.locator("#title", has_text=LONG_NAME).wait_for()
        assert boxes == [button.bounding_box() for button in buttons]
        assert all(min(box["width"], box["height"]) >= 48 for box in boxes)
        wanted = "#controls > *, header span, #title, #troubles p, #notice"
        assert page.locator(wanted).evaluate_all(FAULTS) == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
    served.close()
