"""Joins the display and the control inputs to a `Live`."""

import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from rtcue.devices.awake import kept_awake
from rtcue.ui.access import qr_rows
from rtcue.ui.desk import Desk
from rtcue.ui.json_lines import JsonLines
from rtcue.ui.keyboard import has_keyboard, single_keys
from rtcue.ui.keys import Keys, hint_rows
from rtcue.ui.listener import Listener
from rtcue.ui.midi_in import MidiIn
from rtcue.ui.midi_map import MidiMap
from rtcue.ui.screen import BOLD, DIM, FLASH_BEATS, PLAIN, RED, Row, inked, render
from rtcue.ui.terminal import Terminal, is_screen
from rtcue.ui.view import View

if TYPE_CHECKING:
    from rtcue.live.runner import Live
    from rtcue.ui.web import WebPage

WEB_PORT = "8765"
_FRAME_S = 1 / 15
_PIPED_POLL_S = 0.25


class Stage:
    """Entering it takes the ports, so that a wrong one fails before any sound. `run` does the rest.

    An argument that is left empty comes from the preset's `[stage]` table.
    """

    def __init__(
        self,
        live: "Live",
        *,
        web: bool = False,
        web_at: str = "",
        osc_in: str = "",
        midi_in: str = "",
    ) -> None:
        settings = live.preset.stage
        self._live = live
        self._web_at = web_at or settings.web_at or (WEB_PORT if web or settings.web else "")
        self._osc_in = osc_in or settings.osc_in
        self._midi_in = (midi_in,) if midi_in else settings.midi_in
        self.desk = Desk(live)
        self._listeners: list[Listener] = []
        self._page: WebPage | None = None
        self._keys: Keys | None = None
        self._lines: JsonLines | None = None
        self._link = ""
        self._qr: list[str] = []
        self._wants_link: bool | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            mappings = self._live.preset.midi_map
            MidiMap(mappings)  # A wrong mapping is an error even while no port is named.
            for port in self._midi_in:
                self._add(stack, MidiIn(self.desk, port, MidiMap(mappings), self._live.waits))
            if self._osc_in:
                from rtcue.ui.osc_in import OscIn

                self._add(stack, OscIn(self.desk, self._osc_in))
            if self._web_at:
                from rtcue.ui.web import WebPage

                self._page = WebPage(self.desk, self._web_at)
                self._add(stack, self._page)
                self._announce(self._page)
            if not is_screen(sys.stdout):
                self._lines = JsonLines(sys.stdout)
                self._live.subscribe(self._lines)
            self._ports = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._ports.close()

    def run(self) -> None:
        """Show the performance until the run ends or `q` is pressed. Call it once."""
        with ExitStack() as stack:
            stack.enter_context(kept_awake())
            if has_keyboard():
                self._keys = Keys(self.desk, stack.enter_context(single_keys()), self._toggle_link)
                self._listeners.append(self._keys)
            for listener in self._listeners:
                stack.enter_context(listener.running())
            stack.callback(self._warn_listeners)
            if self._lines:
                self._report(self._lines)
            else:
                self._draw(stack.enter_context(Terminal(sys.stdout)))

    def _add(self, stack: ExitStack, listener: Listener) -> None:
        stack.callback(listener.close)
        self._listeners.append(listener)

    def _warn_listeners(self) -> None:
        """Tell them all to end before waiting for any, so that the waits overlap."""
        for listener in self._listeners:
            listener.leaving.set()

    def _announce(self, page: "WebPage") -> None:
        links = page.access.links()
        self._link = links[0]
        print("rtcue: the page is at", " or ".join(links), file=sys.stderr)
        if page.access.token:
            self._qr = qr_rows(self._link)
            rows = map(inked, self._qr) if is_screen(sys.stderr) else self._qr
            print(*rows, sep="\n", file=sys.stderr)

    def _is_over(self, timeout_s: float) -> bool:
        return self._live.wait(timeout_s) or bool(self._keys and self._keys.wants_to_quit)

    def _report(self, lines: JsonLines) -> None:
        view = self.desk.view()
        self._live.emit("ready", input=view.source, outputs=view.outputs)
        reported: dict[str, int] = {}
        notice = self.desk.notice()
        is_over = False
        while not is_over:
            is_over = self._is_over(_PIPED_POLL_S)
            if (dropped := self.desk.dropped()) != reported:
                self._live.emit("dropped", counts=dropped)
                reported = dropped
            if self.desk.notice() != notice:
                notice = self.desk.notice()
                self._live.emit("notice", text=notice.text)
            # A log that dies must not stop the clock, but `rtcue live | head` has to end.
            if not (lines.has_reader or self._page or self._live.state().outputs):
                return

    def _draw(self, terminal: Terminal) -> None:
        while True:
            view = self.desk.view()
            columns, rows = terminal.size()
            qr = self._qr if self._shows_link() else ()
            terminal.draw(render(view, columns, rows, self._footer(view, columns), qr))
            if self._is_over(_until_next_frame_s(view)):
                return

    def _shows_link(self) -> bool:
        """A token stays on the screen only until a phone has used it."""
        if self._wants_link is not None:
            return self._wants_link
        return self._page is not None and not self._page.has_had_visitor

    def _toggle_link(self) -> None:
        self._wants_link = not self._shows_link()

    def _footer(self, view: View, columns: int) -> list[Row]:
        if self._keys and self._keys.typed is not None:
            line = [(BOLD, f": {self._keys.typed}█"), (DIM, "   enter sends, esc cancels")]
        elif view.notice or not self._shows_link():
            line = [(RED if view.is_refusal else PLAIN, view.notice)]
        else:
            line = [(BOLD, self._link)]
        return [line, *(hint_rows(columns - 2, bool(self._page)) if self._keys else ())]


def _until_next_frame_s(view: View) -> float:
    """A frame is drawn at the very moment that a lamp changes, whatever the frame rate."""
    if not view.bpm:
        return _FRAME_S
    phase = view.position_beats % 1
    change_beats = (FLASH_BEATS if phase < FLASH_BEATS else 1) - phase
    return min(_FRAME_S, change_beats / view.beats_per_s)
