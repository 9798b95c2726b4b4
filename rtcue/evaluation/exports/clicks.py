"""The audio again, with a click on each beat and a higher one on each downbeat."""

import errno
from pathlib import Path

import numpy as np
import soundfile

from rtcue.evaluation.replay import Replay
from rtcue.files.audio import AudioFile, native_name
from rtcue.synth import mix_in

_CLICK_S = 0.04
_BEAT_HZ, _DOWNBEAT_HZ = 1000, 1600
# The music and the clicks each get half of the range, so their sum cannot clip.
_GAIN = 0.5
_LARGEST_WAV_BYTES = 2**32 - 1024


def _click(pitch_hz: float, rate_hz: int) -> np.ndarray:
    times_s = np.arange(round(_CLICK_S * rate_hz)) / rate_hz
    return (np.cos(2 * np.pi * pitch_hz * times_s) * np.exp(-6 * times_s / _CLICK_S))[:, None]


def write_clicks(replay: Replay, path: Path) -> None:
    with AudioFile(replay.audio_path) as audio:
        kind = "AIFF" if path.suffix.lower() == ".aif" else path.suffix[1:].upper()
        if 2 * audio.frames * audio.channels > _LARGEST_WAV_BYTES:
            if kind == "AIFF":
                raise OSError(errno.EFBIG, "too long for AIFF; choose .wav or .flac")
            kind = kind.replace("WAV", "RF64")
        try:
            with soundfile.SoundFile(
                native_name(path), "w", audio.rate_hz, audio.channels, format=kind
            ) as output:
                _mix(replay, audio, output)
        except (soundfile.LibsndfileError, AssertionError) as error:
            # soundfile reports a short write, as on a full disk, with an assertion.
            cause = getattr(error, "error_string", "the disk may be full")
            shape = f"{audio.channels} channels at {audio.rate_hz} Hz as {kind}"
            raise OSError(errno.EIO, f"{shape}: {cause}") from None


def _mix(replay: Replay, audio: AudioFile, output: soundfile.SoundFile) -> None:
    low, high = _click(_BEAT_HZ, audio.rate_hz), _click(_DOWNBEAT_HZ, audio.rate_hz)
    frames = np.array([round(beat.time_s * audio.rate_hz) for beat in replay.beats], int)
    start = 0
    for block in audio.blocks():
        block = np.nan_to_num(block.clip(-1, 1), copy=False)
        for index in range(*np.searchsorted(frames, [start - len(low), start + len(block)])):
            sound = high if replay.beats[index].beat_in_bar == 1 else low
            mix_in(block, sound, frames[index] - start)
        output.write(block * _GAIN)
        start += len(block)
