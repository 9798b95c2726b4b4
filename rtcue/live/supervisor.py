"""Watching the parts of a live run, and reporting each fault when it comes and when it goes."""

import math
from collections.abc import Callable, Sequence

from rtcue.devices.clock import Clock
from rtcue.files.recording import Recorder
from rtcue.live.event_bus import EventBus
from rtcue.live.senders import Sender, refuse_double_clocks
from rtcue.live.source import Source

_WATCH_EVERY_S = 0.2


class Supervisor:
    def __init__(
        self,
        source: Source,
        senders: Sequence[Sender],
        recorder: Recorder | None,
        bus: EventBus,
        emit: Callable[..., None],
        clock: Clock,
    ) -> None:
        self._source, self._senders, self._recorder, self._bus = source, senders, recorder, bus
        self._emit, self._clock = emit, clock
        self._watched_s = -math.inf
        self._troubles: dict[str, str] = {}

    @property
    def troubles(self) -> tuple[str, ...]:
        """One line for each thing that is wrong now."""
        return tuple(f"{name}: {trouble}" for name, trouble in self._troubles.items() if trouble)

    def watch(self) -> None:
        """Restart failed clock processes, and emit `trouble` events. Call it after each block."""
        now_s = self._clock.now_s()
        if now_s <= self._watched_s + _WATCH_EVERY_S:
            return
        self._watched_s = now_s
        for sender in self._senders:
            sender.watch()
        # A port that was waited for may turn out to be another clock's.
        refuse_double_clocks(self._senders)
        troubles = dict(sender.device for sender in self._senders)
        troubles[self._source.name] = self._source.trouble
        troubles["recording"] = self._recorder.trouble if self._recorder else ""
        troubles["a callback"] = self._bus.trouble
        for name, trouble in troubles.items():
            if trouble != self._troubles.get(name, ""):
                self._emit("trouble", source=name, trouble=trouble)
        self._troubles = troubles
