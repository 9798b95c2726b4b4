"""Live tracking: a source, a tracker and the outputs, joined and running."""

import gc
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from rtcue.config.preset import Preset, load_preset
from rtcue.config.rig import OutputSettings, TransportMode
from rtcue.config.tables import plain_key, read_table, read_value
from rtcue.config.tracker import LEAD_LIMITS_MS, TrackerSettings
from rtcue.errors import RtcueError
from rtcue.events import Beat
from rtcue.files.calibration import stored_offset_ms
from rtcue.files.recording import Recorder, check_recording_folder
from rtcue.live.capture import Capture
from rtcue.live.controls import CONTROLS, check_control
from rtcue.live.listeners import BeatTimer, Listener
from rtcue.live.priority import ANALYSIS, raise_priority
from rtcue.live.senders import close_senders, make_senders, refuse_double_clocks
from rtcue.live.session import Session
from rtcue.live.set_list import SetList
from rtcue.live.source import FilePlayback, Source
from rtcue.live.state import Device, State

# For a schedule to cross to a clock process on a busy computer.
_HANDOVER_S = 0.015
# News goes out at once. This is for the drift of the sound card's clock.
_PUBLISH_EVERY_S = 0.7
_SLIP_S = 0.0005
_WATCH_EVERY_S = 0.2
_QUEUED_CONTROLS = 64
_CONTROLS_PER_BLOCK = 4
_CALLBACK_PATIENCE_S = 2.0

PathLike = str | os.PathLike[str]


