"""The live path in simulated time: the same loops as `Live`, with no thread, device or waiting."""

import math
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from rtcue.clock.schedule import Schedule
from rtcue.config.preset import Preset
from rtcue.config.rig import OutputSettings
from rtcue.controls import read_control
from rtcue.core.audio.blocks import as_frames
from rtcue.devices.clock import Clock, SimulatedClock
from rtcue.errors import RtcueError
from rtcue.events import Beat, Status
from rtcue.live.analysis import AnalysisLoop
from rtcue.live.beat_timer import BeatCallback
from rtcue.live.control_queue import ControlQueue
from rtcue.live.latency import LatencyBudget
from rtcue.live.output_loop import OutputLoop, Update
from rtcue.live.session import Session, make_tracker
from rtcue.live.settings import Outputs, PathLike, merge_settings
from rtcue.live.source import PLAYBACK_BLOCK_S, Source
from rtcue.outputs import make_output
from rtcue.outputs.base import Output, Port
from rtcue.outputs.midi_clock import MidiClock

Sent = tuple[float, bytes]


class _LoggingPort(Port):
    def __init__(self, log: list[Sent], clock: Clock) -> None:
        super().__init__("dry run")
        self._log, self._clock = log, clock

    def send(self, message: bytes, at_s: float) -> None:
        self._log.append((self._clock.now_s(), message))


class SimulatedOutput:
    """An output in its own loop, on its own simulated clock. What it sends goes to `sent`."""

    def __init__(self, make: Callable[[Clock], Output], offset_s: float = 0.0) -> None:
        self.sent: list[Sent] = []
        self._clock = SimulatedClock()
        output = make(self._clock)
        output.port = _LoggingPort(self.sent, self._clock)
        self._loop, self._offset_s = OutputLoop([output], self._clock), offset_s
        self._due_s = math.inf

    def run_until(self, end_s: float) -> None:
        """The clock stays at the last step, so extra calls cannot change what is sent."""
        if end_s >= self._due_s:
            self._due_s = self._loop.run_until(end_s)

    def publish(self, schedule: Schedule, now_s: float) -> None:
        """Follow the old schedule until `now_s`, and this one from then on."""
        self.run_until(now_s)
        self._clock.sleep_until(now_s)
        self._loop.publish(Update(schedule, (self._offset_s,)))
        self._due_s = now_s

    def finish(self, now_s: float) -> None:
        self.run_until(now_s)
        self._clock.sleep_until(now_s)
        self._loop.finish()


class DryRun:
    """Audio and controls in, and out comes the MIDI clock that `Live` would send for them.

    The arguments are those of `Live`. The clock is the first one among the outputs, with its
    offset and gate, or a plain one if there is none. No port is opened. Times count from the
    first sample.
    """

    def __init__(
        self,
        rate_hz: float,
        preset: PathLike | Preset = "default",
        *,
        outputs: Outputs = (),
        offset_ms: float | None = None,
        transport: str | None = None,
        **settings: Any,
    ) -> None:
        self.preset, set_list = merge_settings(
            preset, settings, outputs=outputs, offset_ms=offset_ms, transport=transport
        )
        self.events: list[dict[str, Any]] = []
        """The JSON events so far."""
        self.source = Source()
        self._clock = clock = SimulatedClock()
        self._budget = budget = self._add_outputs()
        tracker = make_tracker(rate_hz, set_list)
        self._rate_hz, self._frames, self._channels = tracker.rate_hz, 0, 1
        self._step_frames = round(PLAYBACK_BLOCK_S * self._rate_hz)
        self._has_finished = False
        self.session = Session(
            tracker,
            set_list,
            self.preset.transport,
            budget.lead_ms,
            lambda: clock.now_s() + budget.ahead_s,
            self._add_event,
        )
        self._controls = ControlQueue(set_list)
        self._analysis = AnalysisLoop(
            self.session, self.source, self._controls, self._publish, clock
        )

    def _add_outputs(self) -> LatencyBudget:
        """Outputs that are not run still count in the budget, as their offsets set the lead."""
        shared_s = self.preset.input.offset_ms / 1000
        offsets_s, clocks = [shared_s], []
        for settings in self.preset.output:
            output = make_output(settings, self._clock)
            offset_s = shared_s + settings.offset_ms / 1000
            offsets_s += [offset_s - output.ahead_s, offset_s]
            if isinstance(output, MidiClock):
                clocks.append((settings, offset_s))
        settings, offset_s = clocks[0] if clocks else (OutputSettings("none"), shared_s)
        self._midi = SimulatedOutput(partial(make_output, settings), offset_s)
        self._beats = SimulatedOutput(partial(BeatCallback, self._add_beat), shared_s)
        self.outputs = [self._midi, self._beats]
        return LatencyBudget.of(PLAYBACK_BLOCK_S, offsets_s)

    @property
    def time_s(self) -> float:
        """How much audio has been processed."""
        return self.session.heard_s

    @property
    def status(self) -> Status:
        """The tracker's status at the present sample."""
        return self.session.tracker.status

    def process(self, block: ArrayLike) -> list[Sent]:
        """Take samples as `Tracker.process` does. Returns what falls due by the end of them."""
        self._check_running()
        samples, channels = as_frames(block, self._channels)
        frames = samples.reshape(-1, channels)
        if len(frames):
            self._channels = channels
        # Analysis steps on a fixed grid, as for a file that `Live` plays, whatever the blocks are.
        start = 0
        while start < len(frames):
            wanted = self._step_frames - self._frames % self._step_frames
            piece = frames[start : start + wanted]
            self.session.feed(piece)
            start += wanted
            self._frames += len(piece)
            if len(piece) == wanted:
                self._step()
        for output in self.outputs:
            output.run_until(self.session.heard_s)
        return self._take_sent()

    def control(self, name: str, *values: Any, at_s: float | None = None) -> None:
        """Apply a control at the present sample. `at_s` is when it was pressed; by default, now."""
        self._check_running()
        self._controls.put(read_control(name, values), self.time_s if at_s is None else at_s)
        self._step()

    def finish(self) -> list[Sent]:
        """End the input. Returns the last messages, with the Stop that ends every live run."""
        self._check_running()
        self._has_finished = True
        self._step()
        for output in self.outputs:
            output.finish(self.time_s + self._budget.after_s)
        return self._take_sent()

    def _check_running(self) -> None:
        if self._has_finished:
            raise RtcueError("this DryRun has finished; make a new one")

    def _step(self) -> None:
        self._clock.sleep_until(self.session.heard_s)
        self._analysis.step()

    def _publish(self, schedule: Schedule) -> None:
        for output in self.outputs:
            output.publish(schedule, self._clock.now_s())

    def _take_sent(self) -> list[Sent]:
        sent = self._midi.sent.copy()
        self._midi.sent.clear()
        return sent

    def _add_beat(self, beat: Beat) -> None:
        self.events.append({"event": "beat", **asdict(beat)})

    def _add_event(self, event: dict[str, Any]) -> None:
        # Outputs run only when they must, so the beats that fell before this event go in first.
        self._beats.run_until(self._clock.now_s())
        self.events.append(event)
