"""Callbacks, each on a thread of its own, so that a slow or failing one harms nothing else."""

import logging
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from rtcue.events import Beat

_QUEUED_CALLS = 256
_CLOSING_S = 2.0


class Subscriber:
    """One callback. Calls that it is too slow for are dropped."""

    def __init__(self, callback: Callable[[Any], object]) -> None:
        self.failures = self.drops = 0
        self.trouble = ""
        self._callback = callback
        self._queue: SimpleQueue[Any] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def put(self, item: object) -> None:
        if self._queue.qsize() < _QUEUED_CALLS:
            self._queue.put(item)
        else:
            self.drops += 1

    def _run(self) -> None:
        for item in iter(self._queue.get, None):
            try:
                self._callback(item)
            except Exception as error:
                self.failures += 1
                self.trouble = f"failed with {error!r}"
                if self.failures == 1:
                    logging.getLogger("rtcue").exception("a callback failed; tracking goes on")

    def close(self, deadline_s: float) -> None:
        """Let it finish what is queued, until `time.perf_counter()` reaches `deadline_s`."""
        self._queue.put(None)
        self._thread.join(max(deadline_s - time.perf_counter(), 0))


class EventBus:
    """Hands events and beats to their subscribers. Any thread may use it."""

    def __init__(self) -> None:
        # These are replaced and never changed, as another thread may be going through them.
        self._of_events: tuple[Subscriber, ...] = ()
        self._of_beats: tuple[Subscriber, ...] = ()

    def subscribe(self, callback: Callable[[dict[str, Any]], object]) -> None:
        self._of_events += (Subscriber(callback),)

    def subscribe_to_beats(self, callback: Callable[[Beat], object]) -> None:
        self._of_beats += (Subscriber(callback),)

    def put_event(self, event: dict[str, Any]) -> None:
        for subscriber in self._of_events:
            subscriber.put(dict(event))

    def put_beat(self, beat: Beat) -> None:
        for subscriber in self._of_beats:
            subscriber.put(beat)

    @property
    def _subscribers(self) -> tuple[Subscriber, ...]:
        return self._of_events + self._of_beats

    @property
    def trouble(self) -> str:
        return max((each.trouble for each in self._subscribers), default="")

    @property
    def counters(self) -> dict[str, int]:
        return {
            "failed_callbacks": sum(each.failures for each in self._subscribers),
            "dropped_callbacks": sum(each.drops for each in self._subscribers),
        }

    def close(self) -> None:
        deadline_s = time.perf_counter() + _CLOSING_S
        for subscriber in self._subscribers:
            subscriber.close(deadline_s)
