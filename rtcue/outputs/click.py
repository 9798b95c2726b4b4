"""A click on an audio output. When the input is a file or the demo, its music plays there too."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from rtcue.clock.schedule import Schedule
from rtcue.config.tracker import MAX_CHANNELS, check_range
from rtcue.events import Beat
from rtcue.outputs.base import BeatOutput, Need, Port, Step
from rtcue.outputs.speaker import Speaker

_BEAT_HZ, _DOWNBEAT_HZ = 1320, 1760
_BEAT_GAIN = 0.6
_DECAY_S, _LENGTH_S = 0.006, 0.04
# Music is played in pieces that fade into each other. Each is placed by the clock as a click is,
# so the two stay together however the sound card drifts.
_PIECE_S, _FADE_S = 0.5, 0.01
# This leaves room for the click above a file that reaches full scale.
_MUSIC_GAIN = 0.6


@dataclass(frozen=True)
class ClickOptions:
    level_db: float = -9.0
    accent: bool = True
    channels: tuple[int, ...] = ()
    """Counted from 1. Empty is the first two."""
    music: bool = True

    def __post_init__(self) -> None:
        check_range("level_db", self.level_db, (-60, 0))
        for channel in self.channels:
            check_range("a channel", channel, (1, MAX_CHANNELS))


@cache
def click_sound(is_accent: bool, rate_hz: float) -> np.ndarray:
    """It is at its loudest on its first sample."""
    times_s = np.arange(round(_LENGTH_S * rate_hz)) / rate_hz
    pitch_hz, gain = (_DOWNBEAT_HZ, 1) if is_accent else (_BEAT_HZ, _BEAT_GAIN)
    return gain * np.cos(2 * np.pi * pitch_hz * times_s) * np.exp(-times_s / _DECAY_S)


class Click(BeatOutput):
    options_type = ClickOptions
    port_type = Speaker
    port: Speaker

    @property
    def needs(self) -> Need:
        return Need.MUSIC if self.options.music else Need.NOTHING

    def use(self, port: Port) -> None:
        super().use(port)
        self.port.channels.update(self.options.channels)

    def begin(self, schedule: Schedule, now_s: float) -> None:
        super().begin(schedule, now_s)
        self._music_frame = 0

    def steps(self, schedule: Schedule, now_s: float) -> list[Step]:
        steps, music = super().steps(schedule, now_s), self.extras.music
        if music and self.options.music:
            start = max(self._music_frame, music.first_frame)
            samples = music.samples[start - music.first_frame :]
            wanted = round((_PIECE_S + _FADE_S) * music.rate_hz)
            if len(samples) >= wanted or (music.is_last and len(samples)):
                act = partial(self._play_music, samples[:wanted], start, music.rate_hz)
                steps.append(Step(now_s, act, is_timed=False))
        return steps

    def on_beat(self, beat: Beat) -> None:
        options: ClickOptions = self.options
        sound = click_sound(options.accent and beat.beat_in_bar == 1, self.port.frames.rate_hz)
        at_s = beat.time_s + self.offset_s
        self.port.play(sound * 10 ** (options.level_db / 20), options.channels, at_s, whole=True)

    def _play_music(self, samples: np.ndarray, start: int, rate_hz: int) -> None:
        import soxr

        piece_frames = round(_PIECE_S * rate_hz)
        self._music_frame = start + piece_frames
        corners = np.array([0, _FADE_S, _PIECE_S, _PIECE_S + _FADE_S]) * rate_hz
        gains = np.interp(np.arange(len(samples)), corners, [0, _MUSIC_GAIN, _MUSIC_GAIN, 0])
        piece = soxr.resample(samples * gains, rate_hz, self.port.frames.rate_hz)
        self.port.play(piece, self.options.channels, start / rate_hz, whole=False)
