"""Between `Live` and its interfaces: it checks and forwards controls, and builds the view."""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import TransportMode
from rtcue.config.tables import plain_key
from rtcue.controls import Nudge, read_control, value_count
from rtcue.errors import RtcueError
from rtcue.events import Lock, RankedCue
from rtcue.ui.flood import FloodGate
from rtcue.ui.labels import control_label, cue_label, with_labels
from rtcue.ui.view import SHOWN_CUES, Followers, View

if TYPE_CHECKING:
    from rtcue.live.runner import Live

NOTICE_S = 4.0
_NOTICE_CHARACTERS = 200
_SLOPE_S = 0.1


class Command(NamedTuple):
    """A control as it was typed or mapped, before it is checked."""

    name: str
    values: tuple[object, ...]


class Notice(NamedTuple):
    time_s: float = -math.inf
    text: str = ""
    is_refusal: bool = False


def parse_command(line: str) -> Command:
    """`range 100 130`, or `preset Blue in Green`: a control's only value may hold spaces."""
    name, *rest = line.split(maxsplit=1) or [""]
    name, text = plain_key(name), "".join(rest).strip()
    if text and value_count(name) == 1:
        return Command(name, (text,))
    return Command(name, tuple(text.split()))


class Desk:
    """Safe to use from any thread."""

    def __init__(self, live: "Live") -> None:
        self._live = live
        self._mutex = threading.Lock()
        self._gates: defaultdict[tuple[str, str], FloodGate] = defaultdict(FloodGate)
        self._dropped: Counter[str] = Counter()
        self._troubles: dict[str, str] = {}
        self._notice = Notice()
        live.subscribe(self._confirm)

    def send(
        self,
        way: str,
        name: str,
        values: Sequence[object] = (),
        *,
        at_s: float | None = None,
        is_by_hand: bool = False,
    ) -> None:
        """Pass a control on, or drop and count it. A typing mistake is shown, and not counted."""
        now_s = time.perf_counter()
        try:
            control = read_control(name, values)
            # An arrow key that is held repeats as fast as a switch bounces.
            may_repeat = is_by_hand and isinstance(control, Nudge)
            with self._mutex:
                gate = self._gates[way, control.name]
                is_admitted = gate.admits(tuple(control.values), now_s, may_repeat)
            if not (is_admitted and self._live.submit(control, at_s)) and not is_by_hand:
                self.drop(way)
        except RtcueError as error:
            if is_by_hand:
                self.tell(with_labels(str(error)), is_refusal=True)
            else:
                self.drop(way, str(error))

    def _confirm(self, event: dict[str, Any]) -> None:
        """A control is confirmed only once the session has said what became of it."""
        if event["event"] == "control" and event["ignored"]:
            self.tell(f"{control_label(event['control'])}: {event['ignored']}", is_refusal=True)
        elif event["event"] == "control":
            self.tell(control_label(event["control"], event["values"]))

    def drop(self, way: str, why: str = "") -> None:
        with self._mutex:
            self._dropped[way] += 1
        if why:
            self.tell(f"dropped from {way}: {why}", is_refusal=True)

    def dropped(self) -> dict[str, int]:
        with self._mutex:
            return dict(self._dropped)

    def tell(self, text: str, is_refusal: bool = False) -> None:
        """Show a line for a few seconds."""
        self._notice = Notice(time.perf_counter(), text[:_NOTICE_CHARACTERS], is_refusal)

    def notice(self) -> Notice:
        """The last one, however old."""
        return self._notice

    def set_trouble(self, source: str, trouble: str) -> None:
        """Show a line until it is set to empty."""
        with self._mutex:
            is_news = self._troubles.get(source, "") != trouble
            self._troubles = self._troubles | {source: trouble}
        if is_news:
            self._live.emit("trouble", source=source, trouble=trouble)

    def view(self) -> View:
        state = self._live.state()
        now_s = time.perf_counter()
        status, schedule, settings = state.status, state.schedule, state.settings
        position_beats = schedule.timeline.beat_at(now_s)
        notice = self._notice if now_s - self._notice.time_s < NOTICE_S else Notice()
        if schedule.lock == Lock.LISTENING:
            bpm, beats_per_bar = 0.0, settings.beats_per_bar
        else:
            bpm = schedule.timeline.bpm
            beats_per_bar = schedule.bars.beats_per_bar if schedule.bars else 0
        cues = (RankedCue(cue_label(name), weight) for name, weight in status.cues[:SHOWN_CUES])
        own_troubles = (f"{source}: {why}" for source, why in self._troubles.items() if why)
        return View(
            time_s=now_s,
            lock=schedule.lock,
            held=status.held,
            bpm=bpm,
            position_beats=position_beats - (schedule.bars.downbeat if schedule.bars else 0),
            beats_per_s=(schedule.timeline.beat_at(now_s + _SLOPE_S) - position_beats) / _SLOPE_S,
            beats_per_bar=beats_per_bar,
            confidence=schedule.confidence,
            level_db=status.level_db,
            clipping=status.clipping,
            cues=tuple(cues),
            followers=_followers(schedule, position_beats),
            expected_bpm=status.expected_bpm,
            nudge_ms=state.nudge_ms,
            tightness=settings.tightness,
            min_bpm=settings.min_bpm,
            max_bpm=settings.max_bpm,
            presets=state.songs,
            preset_number=state.song,
            title=state.songs[state.song - 1] if state.song else self._live.preset.name,
            source=state.input.name,
            outputs=tuple(output.name for output in state.outputs),
            troubles=(*state.troubles, *own_troubles),
            notice=notice.text,
            is_refusal=notice.is_refusal,
            dropped=self.dropped(),
        )


def _followers(schedule: Schedule, position_beats: float) -> Followers:
    if schedule.mode is TransportMode.CLOCK_ONLY:
        return Followers.CLOCK_ONLY
    if schedule.run and not schedule.run.is_over(position_beats):
        is_waiting = position_beats < schedule.run.first_beat
        return Followers.STARTING if is_waiting else Followers.PLAYING
    if schedule.mode is TransportMode.MANUAL:
        return Followers.STOPPED
    return Followers.ARMED if schedule.armed else Followers.STOPPED_BY_HAND
