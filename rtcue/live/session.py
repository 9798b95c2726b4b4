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
from rtcue.config.tracker import NUDGE_LIMITS_MS, TEMPO_LIMITS_BPM, can_scale
from rtcue.core.decision.taps import COUNT_TAPS, Taps
from rtcue.events import Beat, Lock, Status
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
        self._is_in_song = self._was_playing = self._has_new_entry = False
        self._taps = Taps()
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
        before = self._read_status()
        is_counted_in = self._take_count_in(before)
        has_changed |= is_counted_in
        for beat in beats:
            if self._recorder:
                self._recorder.add_beat(beat)
            # One block may hold both the last beat of a song and the count-in of the next.
            if beat.number == 1 or not is_counted_in:
                is_locked = self.status.lock is Lock.LOCKED or self.status.held
                self.conductor.hear(beat, self._horizon_s(), is_locked)
                self._is_in_song = True
        is_quiet = self.status.lock is Lock.LISTENING
        if is_quiet and self._is_in_song and self.heard_s > self._patient_until_s:
            self._is_in_song, self._last_beat, has_changed = False, None, True
            self.conductor.end_song(self.position)
        return self._emit_transport() or has_changed or self.status.lock is not before.lock

    def _read_status(self) -> Status:
        """Bring `status` up to date, and return the one before."""
        before, self.status = self.status, self.tracker.status
        if self.status.songs != before.songs:
            self.conductor.forget_beats()
        if self.status.lock is not before.lock:
            self.emit("lock", lock=self.status.lock.value)
        return before

    def _take_count_in(self, before: Status) -> bool:
        """True if there has been a count-in since that status. In mid-song it is a correction."""
        if self.status.count_ins == before.count_ins:
            return False
        from_s = self._horizon_s()
        is_playing = self.conductor.transport.is_playing(self.position)
        if self.status.songs != before.songs or self._has_new_entry or not is_playing:
            beat = self._next_beat(from_s)
            # After an early fourth tap, the line through the taps has the fourth count to come.
            if beat.beat_in_bar == beat.beats_per_bar:
                beat = guess_after(beat, beat.time_s)
            self.conductor.count_in(beat, from_s)
        else:
            self.conductor.overrule(self._next_beat(from_s), from_s)
        self._is_in_song, self._has_new_entry, self._last_beat = True, False, None
        return True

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
        self._take_count_in(self._read_status())
        ignored = self._why_ignored(control)
        if not ignored:
            self._act(control, pressed_s)
            self._keep_in_set_list(control)
            if self._recorder:
                self._recorder.add_control(TimedControl(self._frames, pressed_s, control))
        self.emit("control", control=control.name, values=control.values, ignored=ignored)
        self._emit_transport()

    def _why_ignored(self, control: controls.Control) -> str:
        """Why a control would change nothing, in a musician's words; empty if it would act."""
        status, transport = self.status, self.conductor.transport
        (low_bpm, high_bpm), most_ms = TEMPO_LIMITS_BPM, NUDGE_LIMITS_MS[1]
        nudged_ms = round(self.tracker.nudge_ms, 6)
        match control:
            case controls.Half() | controls.Double() | controls.Resync() if not status.bpm:
                return "no beat yet"
            case controls.Half() if not can_scale(status.bpm, 0.5):
                return f"that would be under {low_bpm} BPM"
            case controls.Double() if not can_scale(status.bpm, 2):
                return f"that would be over {high_bpm} BPM"
            case controls.Nudge(by_ms) if abs(nudged_ms) == most_ms and by_ms * nudged_ms > 0:
                return f"already at its limit of {most_ms} ms"
            case controls.Next() if self.set_list.number >= len(self.set_list.entries):
                return "this is the last song"
            case controls.Previous() if self.set_list.number <= 1:
                return "this is the first song"
            case controls.Start() | controls.Stop() | controls.Resume() if (
                transport.mode is TransportMode.CLOCK_ONLY
            ):
                return "the transport is clock-only"
            case controls.Resume() if transport.is_playing(self.position):
                return "already playing"
        return ""

    def _keep_in_set_list(self, control: controls.Control) -> None:
        """A song keeps what was set by hand, so that coming back to it brings that back."""
        if self.set_list.number:
            entries, at = self.set_list.entries, self.set_list.number - 1
            if isinstance(control, controls.SettingsControl):
                entries[at] = entries[at]._replace(settings=control.changed(entries[at].settings))
            elif isinstance(control, controls.Tempo):
                entries[at] = entries[at]._replace(bpm=control.bpm)

    def _act(self, control: controls.Control, pressed_s: float) -> None:
        if isinstance(control, controls.TrackerControl):
            control.apply(self.tracker, pressed_s)
        before = self._read_status()
        settings = self.tracker.settings
        self.conductor.tightness, self.conductor.transport.moves = (
            settings.tightness,
            settings.moves,
        )
        match control:
            case controls.Tap():
                self._tap(pressed_s, before)
            case controls.Resync() | controls.Half() | controls.Double():
                self._steer_now()
            case controls.Nudge():
                self.conductor.hurry()
            case controls.Tempo(bpm) if bpm and self.status.lock is Lock.LISTENING:
                self.conductor.set_tempo(bpm, self._horizon_s())
            case controls.Start():
                self.conductor.hurry()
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

    def _tap(self, pressed_s: float, before: Status) -> None:
        taps, beat_s, period_s = self._taps.add(pressed_s)
        if self._take_count_in(before):
            return
        if taps > COUNT_TAPS:
            self._steer_now()
        elif taps > 1 and self.status.lock is Lock.LISTENING and not self.conductor.transport.run:
            self.conductor.prepare(beat_s + period_s, 60 / period_s, self._horizon_s())

    def _emit_transport(self) -> bool:
        """True if the followers have started, stopped or moved since the last call."""
        transport = self.conductor.transport
        moved_beats, transport.moved_beats = transport.moved_beats, []
        for beats in moved_beats:
            self.emit("move", beats=beats)
        is_playing = transport.is_playing(self.position)
        if is_playing == self._was_playing:
            return bool(moved_beats)
        self._was_playing, self._has_new_entry = is_playing, False
        self.emit("transport", playing=is_playing)
        return True

    def _next_beat(self, after_s: float) -> Beat:
        """The tracker's first beat after a time, whether or not it has been decided."""
        status = self.status
        period_s, length = 60 / status.bpm, status.beats_per_bar
        next_s = status.time_s + (1 - status.phase) * period_s
        place = status.beat_in_bar and status.beat_in_bar % length + 1
        beat = Beat(next_s, status.bpm, 0.0, place, length, number=status.next_number)
        return beat if next_s > after_s else guess_after(beat, after_s)

    def _steer_now(self) -> None:
        """Steer the clock to the tracker's beat and bar, without waiting for bars that agree."""
        if self.status.lock is not Lock.LISTENING:
            from_s = self._horizon_s()
            self.conductor.overrule(self._next_beat(from_s), from_s)

    def _choose(self, number: int) -> None:
        entry = self.set_list.entries[number - 1]
        self._load(entry)
        self.set_list.number, self._has_new_entry = number, True
        self.emit("song", song=number, name=entry.name)

    def _load(self, entry: Entry, keeps_tempo: bool = False) -> None:
        """Take up an entry's settings and tempo. They are recorded, as a replay has no set list."""
        self.conductor.transport.song_bars = entry.bars
        lead_ms = max(entry.settings.lead_ms, self._least_lead_ms)
        configure = controls.Configure(replace(entry.settings, lead_ms=lead_ms))
        for control in [configure] if keeps_tempo else [configure, controls.Tempo(entry.bpm)]:
            self._act(control, self.heard_s)
            if self._recorder:
                timed = TimedControl(self._frames, self.heard_s, control)
                self._recorder.add_control(timed, is_from_set_list=True)
