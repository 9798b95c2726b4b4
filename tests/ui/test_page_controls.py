"""The page in Chromium, as a gig goes: fingers that scroll, keys, and Wi-Fi that stalls."""

import socket
import threading
import time
from contextlib import suppress

import pytest

pytestmark = pytest.mark.rig

AUTO = 'song = [{name = "Opener"}]'
# Notes each text that the transport shows, with the time of the view that brought it.
WATCH_TRANSPORT = """window.shown = [];
    new MutationObserver(() => shown.push([transport.textContent, view.time_s]))
        .observe(transport, { childList: true })"""


@pytest.fixture
def page(served, open_page):
    page = open_page(served.access.links()[0])
    page.wait_for_selector("body[data-lock=listening]")
    return page


def press(page, label):
    page.get_by_role("button", name=label, exact=True).tap()


def wait_for_text(page, selector, text):
    page.locator(selector).get_by_text(text, exact=True).or_(
        page.locator(f'{selector}:text-is("{text}")')
    ).first.wait_for()


def fields(page):
    names = ("preset", "tightness", "min-bpm", "max-bpm", "expected-bpm")
    return [page.input_value(f"#{name}") for name in names]


def controls_so_far(show, page, until):
    """A last control, Follow, shows that all before it have arrived."""
    press(page, "Follow")
    until(lambda: show.controls[-1:] == [("follow",)])
    return show.controls[:-1]


@pytest.mark.parametrize("show", [AUTO], indirect=True, ids=["auto"])
def test_the_transport_says_starting_until_the_downbeat(show, page):
    wait_for_text(page, "#transport", "will start by itself")
    armed_colour = page.evaluate("getComputedStyle(transport).color")
    page.evaluate(WATCH_TRANSPORT)
    press(page, "Stop")
    wait_for_text(page, "#transport", "stopped by hand")
    assert page.evaluate("getComputedStyle(transport).color") != armed_colour
    show.live.hold()
    # A count-in at 50 BPM, whose beat one has just passed.
    now_s = time.perf_counter()
    for beats_ago in 4, 3, 2, 1:
        show.live.control("tap", at_s=now_s - 1.2 * beats_ago - 0.1)
    page.wait_for_selector(".lit")
    press(page, "Start")
    wait_for_text(page, "#transport", "playing")
    texts, times_s = zip(*page.evaluate("shown"), strict=True)
    assert texts == ("stopped by hand", "starting", "playing")
    schedule = show.live.state().schedule
    assert times_s[1] < schedule.timeline.time_at(schedule.run.first_beat) < times_s[2] + 0.01


class WiFi:
    """Relays to a port on loopback. While `is_up` is clear, all that is sent waits on the way."""

    def __init__(self, port):
        self.is_up = threading.Event()
        self.is_up.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.link = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def _accept(self, port):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for pair in ends, ends[::-1]:
                    threading.Thread(target=self._relay, args=pair, daemon=True).start()

    def _relay(self, source, destination):
        with suppress(OSError):
            while (data := source.recv(65536)) and self.is_up.wait():
                destination.sendall(data)
            destination.shutdown(socket.SHUT_WR)

    def close(self):
        self.is_up.set()
        self._listener.close()


def test_what_is_pressed_as_the_network_stalls_is_dropped_and_not_shown(
    show, served, open_page, until, request
):
    wifi = WiFi(served.access.port)
    request.addfinalizer(wifi.close)
    page = open_page(wifi.link)
    page.wait_for_selector("body[data-lock=listening]")
    before = fields(page)
    wifi.is_up.clear()
    # All at once, since the page gives up on the link after two seconds.
    page.evaluate("""
        for (const name of ["stop", "half", "next"])
            document.querySelector(`[data-control=${name}]`).click();
        for (const [field, value] of [[preset, 2], [tightness, 0.9]]) {
            field.value = value;
            field.dispatchEvent(new Event("change"));
        }""")
    wait_for_text(page, "#lock", "no link")
    wifi.is_up.set()
    page.wait_for_selector("body[data-lock=listening]")
    until(lambda: show.desk.dropped() == {"the page": 5})
    assert show.desk.notice().text.endswith("Tightness took over a second to arrive")
    assert fields(page) == before
    assert controls_so_far(show, page, until) == []


def drag(page, selector, by_x, by_y):
    """A real finger, from a fifth of the way along the element."""
    box = page.locator(selector).bounding_box()
    x, y = box["x"] + box["width"] / 5, box["y"] + box["height"] / 2
    chromium = page.context.new_cdp_session(page)
    for step in range(11):
        finger = [{"x": x + by_x * step / 10, "y": y + by_y * step / 10}]
        kind = "touchMove" if step else "touchStart"
        chromium.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": finger})
    chromium.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize(("selector", "by_y"), [("#resync", -150), ("#tightness", 150)])
