"""JACK transport, with rtcue as the timebase master that gives bars, beats and tempo.

Some followers read the bar and beat, and others only add up the tempo. So the position that is
given is always the sum of the tempi that were given, and it is steered by tempo alone.
"""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from rtcue.clock.schedule import Schedule
from rtcue.clock.timeline import BEND_LIMIT, TICKS_PER_BEAT
from rtcue.outputs.jack_port import JackPort
from rtcue.outputs.sequencer import Order, Sequencer

_JACK_TICKS_PER_BEAT = 1920
_HAS_BAR_BEAT_TICK = 0x10
# The transport rolls in the second cycle after the one in which it is started.
_START_CYCLES = 2
_STEER_EVERY_TICKS = 6
_SETTLE_BEATS = 0.5


class TransportPort(JackPort):
    client_name = "rtcue-transport"
    ahead_cycles = _START_CYCLES + 2

    def __init__(self, to: str) -> None:
        super().__init__("")

    def prepare(self) -> None:
        self._queue: deque[tuple[int, Callable[[], None]]] = deque()
        self.bpm, self.beats_per_bar = 120.0, 4
        self._given_bpm = self.bpm
        self._located_beats = 0.0
        self._is_rolling = False
        self.position = (0, 0.0)
        """A frame of the server, and the song's position in beats there."""

    def open(self) -> None:
        super().open()
        self.client.set_timebase_callback(self._give_position)

    @property
    def is_drained(self) -> bool:
        return not self._queue

    def stop(self) -> None:
        self._queue.clear()
        self._queue.append((0, self.client.transport_stop))

    def locate(self, song_beats: int) -> None:
        self._queue.append((0, partial(self._locate, song_beats)))

    def start(self, at_s: float) -> None:
        """Roll from the cycle that begins nearest to this time."""
        early_frames = round((_START_CYCLES + 0.5) * self.client.blocksize)
        self._queue.append((self.frames.frame_at(at_s) - early_frames, self.client.transport_start))

    def _locate(self, song_beats: int) -> None:
        self._located_beats = song_beats
        self.client.transport_locate(round(song_beats * 60 / self.bpm * self.frames.rate_hz))

    def on_cycle(self, frames: int) -> None:
        while self._queue and self._queue[0][0] <= self.cycle_frame:
            self._queue.popleft()[1]()

    def _give_position(self, state: int, frames: int, position: Any, is_new: bool) -> None:
        """JACK asks for the position at the start of the next cycle."""
        beats = self._located_beats if is_new else self.position[1]
        if not is_new and state == 1:
            beats += frames / self.frames.rate_hz * self._given_bpm / 60
        self.position = self.cycle_frame + frames, beats
        bar, within = divmod(beats, self.beats_per_bar)
        position.valid = _HAS_BAR_BEAT_TICK
        position.bar, position.beat = int(bar) + 1, int(within) + 1
        position.tick = int(within % 1 * _JACK_TICKS_PER_BEAT)
        position.bar_start_tick = bar * self.beats_per_bar * _JACK_TICKS_PER_BEAT
        position.beats_per_bar, position.beat_type = self.beats_per_bar, 4
        position.ticks_per_beat = _JACK_TICKS_PER_BEAT
        position.beats_per_minute = self._given_bpm = self.bpm


class JackTransport(Sequencer):
    port_type = TransportPort
    port: TransportPort
    _is_at_top = False

    def on_order(self, order: Order, schedule: Schedule, time_s: float) -> None:
        port, place = self.port, self.place
        port.bpm = schedule.timeline.bpm
        if order is Order.STOP or place is None:
            port.stop()
            return
        port.beats_per_bar = place.run.beats_per_bar
        if order is not Order.CONTINUE:
            port.locate(place.song_beats)
        if order is not Order.LOCATE:
            port.start(schedule.timeline.time_at(place.beat) + self.offset_s)

    def on_tick(self, schedule: Schedule, time_s: float) -> None:
        port, place, timeline = self.port, self.place, schedule.timeline
        if self.tick % _STEER_EVERY_TICKS:
            return
        if not (place and place.is_playing and self.tick > place.beat * TICKS_PER_BEAT):
            port.bpm = timeline.bpm
            return
        frame, song_beats = port.position
        settle_s = _SETTLE_BEATS * 60 / timeline.bpm
        wanted = timeline.beat_at(port.frames.time_at(frame) - self.offset_s + settle_s)
        ratio = (wanted - place.run.origin_beat - song_beats) / _SETTLE_BEATS
        port.bpm = timeline.bpm * max(1 - BEND_LIMIT, min(ratio, 1 + BEND_LIMIT))

    def finish(self, now_s: float) -> None:
        if self.has_transport:
            self.port.stop()
