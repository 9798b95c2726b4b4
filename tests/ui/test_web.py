import asyncio
import json
import re
import socket
import time

import aiohttp
import pytest

from rtcue.errors import RtcueError
from rtcue.ui.access import Access
from rtcue.ui.web import MAX_PAGES, WebPage

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture
def serve(show, free_port):
    return lambda host="": show.attach(WebPage(show.desk, f"{host}:{free_port()}"))


def visit(page, act):
    async def run():
        async with aiohttp.ClientSession(f"http://127.0.0.1:{page.access.port}") as session:
            return await asyncio.wait_for(act(session), 60)

    return asyncio.run(run())


def status(page, path, **headers):
    async def get(session):
        all_headers = headers | (UPGRADE if "socket" in path else {})
        async with session.get(path, headers=all_headers) as response:
            return response.status

    return visit(page, get)


def test_the_page_is_one_document_on_loopback(serve):
    async def get(session):
        async with session.get("/") as response:
            return await response.text(), response.headers["Content-Security-Policy"]

    page = serve()
    html, policy = visit(page, get)
    assert page.access.links() == [f"http://127.0.0.1:{page.access.port}/"]
    assert re.findall(r'(?:src|href)="([^"]*)"', html) == ["data:,"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy


def test_another_site_is_turned_away_even_by_dns_rebinding(show, serve):
    page = serve()
    own, rebound = f"localhost:{page.access.port}", f"other.test:{page.access.port}"
    assert status(page, "/socket", Host=own, Origin=f"http://{own}") == 101
    refused = [
        status(page, "/socket", Origin="http://other.test"),
        status(page, "/socket", Origin="http://127.0.0.1:1"),
        status(page, "/socket", Origin="null"),
        status(page, "/socket", Host=rebound, Origin=f"http://{rebound}"),
        status(page, "/", Host=rebound),
        status(page, "/", Host="127.0.0.1.other.test"),
    ]
    assert refused == [403] * 6
    assert show.desk.dropped() == {"the page": 6}


def test_beyond_loopback_everything_needs_the_token(serve):
    page = serve("0.0.0.0")
    token = page.access.token
    assert all(link.endswith(f":{page.access.port}/?token={token}") for link in page.access.links())
    assert not any("0.0.0.0" in link for link in page.access.links())
    assert [status(page, f"{path}?token={token}") for path in ("/", "/socket")] == [200, 101]
    for query in ("", "?token=", f"?token={token[:-1]}", "?token=é"):
        assert [status(page, path + query) for path in ("/", "/socket")] == [403, 403]
    assert status(page, f"/socket?token={token}", Origin="http://other.test") == 403


def test_the_token_is_new_each_run_unless_one_is_set(monkeypatch):
    assert Access.at("0.0.0.0", 1).token != Access.at("0.0.0.0", 1).token
    monkeypatch.setenv("RTCUE_WEB_TOKEN", "long-enough-to-keep")
    assert Access.at("0.0.0.0", 1).token == "long-enough-to-keep"
    monkeypatch.setenv("RTCUE_WEB_TOKEN", "1234")
    with pytest.raises(RtcueError, match="16 to 64"):
        Access.at("0.0.0.0", 1)


def test_malformed_messages_are_counted_and_change_nothing(show, serve, until, capfd):
    malformed = [
        *["", "{", "[" * 1000, "null", '{"control": 3}', '{"control": "__class__"}'],
        '{"control": "nudge", "values": 5}',
        '{"control": "nudge", "values": [NaN]}',
        '{"control": "nudge", "values": [[5]]}',
        '{"control": "preset", "values": [{}]}',
        '{"control": "tap", "at_s": "now"}',
        '{"control": "tap", "at_s": NaN}',
        json.dumps({"control": "tap", "at_s": time.perf_counter() - 5}),
    ]

    async def send(session):
        async with session.ws_connect("/socket") as line:
            for text in [*malformed, '{"control": "half"}', "x" * 5000]:
                await line.send_str(text)
                await asyncio.sleep(0.01)
            async for _ in line:
                pass

    page = serve()
    with socket.create_connection(("127.0.0.1", page.access.port)) as raw:
        raw.sendall(b"\x16\x03\x01 not HTTP\r\n\r\n")
        assert b" 400 " in raw.recv(100)
    visit(page, send)
    assert until(lambda: show.controls) == [("half",)]
    until(lambda: show.desk.dropped() == {"the page": len(malformed) + 2})
    assert capfd.readouterr().err == ""


def test_a_flood_is_counted_and_does_not_keep_stop_out(show, serve, until):
    async def flood(session):
        async with session.ws_connect("/socket") as line:
            for name in ["double"] * 1000 + ["stop"]:
                await line.send_json({"control": name})
            while ("stop",) not in show.controls:
                await line.receive()

    visit(serve(), flood)
    assert show.desk.dropped()["the page"] == 1000 - show.controls.count(("double",)) > 800


def test_a_tap_counts_from_the_touch_and_not_from_its_arrival(show, serve, until, monkeypatch):
    monkeypatch.setattr("rtcue.ui.web.MAX_TOUCH_AGE_S", 60)
    tapped_s = []
    monkeypatch.setattr("rtcue.tracker.Tracker.tap", lambda _, time_s: tapped_s.append(time_s))
    touched_s = time.perf_counter()

    async def send(session):
        async with session.ws_connect("/socket") as line:
            await line.receive()
            await line.send_json({"control": "tap", "at_s": touched_s})

    visit(serve(), send)
    assert until(lambda: tapped_s) == [pytest.approx(touched_s - show.live.source.origin_s)]


def test_pages_past_the_limit_are_told_that_there_is_no_room(serve):
    async def crowd(session):
        lines = [await session.ws_connect("/socket") for _ in range(MAX_PAGES + 1)]
        assert "16 pages are open already" in (await lines.pop().receive()).extra
        return [(await line.receive_json())["title"] for line in lines]

    assert visit(serve(), crowd) == ["Opener"] * MAX_PAGES
