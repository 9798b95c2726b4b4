"""The main process's side of the clock processes: starting, updating and watching them."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import or_

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.config.tables import plain_key
from rtcue.devices.clock import Clock
from rtcue.errors import RtcueError
from rtcue.files.calibration import load_calibrations, stored_offset_ms
from rtcue.live.clock_process import Report
from rtcue.live.lateness import Lateness
from rtcue.live.output_loop import Update
from rtcue.live.state import Device
from rtcue.live.worker import Worker
from rtcue.outputs import make_output
from rtcue.outputs.base import Output
from rtcue.outputs.extras import Extras

MAX_OUTPUTS = 32
_NO_EXTRAS = Extras()
_START_S = 60.0
_RESTART_EVERY_S = 1.0
# Watches are counted, not timed, so that a stall of this process is not blamed on an output.
_WATCHES_TO_GIVE_UP, _WATCHES_TO_OPEN = 25, 160


class Sender:
    """One port's process. One that crashes or hangs is started again."""

    def __init__(self, outputs: Sequence[Output], clock: Clock) -> None:
        self._settings, self._clock = tuple(output.settings for output in outputs), clock
        port = outputs[0].port
        self._may_be_absent, self._usual_ahead_s = port.may_be_absent, port.usual_ahead_s
        self.needs = reduce(or_, (output.needs for output in outputs))
        self._report = Report(port.name, "", 0.0, False, {})
        self._stored_ms: dict[str, float] = {"": 0.0}
        self._trim_ms = 0.0
        self._reported = threading.Event()
        self._last: Update | None = None
        self.worker: Worker | None = None
        self.lateness = Lateness()

    @property
    def name(self) -> str:
        kinds = "+".join(dict.fromkeys(each.kind for each in self._settings))
        return f"{kinds} {self._report.name}".strip()

    @property
    def device(self) -> Device:
        trouble = self._report.trouble
        return Device(self.name, trouble and f"{trouble}; trying again")

    @property
    def clocked_ports(self) -> list[str]:
        """Its port's name, once for each MIDI clock that it sends there."""
        clocks = [each for each in self._settings if plain_key(each.kind) in ("midi", "jack")]
        return [] if self._report.trouble else [self._report.name] * len(clocks)

    @property
    def is_realtime(self) -> bool:
        return self._report.is_realtime

    @property
    def span_s(self) -> tuple[float, float]:
        """The earliest and the latest that it acts, relative to the schedule's times."""
        if not self._report.trouble:
            offsets_s = self._offsets_s(self._report.name)
            return min(offsets_s) - self._report.ahead_s, max(offsets_s)
        # A port that has yet to come may turn out to be any that has been calibrated.
        offsets_s = sum(map(self._offsets_s, self._stored_ms), ())
        return min(offsets_s) - self._usual_ahead_s, max(offsets_s)

    def _offsets_s(self, port_name: str) -> tuple[float, ...]:
        shared_ms = self._trim_ms + self._stored_ms.get(port_name, self._stored_ms[""])
        return tuple((shared_ms + each.offset_ms) / 1000 for each in self._settings)

    def start(self) -> None:
        self._reported.clear()
        self._watches_left = _WATCHES_TO_OPEN
        self._started_s = self._clock.now_s()
        self.worker = Worker("rtcue.live.clock_process", self._settings, self._take)

    def wait_until_open(self, may_be_absent: bool = False) -> None:
        assert self.worker is not None
        while not self._reported.wait(0.05):
            if self.worker.has_ended or self._clock.now_s() > self._started_s + _START_S:
                raise RtcueError(f"{self.name}: its process would not start; run rtcue doctor")
        if self._report.trouble and not (may_be_absent or self._may_be_absent):
            raise RtcueError(self._report.trouble)

    def set_offsets(self, input_name: str, trim_ms: float) -> None:
        is_midi = any(plain_key(each.kind) in ("midi", "jack", "notes") for each in self._settings)
        names = {"", *(each.midi_port for each in load_calibrations() if is_midi)}
        self._stored_ms = {name: stored_offset_ms(input_name, name) for name in names}
        self._trim_ms = trim_ms

    def publish(self, schedule: Schedule, extras: Extras = _NO_EXTRAS) -> None:
        assert self.worker is not None
        self._last = Update(schedule, self._offsets_s(self._report.name), extras)
        self.worker.send(self._last)

    def watch(self) -> None:
        """Call it five times a second."""
        assert self.worker is not None
        self._watches_left -= 1
        if self._watches_left == 0:
            self.worker.close(patience_s=0)
        if not self.worker.has_ended:
            return
        if self.worker.was_killed:
            raise RtcueError(f"the clock process of {self.name} was killed")
        self._report = self._report._replace(trouble="its driver crashed or hung")
        if self._clock.now_s() > self._started_s + _RESTART_EVERY_S:
            self.worker.close()
            self.start()

    def dismiss(self) -> None:
        last, self._last = self._last, None
        if self.worker and self.worker.has_ended and last:
            # Its follower is still playing, so a new process is started just to stop it.
            self.worker.close()
            self.start()
            self.worker.send(last)
        if self.worker:
            self.worker.dismiss()

    def _take(self, report: Report) -> None:
        self._report = report
        self._watches_left = _WATCHES_TO_OPEN if report.trouble else _WATCHES_TO_GIVE_UP
        # It is replaced and never changed, as other threads read it.
        lateness = Lateness(self.lateness)
        lateness.update(report.lateness)
        self.lateness = lateness
        self._reported.set()


def make_senders(settings: Sequence[OutputSettings], clock: Clock) -> list[Sender]:
    """Outputs to the same place share a process: Windows lets only one open a MIDI port."""
    if len(settings) > MAX_OUTPUTS:
        raise RtcueError(f"{len(settings)} outputs are too many; the limit is {MAX_OUTPUTS}")
    groups = defaultdict(list)
    for index, each in enumerate(settings):
        # The preset and a flag may name the same output.
        if each not in settings[:index]:
            output = make_output(each, clock)
            groups[type(output.port), output.port.name.casefold()].append(output)
    return [Sender(group, clock) for group in groups.values()]


def refuse_double_clocks(senders: Sequence[Sender]) -> None:
    """Call it once the ports are open: two different parts of a name may find the same port."""
    ports = [name for sender in senders for name in sender.clocked_ports]
    for name in ports:
        if ports.count(name) > 1:
            raise RtcueError(f"two clocks go to {name!r}, which would double its tempo; keep one")


def close_senders(senders: Sequence[Sender]) -> None:
    for sender in senders:
        sender.dismiss()
    for sender in senders:
        if sender.worker:
            sender.worker.close()
