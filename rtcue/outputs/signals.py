"""What lights and video act on, by name, for any protocol to carry."""

from functools import partial
from typing import NamedTuple

from rtcue.clock.schedule import Run, Schedule
from rtcue.events import Beat, Lock
from rtcue.outputs.base import BeatOutput, Step
from rtcue.outputs.extras import HITS, LEVELS, SECTIONS, Need, Onset, Sound

PHRASE_BARS = (4, 8, 16, 32)
PHRASES = tuple(f"phrase_{bars}" for bars in PHRASE_BARS)
SUBDIVISION_LIMITS = (0, 24)
USUAL_SUBDIVISIONS = 4

# After a stall, a flash that comes later than this would belong to no sound.
_STALE_S = 0.07
_STALE_HIT_S = 0.25


class Signal(NamedTuple):
    name: str
    time_s: float
    values: tuple[int | float | str, ...]
    strength: float = 1.0
    """From 0 to 1, for protocols that have only a velocity."""


def bar_number(schedule: Schedule, origin_beat: int, downbeat_s: float) -> int:
    """From 1 at `origin_beat`. A downbeat off the counted bar lines takes the nearest's number."""
    bars = schedule.firm_bars or schedule.bars or (schedule.run and schedule.run.bars)
    beats = round(schedule.timeline.beat_at(downbeat_s)) - origin_beat
    return int((beats / (bars.beats_per_bar if bars else 4) + 0.5) // 1) + 1


class SignalOutput(BeatOutput):
    """Gives `on_signal` those of these that are in `wanted`:

    - `start`, `stop` and `song`, from the transport and the set list;
    - `bar`, `PHRASES` and `subdivision`, from the beats that pass the gate;
    - `LEVELS`, `HITS` and `SECTIONS`, from the sound, as soon as they are heard.
    """

    wanted: frozenset[str] = frozenset()
    subdivisions = 0
    _run: Run | None = None
    _song = 0
    _is_in_breakdown = False

    @property
    def needs(self) -> Need:
        if self.wanted & set(HITS):
            return Need.SOUND | Need.HITS
        return Need.SOUND if self.wanted & {*LEVELS, *SECTIONS} else Need.NOTHING

    def begin(self, schedule: Schedule, now_s: float) -> None:
        super().begin(schedule, now_s)
        self._divided: tuple[Beat, int] | None = None
        self._levels_s = self.extras.sound.time_s
        self._serial = max((onset.serial for onset in self.extras.sound.onsets), default=0)

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        steps = self._transport_steps(schedule, now_s) + super().steps(schedule, now_s)
        if self._divided:
            beat, index = self._divided
            time_s = beat.time_s + index / self.subdivisions * 60 / beat.bpm
            steps.append(Step(time_s, partial(self._divide, beat, index, time_s, now_s)))
        sound = self.extras.sound
        if sound.onsets and sound.onsets[-1].serial > self._serial:
            steps.append(
                Step(now_s, partial(self._pass_onsets, sound.onsets, now_s), is_timed=False)
            )
        elif sound.time_s > self._levels_s:
            steps.append(Step(now_s, partial(self._pass_levels, sound, now_s), is_timed=False))
        return steps

    def on_signal(self, signal: Signal) -> None:
        raise NotImplementedError

    def on_beat(self, beat: Beat) -> None:
        song = self.schedule.song
        if beat.beat_in_bar == 1 and song.origin_beat is not None and song.phrase_beat is not None:
            bar = max(bar_number(self.schedule, song.origin_beat, beat.time_s), 1)
            self._give("bar", beat.time_s, bar, beat.beats_per_bar)
            bars_gone = bar_number(self.schedule, song.phrase_beat, beat.time_s) - 1
            for name, bars in zip(PHRASES, PHRASE_BARS, strict=True):
                if bars_gone >= 0 and bars_gone % bars == 0:
                    self._give(name, beat.time_s, bars_gone // bars + 1)
        if self.subdivisions and "subdivision" in self.wanted:
            self._divide(beat, 0, beat.time_s, beat.time_s)

    def on_gated_beat(self, beat: Beat) -> None:
        self._divided = None

    def finish(self, now_s: float) -> None:
        self._stop(now_s)
        if self._levels_s:
            self._pass_levels(Sound(levels=(0.0,) * len(LEVELS)), now_s)

    def _give(
        self, name: str, time_s: float, *values: int | float | str, strength: float = 1
    ) -> None:
        if name in self.wanted:
            self.on_signal(Signal(name, time_s, values, strength))

    def _transport_steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        run = schedule.run
        if schedule.song.number != self._song:
            return [Step(now_s, partial(self._name_song, schedule, now_s), is_timed=False)]
        if run is None or run.is_over(schedule.timeline.beat_at(now_s)):
            return [Step(now_s, partial(self._stop, now_s), is_timed=False)] if self._run else []
        # A move to another bar line is no start, but one from the top is, even while playing.
        if self._run and not run.first_beat == run.origin_beat != self._run.origin_beat:
            end_s = schedule.timeline.time_at(run.origin_beat + run.song_bars * run.beats_per_bar)
            return [Step(end_s, partial(self._stop, end_s))] if run.song_bars else []
        if run.is_over(schedule.timeline.beat_at(now_s + _STALE_S)):
            return []
        start_s = schedule.timeline.time_at(run.first_beat)
        return [Step(start_s, partial(self._start, run, start_s, now_s), is_timed=False)]

    def _name_song(self, schedule: Schedule, now_s: float) -> None:
        self._song = number = schedule.song.number
        self._give("song", now_s, number, schedule.song.name, strength=min(number / 127, 1))

    def _start(self, run: Run, start_s: float, now_s: float) -> None:
        self._run = run
        # A receiver that joins in mid-song must not begin its show there.
        if now_s - start_s < _STALE_HIT_S:
            self._give(
                "start", start_s, (run.first_beat - run.origin_beat) // run.beats_per_bar + 1
            )

    def _stop(self, now_s: float) -> None:
        if self._run:
            self._run = None
            self._give("stop", now_s, 1)

    def _divide(self, beat: Beat, index: int, time_s: float, now_s: float) -> None:
        self._divided = (beat, index + 1) if index + 1 < self.subdivisions else None
        if now_s - time_s < _STALE_S:
            strength = 1.0 if index == 0 else 0.5
            self._give("subdivision", time_s, index + 1, self.subdivisions, strength=strength)

    def _pass_onsets(self, onsets: tuple[Onset, ...], now_s: float) -> None:
        for onset in onsets:
            if onset.serial > self._serial and self._is_news(onset, now_s):
                self._give(onset.name, now_s, onset.strength, strength=onset.strength)
        self._serial = onsets[-1].serial

    def _is_news(self, onset: Onset, now_s: float) -> bool:
        if onset.name in HITS:
            return now_s + self.offset_s - onset.time_s < _STALE_HIT_S
        # A deep voice that pauses looks like a breakdown, so one counts only within a song.
        was_in_breakdown = self._is_in_breakdown
        self._is_in_breakdown = (
            onset.name == "breakdown" and self.schedule.lock is not Lock.LISTENING
        )
        return self._is_in_breakdown or (onset.name == "drop" and was_in_breakdown)

    def _pass_levels(self, sound: Sound, now_s: float) -> None:
        self._levels_s = sound.time_s
        for name, level in zip(LEVELS, sound.levels, strict=True):
            self._give(name, now_s, level, strength=level)
