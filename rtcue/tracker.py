"""The public tracker. It takes blocks of any rate, channel count and size, and predicts beats."""

import dataclasses
import gc
import hashlib
import math
from functools import cache
from os import PathLike
from typing import Any

import numba
import numpy as np
from numpy.typing import ArrayLike

from rtcue.config.preset import load_preset
from rtcue.config.tracker import (
    NUDGE_LIMITS_MS,
    RATE_LIMITS_HZ,
    TEMPO_LIMITS_BPM,
    TrackerSettings,
    can_scale,
    check_range,
)
from rtcue.core import engine
from rtcue.core.audio.blocks import as_frames
from rtcue.core.decision import steering
from rtcue.core.decision.commit import KEPT_BEATS
from rtcue.core.decision.count import WAITING
from rtcue.core.decision.taps import COUNT_TAPS, Taps
from rtcue.core.kernel import CACHE_FOLDER
from rtcue.core.model.weights import load_weights
from rtcue.core.setup import apply_settings, cue_names, load_cues_and_network, new_engine
from rtcue.errors import RtcueError
from rtcue.events import Beat, Lock, RankedCue, Status

PresetLike = str | PathLike[str] | TrackerSettings

_FLOAT32 = np.dtype(np.float32)
_LOCKS = (Lock.LISTENING, Lock.LOCKED, Lock.COASTING, Lock.COASTING)
_CLIP_LIGHT_HOPS = 43
# The engine's record of a beat begins with the fields of `Beat`, and then whether it is given.
_BEAT_FIELDS = len(dataclasses.fields(Beat))


def is_compiled() -> bool:
    """Whether making a tracker will take a moment, rather than the many seconds of compiling."""
    return CACHE_FOLDER is not None and any(CACHE_FOLDER.rglob("engine.run-*.nbc"))


@cache
def _compile() -> Any:
    """Compile all that a tracker calls, and return `run` without numba's costly type dispatch."""
    engines = numba.types.Array(numba.from_dtype(engine.ENGINE), 1, "C")
    # Numba makes a great many lasting objects, which each collection would walk again.
    thresholds = gc.get_threshold()
    gc.set_threshold(0)
    try:
        engine.control.compile((engines, numba.int64, numba.float64, numba.float64))
        engine.position.compile((engines, numba.float64))
        return engine.run.compile((engines, numba.float32[::1], numba.int64, numba.int64))
    finally:
        gc.set_threshold(*thresholds)


@cache
def _layout_digest() -> str:
    """Kernels check no bounds, so they must never be given the bytes of another layout."""
    return hashlib.sha256(str(engine.ENGINE).encode()).hexdigest()


def _resolve(preset: PresetLike, changes: dict[str, Any]) -> TrackerSettings:
    settings = preset if isinstance(preset, TrackerSettings) else load_preset(preset).tracker
    known = [field.name for field in dataclasses.fields(settings)]
    for name in changes.keys() - known:
        raise RtcueError(f"a tracker has no setting {name!r}; choose from {', '.join(known)}")
    return dataclasses.replace(settings, **{k: v for k, v in changes.items() if v is not None})


