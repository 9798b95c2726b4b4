"""Live tracking: a source, a tracker and the outputs, joined and running."""

import gc
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from rtcue.clock.schedule import Schedule
from rtcue.config.preset import Preset
from rtcue.controls import CONTROLS, Control, read_control
from rtcue.devices.clock import HostClock
from rtcue.errors import RtcueError
from rtcue.events import Beat
from rtcue.files.calibration import stored_offset_ms
from rtcue.files.recording import Recorder, check_recording_folder
from rtcue.live.analysis import AnalysisLoop
from rtcue.live.beat_timer import BeatTimer
from rtcue.live.control_queue import ControlQueue
from rtcue.live.event_bus import EventBus
from rtcue.live.find_source import find_source
from rtcue.live.latency import LatencyBudget
from rtcue.live.priority import ANALYSIS, raise_priority
from rtcue.live.publisher import Publisher
from rtcue.live.senders import close_senders, make_senders, refuse_double_clocks
from rtcue.live.session import Session, make_tracker
from rtcue.live.settings import Outputs, PathLike, merge_settings
from rtcue.live.source import Source
from rtcue.live.state import Device, State
from rtcue.live.supervisor import Supervisor


class Live:
    """Tracks an input and drives the outputs for as long as its `with` block lasts.

    Arguments overrule the preset, but `outputs` add to its own. They are `[[output]]` tables, such
    as `{"kind": "midi", "to": "virtual"}`. Other keywords are tracker settings. Every control is
    a method too: `live.tap()`, `live.nudge(-5)`. `on_compile` is called once the outputs are open,
    before the kernels are compiled or loaded. With `wait`, an input that is not there is waited
    for, and a port that is not there is opened when it comes.
    """

    def __init__(
        self,
        preset: PathLike | Preset = "default",
        *,
        source: PathLike | Source | None = None,
        channels: Sequence[int] = (),
        outputs: Outputs = (),
        offset_ms: float | None = None,
        transport: str | None = None,
        record: PathLike | None = None,
        wait: bool = False,
        on_beat: Callable[[Beat], object] | None = None,
        on_compile: Callable[[], object] = lambda: None,
        **settings: Any,
    ) -> None:
        self.preset, self._set_list = merge_settings(
            preset,
            settings,
            channels=channels,
            outputs=outputs,
            offset_ms=offset_ms,
            transport=transport,
        )
        self._record = None if record is None else Path(record)
        if self._record:
            check_recording_folder(self._record)
        self._clock = HostClock()
        self.senders = make_senders(self.preset.output, self._clock)
        # Numba loads while another process looks for the device.
        self._loader = threading.Thread(target=import_module, args=["rtcue.tracker"])
        self._loader.start()
        self.waits = wait
        wanted = self.preset.input
        self.source = find_source(source or wanted.source, wanted.channels, wait)
        self._on_beat, self._on_compile = on_beat, on_compile
        self._bus = EventBus()
        self._controls = ControlQueue(self._set_list)
        self._session: Session | None = None
        self._error: BaseException | None = None
        self._should_end, self._has_ended = threading.Event(), threading.Event()

    def __enter__(self) -> Self:
        if self._session:
            raise RtcueError("a Live runs once; make a new one")
        with ExitStack() as stack:
            stack.callback(self._bus.close)
            stack.callback(self._close_senders)
            self._open_senders()
            self._session = session = self._start(stack)
            thread = threading.Thread(
                target=self._run, args=[session], name="rtcue analysis", daemon=True
            )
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
        now_s = self._clock.now_s
        deadline_s = now_s() + (math.inf if timeout_s is None else timeout_s)
        # The waits are short because Ctrl-C does not interrupt one on Windows.
        while not self._has_ended.wait(min(max(deadline_s - now_s(), 0), 0.25)):
            if now_s() >= deadline_s:
                return False
        self._raise_error()
        return True

    def control(self, name: str, *values: Any, at_s: float | None = None) -> bool:
        """Send a control, from any thread. False if too many were waiting and it was dropped.

        `at_s` is when it was pressed, in `time.perf_counter()` seconds; by default, now.
        """
        return self.submit(read_control(name, values), at_s)

    def submit(self, control: Control, at_s: float | None = None) -> bool:
        """As `control`, for one that has already been read."""
        return self._controls.put(control, self._clock.now_s() if at_s is None else at_s)

    def __getattr__(self, name: str) -> Callable[..., bool]:
        if name in CONTROLS and name != "preset":
            return partial(self.control, name)
        raise AttributeError(name)

    def subscribe(self, callback: Callable[[dict[str, Any]], object]) -> None:
        """Call back with every event: a dict with the keys `event` and `time_s`, and its own."""
        self._bus.subscribe(callback)

    def emit(self, event: str, **fields: Any) -> None:
        """Send an event to the subscribers."""
        time_s = self._session.heard_s if self._session else 0.0
        self._bus.put_event({"event": event, "time_s": time_s, **fields})

    def state(self) -> State:
        """A snapshot of the run. It is cheap, and safe to take from any thread."""
        if self._session is None:
            raise RtcueError("a Live has a state only once its with block has begun")
        counters = {"gaps": self.source.gaps, "dropped_controls": self._controls.dropped}
        return State(
            self._session.status,
            self._analysis.schedule.on_host(),
            round(self._session.tracker.nudge_ms, 6),
            self._session.tracker.settings,
            self._set_list.names,
            self._set_list.number,
            Device(self.source.name, self.source.trouble),
            tuple(sender.device for sender in self.senders),
            self._supervisor.troubles,
            counters | self._bus.counters,
        )

    def _open_senders(self) -> None:
        for sender in self.senders:
            sender.start()
        for sender in self.senders:
            sender.wait_until_open(self.waits)
            sender.set_offsets(self.source.name, self.preset.input.offset_ms)
        refuse_double_clocks(self.senders)

    def _start(self, stack: ExitStack) -> Session:
        source, clock, recorder = self.source, self._clock, None
        # Two threads that import numba by different submodules can deadlock.
        self._loader.join()
        self._on_compile()
        tracker = make_tracker(source.rate_hz, self._set_list)
        self._publisher = Publisher(self.senders, source)
        beat_offset_s = (self.preset.input.offset_ms + stored_offset_ms(source.name)) / 1000
        # A full collection of numba's objects would stop analysis for a tenth of a second.
        gc.freeze()
        stack.callback(gc.unfreeze)
        stack.enter_context(source)
        offsets_s = [offset_s for sender in self.senders for offset_s in sender.span_s]
        self._budget = budget = LatencyBudget.of(source.delay_s, [beat_offset_s, *offsets_s])
        if self._record:
            recorder = Recorder(self._record, source.rate_hz, source.channels, tracker.settings)
            stack.callback(recorder.close)
        session = Session(
            tracker,
            self._set_list,
            self.preset.transport,
            budget.lead_ms,
            lambda: clock.now_s() - source.origin_s + budget.ahead_s,
            self._bus.put_event,
            recorder,
        )
        if self._on_beat:
            self._bus.subscribe_to_beats(self._on_beat)
        self._timer = BeatTimer(self._announce, beat_offset_s, HostClock())
        stack.callback(self._timer.close)
        self._supervisor = Supervisor(source, self.senders, recorder, self._bus, self.emit, clock)
        self._analysis = AnalysisLoop(session, source, self._controls, self._publish, clock)
        return session

    def _run(self, session: Session) -> None:
        raise_priority(ANALYSIS)
        try:
            while not self._should_end.is_set() and not self.source.has_ended:
                block = self.source.read()
                self._publisher.hear(block)
                session.feed(block)
                self._analysis.step()
                self._supervisor.watch()
            self._should_end.wait(self._budget.after_s)
        except Exception as error:
            self._error = error
        finally:
            # Followers stop now, however long the caller takes to leave its with block.
            for sender in self.senders:
                sender.dismiss()
            self._timer.close()
            self._has_ended.set()

    def _publish(self, schedule: Schedule) -> None:
        self._publisher.publish(schedule)
        self._timer.publish(schedule)

    def _announce(self, beat: Beat) -> None:
        self._bus.put_beat(beat)
        self.emit("beat", **asdict(beat))

    def _close_senders(self) -> None:
        close_senders(self.senders)
        for sender in self.senders:
            if sender.lateness:
                figures = sender.lateness.figures()
                self.emit("lateness", output=sender.name, realtime=sender.is_realtime, **figures)

    def _raise_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error
