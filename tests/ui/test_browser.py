"""The page in Chromium."""

import http.server
import re
import threading
import time
from functools import partial

import pytest

from rtcue.controls import CONTROLS
from rtcue.events import Lock, RankedCue
from rtcue.ui.view import Followers, View
from rtcue.ui.web import WebPage

pytestmark = pytest.mark.rig

BAR_SHARES = "(bars) => bars.map((bar) => bar.style.transform)"


def test_every_control_is_on_the_page(show, served, open_page, until):
    page = open_page(served.access.links()[0])
    for label in (
        *("Tap", "Beat one", "Half tempo", "Double tempo", "Hold", "Follow", "Earlier"),
        *("Start", "Stop", "Resume", "Next", "Prev", "Phrase"),
    ):
        page.get_by_role("button", name=label, exact=True).tap()
    page.get_by_label("Song or preset").select_option(label="2. Blue Hour")
    page.locator("#title", has_text="Blue Hour").wait_for()
    page.get_by_label("Tightness").fill("0.8")
    page.get_by_label("Slowest").fill("90")
    page.get_by_label("Fastest").fill("140")
    page.get_by_role("button", name="Set range").tap()
    page.get_by_label("Expected tempo").fill("101.5")
    page.get_by_role("button", name="Set tempo").tap()
    until(lambda: ("tempo", 101.5) in show.controls)
    assert sorted(name for name, *_ in show.controls) == sorted(CONTROLS)
    assert [each for each in show.controls if len(each) > 1] == [
        *[("nudge", -5), ("preset", "2"), ("tightness", 0.8), ("range", 90, 140), ("tempo", 101.5)]
    ]
    page.locator("#nudge", has_text="-5 ms").wait_for()


def test_a_song_s_name_stays_text(show, served, open_page):
    page = open_page(served.access.links()[0])
    show.live.control("preset", 3)
    page.locator("#title", has_text="<img src=x onerror=alert(1)>").wait_for()
    assert page.locator("img").count() == 0


class LateDesk:
    """A steady 30 BPM, told three seconds late."""

    def view(self):
        time_s = time.perf_counter() - 3
        return View(
            *(time_s, Lock.LOCKED, True, 30, time_s / 2),
            beats_per_s=0.5,
            beats_per_bar=4,
            confidence=0.9,
            level_db=-1,
            clipping=True,
            cues=(RankedCue("bass, 80 Hz", 0.2),),
            followers=Followers.PLAYING,
        )


def test_lamps_follow_the_timeline_and_not_the_messages(show, free_port, open_page):
    page = open_page(show.attach(WebPage(LateDesk(), str(free_port()))).access.links()[0])
    page.wait_for_selector(".lit")
    lit_lamp = """new Promise((done) => requestAnimationFrame(() =>
        done([...lamps.children].findIndex((lamp) => lamp.matches(".lit")))))"""
    seen, deadline_s = set(), time.perf_counter() + 60
    while len(seen) < 3 and time.perf_counter() < deadline_s:
        earliest = int((time.perf_counter() - 0.5) / 2)
        lamp = page.evaluate(lit_lamp)
        if lamp >= 0 and earliest == int((time.perf_counter() + 0.5) / 2):
            assert lamp == earliest % 4
            seen.add(lamp)
        time.sleep(0.1)
    assert len(seen) == 3


def test_a_lost_link_leaves_nothing_lit_until_rtcue_is_back(show, free_port, open_page):
    port = str(free_port())
    first = WebPage(LateDesk(), port)
    lit = ".lit, .cue, #held:visible, #clip.on, [aria-pressed=true], #transport:not(:empty)"
    with first.running():
        page = open_page(first.access.links()[0])
        page.wait_for_selector(".lit")
        assert page.locator(lit).count() >= 6
    first.close()
    page.wait_for_selector("#lock:has-text('no link')")
    page.wait_for_selector(".lit", state="detached")
    assert page.locator(lit).count() == 0
    assert not re.search(r"\d", page.inner_text("#display"))
    assert page.locator("#meters u").evaluate_all(BAR_SHARES) == ["scaleX(0)"] * 2
    assert page.locator("#tap").is_disabled()
    show.attach(WebPage(show.desk, port))
    page.locator("#title", has_text="Opener").wait_for()


def test_a_page_past_the_limit_is_told_so_and_gets_in_when_there_is_room(
    served, open_page, monkeypatch
):
    monkeypatch.setattr("rtcue.ui.web.MAX_PAGES", 0)
    page = open_page(served.access.links()[0])
    page.locator("#troubles", has_text="there is no room").wait_for()
    page.locator("#lock", has_text="no room").wait_for()
    assert served.desk.notice().text == ""
    monkeypatch.setattr("rtcue.ui.web.MAX_PAGES", 1)
    page.locator("#title", has_text="Opener").wait_for()


def test_another_site_in_the_same_browser_cannot_steer_or_frame_it(
    show, served, open_page, tmp_path
):
    own = f"127.0.0.1:{served.access.port}"
    (tmp_path / "index.html").write_text(f'<iframe src="http://{own}/"></iframe>')
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_site:
        threading.Thread(target=other_site.serve_forever, daemon=True).start()
        page = open_page(f"http://localhost:{other_site.server_port}/")
        other_site.shutdown()
    outcome = page.evaluate(
        """(address) => new Promise((done) => Object.assign(new WebSocket(address), {
            onopen: () => done("open"), onerror: () => done("refused") }))""",
        f"ws://{own}/socket",
    )
    assert outcome == "refused"
    assert show.desk.dropped() == {"the page": 1}
    assert page.frames[1].locator("#tap").count() == 0
