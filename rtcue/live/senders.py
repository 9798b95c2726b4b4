"""The main process's side of the clock processes: starting, updating and watching them."""

import threading
from collections import defaultdict
from collections.abc import Sequence

from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.config.tables import plain_key
from rtcue.devices.clock import Clock
from rtcue.errors import RtcueError
from rtcue.files.calibration import stored_offset_ms
from rtcue.live.clock_process import Report
from rtcue.live.lateness import Lateness
from rtcue.live.output_loop import Update
from rtcue.live.state import Device
from rtcue.live.worker import Worker
from rtcue.outputs import make_output
from rtcue.outputs.base import Port

MAX_OUTPUTS = 32
_START_S = 60.0
_RESTART_EVERY_S = 1.0
# Watches are counted, not timed, so that a stall of this process is not blamed on an output.
_WATCHES_TO_GIVE_UP, _WATCHES_TO_OPEN = 25, 160


class Sender:
    """One port's process. One that crashes or hangs is started again."""

    def __init__(self, settings: Sequence[OutputSettings], port: Port, clock: Clock) -> None:
        self._settings, self._clock = tuple(settings), clock
        self._may_be_absent = port.may_be_absent
        self._report = Report(port.name, "", 0.0, False, {})
        self._reported = threading.Event()
        self._offsets_s = tuple(each.offset_ms / 1000 for each in settings)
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
        return [self._report.name] * len(clocks)

    @property
    def is_realtime(self) -> bool:
        return self._report.is_realtime

    @property
    def span_s(self) -> tuple[float, float]:
        """The earliest and the latest that it acts, relative to the schedule's times."""
        return min(self._offsets_s) - self._report.ahead_s, max(self._offsets_s)

    def start(self) -> None:
        self._reported.clear()
        self._watches_left = _WATCHES_TO_OPEN
        self._started_s = self._clock.now_s()
        self.worker = Worker("rtcue.live.clock_process", self._settings, self._take)

    def wait_until_open(self) -> None:
        assert self.worker is not None
        while not self._reported.wait(0.05):
            if self.worker.has_ended or self._clock.now_s() > self._started_s + _START_S:
                raise RtcueError(f"{self.name}: its process would not start; run rtcue doctor")
        if self._report.trouble and not self._may_be_absent:
            raise RtcueError(self._report.trouble)

    def set_offsets(self, input_name: str, trim_ms: float) -> None:
        shared_ms = trim_ms + stored_offset_ms(input_name, self._report.name)
        self._offsets_s = tuple((shared_ms + each.offset_ms) / 1000 for each in self._settings)

    def publish(self, schedule: Schedule) -> None:
        assert self.worker is not None
        self._last = Update(schedule, self._offsets_s)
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
    groups, ports = defaultdict(list), {}
    for index, each in enumerate(settings):
        # The preset and a flag may name the same output.
        if each not in settings[:index]:
            port = make_output(each, clock).port
            place = type(port), port.name.casefold()
            groups[place].append(each)
            ports[place] = port
    return [Sender(group, ports[place], clock) for place, group in groups.items()]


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