def test_a_scroll_changes_nothing(show, page, until, selector, by_y):
    page.locator(selector).scroll_into_view_if_needed()
    before, scrolled = fields(page), page.evaluate("scrollY")
    drag(page, selector, 6, by_y)
    until(lambda: page.evaluate("scrollY") != scrolled and fields(page) == before)
    assert controls_so_far(show, page, until) == []


def test_the_slider_still_slides(show, page, until):
    page.locator("#tightness").scroll_into_view_if_needed()
    drag(page, "#tightness", 300, 8)
    assert until(lambda: show.controls) == [("tightness", 1)]


def test_a_song_shows_its_metre_and_tempo_and_keeps_what_was_set(show, page, until):
    page.get_by_label("Tightness").fill("0.8")
    page.get_by_label("Slowest").fill("90")
    page.get_by_label("Fastest").fill("140")
    press(page, "Set range")
    page.get_by_label("Expected tempo").fill("120")
    press(page, "Set tempo")
    wait_for_text(page, "#bpm", "120.0")
    press(page, "Next")
    wait_for_text(page, "#bpm", "96.0")
    assert (page.locator("#lamps div").count(), page.inner_text("#unit")) == (3, "BPM expected")
    until(lambda: fields(page) == ["2", "0.5", "55", "215", "96"])
    press(page, "Prev")
    until(lambda: fields(page) == ["1", "0.8", "90", "140", "120"])


def test_nothing_is_confirmed_that_did_not_happen(show, page):
    show.live.control("preset", 3)
    show.live.nudge(250)
    page.evaluate("""window.told = [];
        new MutationObserver(() => told.push(notice.textContent))
            .observe(notice, { childList: true })""")
    refusals = {
        "Half tempo": "Half tempo: no beat yet",
        "Next": "Next: this is the last song",
        "Later": "Nudge: already at its limit of 250 ms",
    }
    for label, refusal in refusals.items():
        press(page, label)
        wait_for_text(page, "#notice.refusal", refusal)
    press(page, "Earlier")
    wait_for_text(page, "#notice:not(.refusal)", "Nudge -5")
    assert not {"Half tempo", "Next", "Nudge 5"} & set(page.evaluate("told"))


def test_an_error_uses_the_page_s_labels_beside_the_field_which_goes_back(show, page, until):
    before = fields(page)
    for label, text, button, error in (
        ("Slowest", "250", "Set range", "Slowest (250) must be below Fastest (215)"),
        ("Expected", "500", "Set tempo", "Expected tempo must be a number from 40 to 280, not 500"),
    ):
        page.get_by_label(label).fill(text)
        press(page, button)
        wait_for_text(page, "#settings .refusal", error)
        until(lambda: fields(page) == before)
    assert show.desk.dropped() == {}


def test_the_keys_are_the_terminal_s(show, page, until):
    for key in "Space", "Enter", *"-+H", "ArrowLeft", "ArrowUp", *"sxcnp2", "Control+s", "r":
        page.keyboard.press(key)
    page.locator("#title", has_text="Blue Hour").wait_for()
    page.keyboard.type("80\n")
    page.keyboard.type("b100\n")
    assert controls_so_far(show, page, until) == [
        *[("tap",), ("resync",), ("half",), ("double",), ("hold",), ("nudge", -5)],
        *[("tightness", 0.6), ("start",), ("stop",), ("resume",), ("next",), ("previous",)],
        *[("preset", "2"), ("range", 80, 215), ("tempo", 100)],
    ]


def test_only_an_arrow_repeats_when_it_is_held(show, page, until):
    for key in "ArrowRight", "n":
        for _ in range(6):
            page.keyboard.down(key)
        page.keyboard.up(key)
    assert controls_so_far(show, page, until) == [*[("nudge", 5)] * 6, ("next",)]


def test_space_presses_a_focused_button_but_taps_after_a_click(show, page, until):
    page.focus("#hold")
    page.keyboard.press("Space")
    page.click("#stop")
    page.keyboard.press("Space")
    assert controls_so_far(show, page, until) == [("hold",), ("stop",), ("tap",)]


def test_arrows_on_the_picker_load_no_song_until_enter(show, page, until):
    page.focus("#preset")
    for key in "ArrowDown", "Escape":
        page.keyboard.press(key)
    until(lambda: page.input_value("#preset") == "1")
    page.focus("#preset")
    for key in "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter":
        page.keyboard.press(key)
    assert controls_so_far(show, page, until) == [("preset", "2")]
