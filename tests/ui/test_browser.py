"""The page in Chromium."""

import http.server
import threading
import time
from functools import partial

import pytest

from rtcue.controls import CONTROLS
from rtcue.events import Lock
from rtcue.ui.view import View
from rtcue.ui.web import WebPage
from tools.screenshots import DESKTOP, PHONE, chromium

pytestmark = pytest.mark.rig


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def open_page(browser):
    context = browser.new_context(viewport=PHONE, has_touch=True)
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


@pytest.fixture
def served(show, free_port):
    return show.attach(WebPage(show.desk, str(free_port())))


def test_every_control_is_on_the_page(show, served, open_page, until):
    page = open_page(served.access.links()[0])
    for label in (
        *("Tap", "Beat one", "Half tempo", "Double tempo", "Hold", "Follow", "Earlier"),
        *("Start", "Stop", "Resume", "Next", "Prev"),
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


@pytest.mark.parametrize("size", [PHONE, {"width": 320, "height": 640}, DESKTOP], ids=str)
def test_the_main_controls_are_large_and_need_no_scrolling(show, served, open_page, size):
    page = open_page(served.access.links()[0])
    page.set_viewport_size(size)
    page.wait_for_selector("body[data-lock=listening]")
    boxes = [button.bounding_box() for button in page.locator("#controls button").all()]
    show.desk.set_trouble("input", "a long story " * 20)
    page.wait_for_selector("#troubles p")
    assert boxes == [button.bounding_box() for button in page.locator("#controls button").all()]
    assert all(min(box["width"], box["height"]) >= 48 for box in boxes)
    assert all(box["y"] + box["height"] <= size["height"] for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


class LateDesk:
    """A steady 30 BPM, told three seconds late."""

    def view(self):
        time_s = time.perf_counter() - 3
        return View(time_s, Lock.LOCKED, False, 30, time_s / 2, beats_per_s=0.5, beats_per_bar=4)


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


def test_a_lost_link_darkens_the_page_until_rtcue_is_back(show, free_port, open_page):
    port = str(free_port())
    first = WebPage(LateDesk(), port)
    with first.running():
        page = open_page(first.access.links()[0])
        page.wait_for_selector(".lit")
    first.close()
    page.wait_for_selector("#lock:has-text('no link')")
    page.wait_for_selector(".lit", state="detached")
    assert page.locator("#tap").is_disabled()
    show.attach(WebPage(show.desk, port))
    page.locator("#title", has_text="Opener").wait_for()


def test_the_link_with_a_token_works(show, free_port, open_page):
    access = show.attach(WebPage(show.desk, f"0.0.0.0:{free_port()}")).access
    address = f"http://127.0.0.1:{access.port}/"
    assert "out of date" in open_page(address).content()
    open_page(f"{address}?token={access.token}").locator("#title", has_text="Opener").wait_for()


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