class Tracker:
    """Predicts the beats of a stream of audio. One thread at a time may use it.

    `preset` is a name, the path of a TOML file, or `TrackerSettings`. Any field of those may be
    given as a keyword too: `Tracker(48000, lead_ms=20, min_bpm=60, max_bpm=200)`.
    """

    def __init__(self, rate_hz: float, preset: PresetLike = "default", **settings: Any) -> None:
        check_range("the sample rate", rate_hz, RATE_LIMITS_HZ)
        self._rate_hz = float(rate_hz)
        self._settings = _resolve(preset, settings)
        self._weights = load_weights(self._settings.network)
        self._run = _compile()
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the engine's bytes, and none of the views into them."""
        views = ("_run", "_engine", "_decision", "_intent", "_count")
        state = {name: value for name, value in vars(self).items() if name not in views}
        return state | {"_engines": self._engines.tobytes(), "_layout": _layout_digest()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("_layout") != _layout_digest():
            raise RtcueError("this tracker was pickled by another version of rtcue")
        vars(self).update(state)
        self._run = _compile()
        self._attach(np.frombuffer(state["_engines"], np.uint8).copy().view(engine.ENGINE))

    def _attach(self, engines: np.ndarray) -> None:
        self._engines, self._engine = engines, engines[0]
        self._decision = self._engine["decision"]
        self._intent, self._count = self._decision["intent"], self._decision["count"]

    @property
    def rate_hz(self) -> float:
        return self._rate_hz

    @property
    def settings(self) -> TrackerSettings:
        return self._settings

    @property
    def nudge_ms(self) -> float:
        """The sum of the nudges so far."""
        return 1000 * float(self._intent["nudge_s"])

    def reset(self) -> None:
        """Forget all that was heard and every control. Time starts again from 0."""
        self._cue_names = cue_names(self._settings.cues, self._weights)
        self._attach(new_engine(self._rate_hz, self._settings, self._weights))
        self._ranking: tuple[bytes, tuple[RankedCue, ...]] = b"", ()
        self._taps = Taps()
        self._channels = 1
        self._frame_shape: tuple[int, ...] = ()

    def process(self, block: ArrayLike) -> list[Beat]:
        """Take (frames,) or (frames, channels) samples, and return the beats that they decide."""
        samples: Any = block
        channels = self._channels
        is_float32 = type(samples) is np.ndarray and samples.dtype is _FLOAT32
        # A block like the last needs no checks, which would cost more than a small one's analysis.
        if is_float32 and samples.shape[1:] == self._frame_shape and samples.ndim:
            samples = samples.ravel()
        else:
            samples, channels = as_frames(block, channels)
            self._channels, self._frame_shape = channels, np.shape(block)[1:] * bool(len(samples))
        count = self._run(self._engines, samples, channels, 0)
        if not count:
            return []
        beats: list[Beat] = []
        while count:
            beats += self._newest_beats(count)
            count = self._run(self._engines, samples, channels, self._engine["next_frame"])
        return beats

    def _newest_beats(self, count: int) -> list[Beat]:
        kept, end = self._decision["beats"], self._decision["decided"]
        rows = (kept[index % KEPT_BEATS].item() for index in range(end - count, end))
        return [Beat(*row[:_BEAT_FIELDS]) for row in rows if row[_BEAT_FIELDS]]

    @property
    def _time_s(self) -> float:
        return int(self._engine["intake"]["samples"]) / self._rate_hz

    @property
    def status(self) -> Status:
        decision, intake, time_s = self._decision, self._engine["intake"], self._time_s
        mode, song = int(self._count["mode"]), int(self._count["song"])
        expected_s = float(self._intent["expected_period_s"])
        bpm = confidence = phase = 0.0
        place, length, number = 0, self._settings.beats_per_bar, 0
        if mode != WAITING:
            bpm = 60 / float(self._count["own"]["grid"]["period_s"])
            confidence = float(decision["confidence"]["value"] * decision["fade"])
            phase, place, length, number = engine.position(self._engines, time_s)
        return Status(
            time_s=time_s,
            lock=_LOCKS[mode],
            bpm=bpm,
            phase=phase,
            confidence=confidence,
            beat_in_bar=place,
            beats_per_bar=length,
            level_db=20 * math.log10(max(float(intake["peak"]), 1e-6)),
            clipping=bool(intake["hops"] - intake["clipped_hop"] < _CLIP_LIGHT_HOPS),
            held=bool(self._intent["held_song"] == song),
            cues=self._ranked_cues(),
            next_number=number,
            expected_bpm=60 / expected_s if expected_s else 0.0,
            songs=song,
            count_ins=int(self._intent["count_ins"]),
        )

    def _ranked_cues(self) -> tuple[RankedCue, ...]:
        """The ranking changes once a beat, and building it costs more than the rest of a status."""
        weights = self._engine["selection"]["weights"][: len(self._cue_names)]
        if (key := weights.tobytes()) != self._ranking[0]:
            order, shares = np.argsort(-weights, kind="stable").tolist(), weights.tolist()
            self._ranking = key, tuple([RankedCue(self._cue_names[i], shares[i]) for i in order])
        return self._ranking[1]

    def _moment_s(self, at_s: float | None) -> float:
        if at_s is None:
            return self._time_s
        check_range("at_s", at_s, (self._time_s - 60, self._time_s + 60))
        return float(at_s)

    def tap(self, at_s: float | None = None) -> None:
        """Take one tap. The fourth in a row sets the tempo and makes the next beat beat one.

        More taps refine the tempo. `at_s` defaults to the end of the audio given so far.
        """
        count, beat_s, period_s = self._taps.add(self._moment_s(at_s))
        if count >= COUNT_TAPS:
            which = steering.COUNT_IN if count == COUNT_TAPS else steering.TAP
            engine.control(self._engines, which, beat_s, period_s)

    def resync(self, at_s: float | None = None) -> None:
        """Make this moment beat one."""
        engine.control(self._engines, steering.RESYNC, self._moment_s(at_s), 0.0)

    def half(self) -> None:
        """Halve the tempo until the song ends, unless that would go under 40 BPM."""
        self._scale(0.5)

    def double(self) -> None:
        """Double the tempo until the song ends, unless that would go over 280 BPM."""
        self._scale(2.0)

    def _scale(self, factor: float) -> None:
        if can_scale(self.status.bpm, factor):
            engine.control(self._engines, steering.SCALE, 0.0, 1 / factor)

    def hold(self) -> None:
        """Keep the tempo of the last few bars, whatever is heard, until `follow`."""
        engine.control(self._engines, steering.HOLD, 0.0, 0.0)

    def follow(self) -> None:
        """Follow the music again."""
        engine.control(self._engines, steering.FOLLOW, 0.0, 0.0)

    def keep_count(self) -> None:
        """Keep the present octave and bar lines until the song ends, as after a count-in."""
        engine.control(self._engines, steering.KEEP_COUNT, 0.0, 0.0)

    def nudge(self, offset_ms: float) -> None:
        """Move all later beats: positive is later. Nudges add up, to 250 ms either way."""
        check_range("offset_ms", offset_ms, NUDGE_LIMITS_MS)
        total_ms = self.nudge_ms + offset_ms
        nudge_s = np.clip(total_ms, *NUDGE_LIMITS_MS) / 1000
        engine.control(self._engines, steering.NUDGE, 0.0, nudge_s)

    def set_tempo(self, bpm: float) -> None:
        """Say what tempo the song is at; tracking goes on from there. 0 forgets it."""
        if bpm != 0:
            check_range("bpm", bpm, TEMPO_LIMITS_BPM)
        engine.control(self._engines, steering.SET_TEMPO, 0.0, 60 / bpm if bpm else 0.0)
        apply_settings(self._engines, self._settings)

    def configure(self, preset: PresetLike | None = None, **settings: Any) -> None:
        """Change the preset or single settings while tracking goes on."""
        old, new = self._settings, _resolve(preset or self._settings, settings)
        if (new.cues, new.network) != (old.cues, old.network):
            weights = load_weights(new.network)
            self._cue_names, self._ranking = cue_names(new.cues, weights), (b"", ())
            load_cues_and_network(self._engines, new.cues, weights, new.network == old.network)
            self._weights = weights
        self._settings = new
        apply_settings(self._engines, new)