class Live:
    """Tracks an input and drives the outputs for as long as its `with` block lasts.

    Arguments overrule the preset, but `outputs` add to its own. They are `[[output]]` tables, such
    as `{"kind": "midi", "to": "virtual"}`. Other keywords are tracker settings. Every control is
    a method too: `live.tap()`, `live.nudge(-5)`. `on_compile` is called once the outputs are open,
    before the kernels are compiled or loaded.
    """

    def __init__(
        self,
        preset: PathLike | Preset = "default",
        *,
        source: PathLike | Source | None = None,
        channels: Sequence[int] = (),
        outputs: Sequence[Mapping[str, Any] | OutputSettings] = (),
        offset_ms: float | None = None,
        transport: str | None = None,
        record: PathLike | None = None,
        on_beat: Callable[[Beat], object] | None = None,
        on_compile: Callable[[], object] = lambda: None,
        **settings: Any,
    ) -> None:
        preset = preset if isinstance(preset, Preset) else load_preset(preset)
        given = [x if isinstance(x, OutputSettings) else OutputSettings.read(x) for x in outputs]
        changes = {key: value for key, value in settings.items() if value is not None}
        tracker = read_table(TrackerSettings, asdict(preset.tracker) | changes)
        self.preset = preset = replace(
            preset,
            tracker=tracker,
            transport=read_value(TransportMode, transport or preset.transport.value, "transport"),
            output=(*preset.output, *given),
            input=replace(
                preset.input,
                channels=tuple(channels) or preset.input.channels,
                offset_ms=preset.input.offset_ms if offset_ms is None else offset_ms,
            ),
        )
        self._set_list = SetList(preset, {key: getattr(tracker, key) for key in changes})
        self._record = None if record is None else Path(record)
        if self._record:
            check_recording_folder(self._record)
        self.senders = make_senders(preset.output)
        # Numba loads while another process looks for the device.
        threading.Thread(target=import_module, args=["rtcue.tracker"]).start()
        self.source = _find_source(source or preset.input.source, preset.input.channels)
        self._on_compile = on_compile
        self._beat_callbacks = [on_beat] if on_beat else []
        self._beat_listeners: list[Listener] = []
        self._listeners: list[Listener] = []
        self._controls: deque[tuple[str, tuple, float]] = deque()
        self._dropped_controls = 0
        self._watched_s = 0.0
        self._troubles: dict[str, str] = {}
        self._recorder: Recorder | None = None
        self._session: Session | None = None
        self._error: BaseException | None = None
        self._should_end, self._has_ended = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        if self._session:
            raise RtcueError("a Live runs once; make a new one")
        with ExitStack() as stack:
            stack.callback(self._close_listeners)
            stack.callback(self._close_senders)
            self._start(stack)
            thread = threading.Thread(target=self._run, name="rtcue analysis", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(self._should_end.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._stack.close()
        if kind is None:
            self._raise_error()

    def wait(self, timeout_s: float | None = None) -> bool:
        """True once the input has ended. Raises what ended it, if that was a fault."""
        deadline_s = time.perf_counter() + (math.inf if timeout_s is None else timeout_s)
        # In short waits, since Ctrl-C does not interrupt one on Windows.
        while not self._has_ended.wait(min(max(deadline_s - time.perf_counter(), 0), 0.25)):
            if time.perf_counter() >= deadline_s:
                return False
        self._raise_error()
        return True

    def control(self, name: str, *values: Any, at_s: float | None = None) -> bool:
        """Work a control, from any thread. False if too many were waiting and it was dropped.

        `at_s` is when it was pressed, in `time.perf_counter()` seconds; by default, now.
        """
        pressed_s = time.perf_counter() if at_s is None else at_s
        values, name = check_control(name, values), plain_key(name)
        if name == "preset":
            self._set_list.find(*values)
        # A flood from one source must not keep the foot switch's Stop out.
        if len(self._controls) >= _QUEUED_CONTROLS * (2 if name == "stop" else 1):
            self._dropped_controls += 1
            return False
        self._controls.append((name, values, pressed_s))
        return True

    def __getattr__(self, name: str) -> Callable[..., bool]:
        if name in CONTROLS and name != "preset":
            return partial(self.control, name)
        raise AttributeError(name)

    def subscribe(self, callback: Callable[[dict[str, Any]], object]) -> None:
        """Call back with every event: a dict with the keys `event` and `time_s`, and its own."""
        self._listeners = [*self._listeners, Listener(callback)]

    def emit(self, event: str, **fields: Any) -> None:
        """Tell the subscribers."""
        time_s = self._session.status.time_s if self._session else 0.0
        for listener in self._listeners:
            listener.put({"event": event, "time_s": time_s, **fields})

    def state(self) -> State:
        """How things stand. Cheap, and safe from any thread."""
        if self._session is None:
            raise RtcueError("a Live has a state only once its with block has begun")
        listeners = self._beat_listeners + self._listeners
        counters = {
            "gaps": self.source.gaps,
            "dropped_controls": self._dropped_controls,
            "failed_callbacks": sum(each.failures for each in listeners),
            "dropped_callbacks": sum(each.drops for each in listeners),
        }
        return State(
            self._session.status,
            self._schedule.on_host(),
            self._session.nudge_ms,
            self._session.tracker.settings,
            self._set_list.names,
            self._set_list.number,
            Device(self.source.name, self.source.trouble),
            tuple(sender.device for sender in self.senders),
            tuple(f"{name}: {trouble}" for name, trouble in self._troubles.items() if trouble),
            counters,
        )

    def _start(self, stack: ExitStack) -> None:
        source, first, trim_ms = self.source, self._set_list.first, self.preset.input.offset_ms
        for sender in self.senders:
            sender.start()
        from rtcue.tracker import Tracker

        for sender in self.senders:
            sender.wait_until_open()
            sender.set_offsets(source.name, trim_ms)
        refuse_double_clocks(self.senders)
        self._on_compile()
        # A wrong cue or network of a later song is found now, and not in mid-show.
        songs = self._set_list.entries if self.preset.song else []
        for cues, network in {(song.settings.cues, song.settings.network) for song in songs}:
            Tracker(source.rate_hz, cues=cues, network=network)
        tracker = Tracker(source.rate_hz, first.settings)
        callback_offset_s = (trim_ms + stored_offset_ms(source.name)) / 1000
        spans_s = [(-callback_offset_s, callback_offset_s), *(x.span_s for x in self.senders)]
        before_s, self._after_s = (max(0, *column) for column in zip(*spans_s, strict=True))
        ahead_s = before_s + _HANDOVER_S
        # A full collection of numba's objects would stop analysis for a tenth of a second.
        gc.freeze()
        stack.callback(gc.unfreeze)
        stack.enter_context(source)
        lead_ms = math.ceil(1000 * (source.delay_s + ahead_s))
        if lead_ms > LEAD_LIMITS_MS[1]:
            raise RtcueError(
                f"the input's latency and the earliest offset need a lead of {lead_ms} ms, and "
                f"the limit is {LEAD_LIMITS_MS[1]}; use an offset that is less early"
            )
        if self._record:
            self._recorder = Recorder(self._record, source.rate_hz, source.channels, first.settings)
            stack.callback(self._recorder.close)
        session = Session(
            tracker,
            self._set_list,
            self.preset.transport,
            self.emit,
            lambda: self._now_s() + ahead_s,
            self._recorder,
        )
        session.begin(lead_ms)
        self._beat_listeners = [Listener(callback) for callback in self._beat_callbacks]
        self._timer = BeatTimer(self._announce, callback_offset_s)
        stack.callback(self._timer.close)
        self._publish(session)
        self._session = session

    def _now_s(self) -> float:
        return time.perf_counter() - self.source.origin_s

    def _run(self) -> None:
        raise_priority(ANALYSIS)
        try:
            while not self._should_end.is_set() and not self.source.has_ended:
                self._step()
            self._should_end.wait(self._after_s)
        except Exception as error:
            self._error = error
        finally:
            # Followers stop now, however long the caller takes to leave its with block.
            for sender in self.senders:
                sender.dismiss()
            self._timer.close()
            self._has_ended.set()

    def _step(self) -> None:
        session, source = self._session, self.source
        assert session is not None
        block = source.read()
        is_news = session.hear(block, source.is_away)
        for _ in range(min(len(self._controls), _CONTROLS_PER_BLOCK)):
            name, values, pressed_s = self._controls.popleft()
            try:
                session.work(name, CONTROLS[name].act, values, pressed_s - source.origin_s)
            except RtcueError as error:
                self._dropped_controls += 1
                self.emit("trouble", source=name, trouble=str(error))
            is_news = True
        host_s = time.perf_counter()
        has_slipped = abs(source.origin_s - self._schedule.origin_s) > _SLIP_S
        if is_news or has_slipped or host_s > self._published_s + _PUBLISH_EVERY_S:
            self._publish(session)
        if host_s > self._watched_s + _WATCH_EVERY_S:
            self._watched_s = host_s
            self._watch()

    def _publish(self, session: Session) -> None:
        self._published_s = time.perf_counter()
        self._schedule = session.schedule(self.source.origin_s)
        for sender in self.senders:
            sender.publish(self._schedule)
        self._timer.publish(self._schedule)

    def _watch(self) -> None:
        for sender in self.senders:
            sender.watch()
        troubles = dict(sender.device for sender in self.senders)
        troubles[self.source.name] = self.source.trouble
        troubles["recording"] = self._recorder.trouble if self._recorder else ""
        listeners = self._beat_listeners + self._listeners
        troubles["a callback"] = max((each.trouble for each in listeners), default="")
        for name, trouble in troubles.items():
            if trouble != self._troubles.get(name, ""):
                self.emit("trouble", source=name, trouble=trouble)
        self._troubles = troubles

    def _announce(self, beat: Beat) -> None:
        for listener in self._beat_listeners:
            listener.put(beat)
        self.emit("beat", **asdict(beat))

    def _close_senders(self) -> None:
        close_senders(self.senders)
        for sender in self.senders:
            if sender.lateness:
                figures = sender.lateness.figures()
                self.emit("lateness", output=sender.name, realtime=sender.is_realtime, **figures)

    def _close_listeners(self) -> None:
        deadline_s = time.perf_counter() + _CALLBACK_PATIENCE_S
        for listener in self._listeners + self._beat_listeners:
            listener.close(deadline_s)

    def _raise_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error


def _find_source(source: PathLike | Source, channels: Sequence[int]) -> Source:
    if isinstance(source, Source):
        return source
    from rtcue.files.audio import AUDIO_SUFFIXES

    path = Path(source)
    # A folder called "system" or "default" must not hide the device of that name.
    if os.path.isfile(path) or path.suffix.lower() in AUDIO_SUFFIXES:  # noqa: PTH113
        return FilePlayback(path, channels)
    return Capture(os.fspath(source), channels)
