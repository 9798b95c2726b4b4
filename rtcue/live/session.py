"""A tracker, its conductor and its set list, driven by audio and controls. It never waits."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rtcue import controls
from rtcue.clock.conductor import Conductor
from rtcue.clock.readers import guess_after
from rtcue.clock.schedule import Schedule
from rtcue.config.rig import TransportMode
from rtcue.events import Beat, Lock
from rtcue.files.recording import Recorder, TimedControl
from rtcue.live.set_list import Entry, SetList

if TYPE_CHECKING:
    from rtcue.tracker import Tracker

_STATUS_EVERY_S = 0.07
# A band that played on while its microphone was away gets this long to be found again.
_RETURN_S = 8.0


def make_tracker(rate_hz: float, set_list: SetList) -> "Tracker":
    """A tracker for the first song. A later song's wrong cue or network raises now."""
    from rtcue.tracker import Tracker

    for cues, network in {(song.settings.cues, song.settings.network) for song in set_list.songs}:
        Tracker(rate_hz, cues=cues, network=network)
    return Tracker(rate_hz, set_list.first.settings)


class Session:
    """Times count from the first sample.

    `horizon_s` gives the earliest time on which no output has yet acted, and `on_event` takes
    the JSON events. No song's settings will decide a beat with less lead than `least_lead_ms`.
    """

    def __init__(
        self,
        tracker: "Tracker",
        set_list: SetList,
        mode: TransportMode,
        least_lead_ms: float,
        horizon_s: Callable[[], float],
        on_event: Callable[[dict[str, Any]], None],
        recorder: Recorder | None = None,
    ) -> None:
        self.tracker, self.set_list = tracker, set_list
        self.conductor = Conductor(mode)
        self.status = tracker.status
        self.heard_s = 0.0
        self._least_lead_ms, self._horizon_s = least_lead_ms, horizon_s
        self._on_event, self._recorder = on_event, recorder
        self._rate_hz, self._frames = tracker.rate_hz, 0
        self._is_in_song = self._was_playing = False
        self._patient_until_s = self._guess_s = 0.0
        self._new_beats: list[Beat] = []
        self._last_beat: Beat | None = None
        self._load(set_list.first, keeps_tempo=not set_list.first.bpm)

    @property
    def position(self) -> float:
        """The clock's position in beats at the horizon."""
        return self.conductor.timeline.beat_at(self._horizon_s())

    @property
    def _decided_until_s(self) -> float:
        return self.heard_s + self.tracker.settings.lead_ms / 1000

    def schedule(self, origin_s: float) -> Schedule:
        return self.conductor.schedule(self.status, self._decided_until_s, origin_s)

    def emit(self, event: str, **fields: Any) -> None:
        self._on_event({"event": event, "time_s": self.heard_s, **fields})

    def feed(self, block: np.ndarray) -> None:
        """Track a block. Its beats reach the conductor at the next `update`."""
        if self._recorder:
            self._recorder.add_audio(block)
        self._new_beats += self.tracker.process(block)
        self._frames += len(block)
        self.heard_s = self._frames / self._rate_hz

    def update(self, is_away: bool = False) -> bool:
        """True if the outputs need a new schedule. `is_away` says that the input is lost."""
        beats, self._new_beats = self._new_beats, []
        if is_away:
            self._patient_until_s = self.heard_s + _RETURN_S
        has_changed = self._update_guess(beats)
        if not has_changed and self.heard_s < self.status.time_s + _STATUS_EVERY_S:
            return False
        before, self.status = self.status, self.tracker.status
        for beat in beats:
            if self._recorder:
                self._recorder.add_beat(beat)
            is_locked = self.status.lock is Lock.LOCKED or self.status.held
            self.conductor.hear(beat, self._horizon_s(), is_locked)
            self._is_in_song = True
        is_quiet = self.status.lock is Lock.LISTENING
        if is_quiet and self._is_in_song and self.heard_s > self._patient_until_s:
            self._is_in_song, self._last_beat = False, None
            self.conductor.transport.end_song(self.position)
        if self.status.lock is not before.lock:
            self.emit("lock", lock=self.status.lock.value)
        return self._emit_transport() or has_changed or self.status.lock is not before.lock

    def _update_guess(self, beats: list[Beat]) -> bool:
        """True if there is a new beat, or if the next one will come later than outputs expect.

        Outputs extrapolate the next beat from the last, so they must be told of either.
        """
        if beats:
            self._last_beat = beats[-1]
        if self._last_beat is None or not (beats or self._decided_until_s > self._guess_s):
            return False
        self._guess_s = guess_after(self._last_beat, self._decided_until_s).time_s
        return True

    def apply(self, control: controls.Control, pressed_s: float) -> None:
        """Apply a user's control, record it and emit its event."""
        self._act(control, pressed_s)
        if self._recorder:
            self._recorder.add_control(TimedControl(self._frames, pressed_s, control))
        self.emit("control", control=control.name, values=control.values)
        self._emit_transport()

    def _act(self, control: controls.Control, pressed_s: float) -> None:
        if isinstance(control, controls.TrackerControl):
            control.apply(self.tracker, pressed_s)
        match control:
            case controls.Tap() | controls.Resync() | controls.Half() | controls.Double():
                self._steer_now()
            case controls.Tempo(bpm) if bpm and self.status.lock is Lock.LISTENING:
                self.conductor.set_tempo(bpm, self._horizon_s())
            case controls.Start():
                self.conductor.transport.start(self.position)
            case controls.Stop():
                self.conductor.transport.stop(self.position)
            case controls.Resume():
                self.conductor.transport.resume(self.position)
            case controls.Next():
                self._choose(self.set_list.number + 1)
            case controls.Previous():
                self._choose(self.set_list.number - 1)
            case controls.Choose(which):
                self._choose(self.set_list.find(which))

    def _emit_transport(self) -> bool:
        """True if the followers have started or stopped since the last call."""
        is_playing = self.conductor.transport.run is not None
        if is_playing == self._was_playing:
            return False
        self._was_playing = is_playing
        self.emit("transport", playing=is_playing)
        return True

    def _steer_now(self) -> None:
        """Steer the clock to the tracker's beat and bar, without the four-bar confirmation."""
        status = self.tracker.status
        if status.lock is not Lock.LISTENING:
            began_s = status.time_s - status.phase * 60 / status.bpm
            beat = Beat(began_s, status.bpm, 0.0, status.beat_in_bar, status.beats_per_bar)
            from_s = self._horizon_s()
            self.conductor.transport.overrule()
            self.conductor.expect(guess_after(beat, from_s), from_s)

    def _choose(self, number: int) -> None:
        """Go to an entry of the set list. A number past either end changes nothing."""
        if 1 <= number <= len(self.set_list.entries):
            entry = self.set_list.entries[number - 1]
            self._load(entry)
            self.set_list.number = number
            self.emit("song", song=number, name=entry.name)

    def _load(self, entry: Entry, keeps_tempo: bool = False) -> None:
        """Take up an entry's settings and tempo. They are recorded, as a replay has no set list."""
        lead_ms = max(entry.settings.lead_ms, self._least_lead_ms)
        configure = controls.Configure(replace(entry.settings, lead_ms=lead_ms))
        for control in [configure] if keeps_tempo else [configure, controls.Tempo(entry.bpm)]:
            self._act(control, self.heard_s)
            if self._recorder:
                timed = TimedControl(self._frames, self.heard_s, control)
                self._recorder.add_control(timed, is_from_set_list=True)
