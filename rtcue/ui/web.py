"""The page's server: one document, and one WebSocket for the view and the controls."""

import asyncio
import base64
import hashlib
import json
import logging
import math
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files

from aiohttp import WSCloseCode, WSMsgType, web

from rtcue.ui.access import Access
from rtcue.ui.desk import Desk, parse_command
from rtcue.ui.flood import FloodGate
from rtcue.ui.keys import COMMANDS, TIGHTNESS_STEPS
from rtcue.ui.labels import control_label
from rtcue.ui.listener import POLL_S, Listener, bind

WAY = "the page"
MAX_PAGES = 16
MAX_MESSAGE_BYTES = 1024
MAX_TOUCH_AGE_S = 1.0
"""A control that took longer to arrive would do more harm than good."""
_VIEW_PERIOD_S = 0.1
_HEARTBEAT_S = 5.0
_NO_ROOM = f"{MAX_PAGES} pages are open already, so there is no room for this one. Close another."


def _document() -> tuple[str, dict[str, str]]:
    """The page with its style and script inside, and headers that let nothing else run."""
    folder = files("rtcue.ui") / "page"
    html = (folder / "page.html").read_text(encoding="utf-8")
    policy = "default-src 'none'; connect-src 'self' ws: wss:; img-src data:; "
    policy += "frame-ancestors 'none'; base-uri 'none'; form-action 'none'"
    keys = {key: parse_command(line) for key, line in COMMANDS.items()}
    tables = f"const KEYS = {json.dumps(keys)}, TIGHTNESS_STEPS = {json.dumps(TIGHTNESS_STEPS)};"
    style, *scripts = (
        (folder / name).read_text(encoding="utf-8")
        for name in ("page.css", "link.js", "display.js", "controls.js")
    )
    for kind, text in ("style", style), ("script", "\n".join(['"use strict";', tables, *scripts])):
        html = html.replace(f"/*{kind}*/", text)
        digest = base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
        policy += f"; {kind}-src 'sha256-{digest}'"
    return html, {
        "Content-Security-Policy": policy,
        "X-Frame-Options": "DENY",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }


class _CountingHandler(logging.Handler):
    """aiohttp logs a traceback for each malformed request, which would land on the display."""

    def __init__(self, count: Callable[[], None]) -> None:
        super().__init__()
        self._count = count

    def emit(self, record: logging.LogRecord) -> None:
        self._count()


class WebPage(Listener):
    """Every page has its own sender, so a phone with poor Wi-Fi holds up no other."""

    def __init__(self, desk: Desk, address: str) -> None:
        super().__init__(WAY, desk)
        self._html, self._headers = _document()
        self._pages: set[web.WebSocketResponse] = set()
        self._view_json = (-math.inf, "")
        self.has_had_visitor = False
        """Whether another device has opened the page."""
        self._socket = bind("the page", address, socket.SOCK_STREAM)
        try:
            self.access = Access.at(*self._socket.getsockname()[:2])
        except BaseException:
            self.close()
            raise

    def listen(self) -> None:
        asyncio.run(self._serve())

    def close(self) -> None:
        self._socket.close()

    async def _serve(self) -> None:
        logger = logging.Logger("rtcue.web")
        logger.addHandler(_CountingHandler(lambda: self.desk.drop(WAY)))
        asyncio.get_running_loop().set_exception_handler(lambda *_: self.desk.drop(WAY))
        application = web.Application(client_max_size=MAX_MESSAGE_BYTES)
        application.add_routes([web.get("/", self._get_page), web.get("/socket", self._get_socket)])
        runner = web.AppRunner(
            application, access_log=None, logger=logger, shutdown_timeout=0.1, keepalive_timeout=5
        )
        await runner.setup()
        try:
            await web.SockSite(runner, self._socket.dup()).start()
            while not self.leaving.is_set():
                await asyncio.sleep(POLL_S)
            goodbyes = [page.close(code=WSCloseCode.GOING_AWAY) for page in self._pages]
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*goodbyes), POLL_S)
        finally:
            await runner.cleanup()

    def _admit(self, request: web.Request) -> None:
        if refusal := self.access.refusal(request.headers, request.query.get("token", "")):
            self.desk.drop(WAY)
            raise web.HTTPForbidden(text=refusal)

    async def _get_page(self, request: web.Request) -> web.Response:
        self._admit(request)
        return web.Response(text=self._html, content_type="text/html", headers=self._headers)

    async def _get_socket(self, request: web.Request) -> web.WebSocketResponse:
        self._admit(request)
        page = web.WebSocketResponse(
            heartbeat=_HEARTBEAT_S, max_msg_size=MAX_MESSAGE_BYTES, compress=False
        )
        await page.prepare(request)
        if len(self._pages) >= MAX_PAGES:
            # A script cannot read why an upgrade was refused, but can read why a socket was closed.
            await page.close(code=WSCloseCode.TRY_AGAIN_LATER, message=_NO_ROOM.encode())
            return page
        self.has_had_visitor |= request.remote != request.get_extra_info("sockname", [""])[0]
        self._pages.add(page)
        sender = asyncio.create_task(self._send_views(page))
        try:
            with suppress(ConnectionError):
                await self._read(page)
        finally:
            self._pages.discard(page)
            sender.cancel()
        return page

    async def _send_views(self, page: web.WebSocketResponse) -> None:
        with suppress(ConnectionError):
            while not page.closed:
                if time.perf_counter() - self._view_json[0] > 0.9 * _VIEW_PERIOD_S:
                    view = self.desk.view()
                    self._view_json = (view.time_s, json.dumps(vars(view)))
                await page.send_str(self._view_json[1])
                await asyncio.sleep(_VIEW_PERIOD_S)

    async def _read(self, page: web.WebSocketResponse) -> None:
        pings = FloodGate()
        async for frame in page:
            now_s = time.perf_counter()
            if frame.type == WSMsgType.ERROR and isinstance(frame.data, TimeoutError):
                return  # The phone has gone to sleep.
            try:
                message = json.loads(frame.data)
            except (ValueError, TypeError, RecursionError):
                message = None
            match message:
                case {"ping_s": int() | float() as ping_s} if pings.admits((now_s,), now_s):
                    await page.send_json({"ping_s": ping_s, "time_s": now_s})
                case {"control": str(name), **rest}:
                    self._obey(name, rest, now_s)
                case _:
                    self.desk.drop(WAY)
            # Frames that wait in the buffer come without a pause, and other pages need their turn.
            await asyncio.sleep(0)

    def _obey(self, name: str, rest: dict[object, object], now_s: float) -> None:
        values, at_s = rest.get("values", []), rest.get("at_s")
        at_s = now_s if at_s is None else at_s
        if not isinstance(values, list) or not isinstance(at_s, int | float):
            self.desk.drop(WAY)
        elif not now_s - MAX_TOUCH_AGE_S < at_s < now_s + MAX_TOUCH_AGE_S:
            self.desk.drop(WAY, f"{control_label(name)} took over a second to arrive")
        else:
            is_by_hand = rest.get("by_hand") is True
            self.desk.send(WAY, name, values, at_s=min(at_s, now_s), is_by_hand=is_by_hand)
