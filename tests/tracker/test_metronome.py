"""A metronome's softer subdivisions are not its beats, and its accent is beat one."""

import numpy as np
import pytest

import rtcue
from rtcue.synth import mix_in

RATE_HZ = 22050


def metronome(bpm, subdivisions, seconds=30):
    samples, times_s = np.zeros(seconds * RATE_HZ, np.float32), np.arange(900) / RATE_HZ
    clicks_s = np.arange(0.5, seconds - 0.1, 60 / bpm / subdivisions)
    for number, click_s in enumerate(clicks_s):
        pitch_hz = 1000 if number % (4 * subdivisions) else 1500
        gain = 0.15 if number % subdivisions else 0.5
        beep = gain * np.sin(2 * np.pi * pitch_hz * times_s) * np.exp(times_s / -0.01)
        mix_in(samples, beep, round(click_s * RATE_HZ))
    return samples, clicks_s[::subdivisions]


@pytest.mark.parametrize(("bpm", "subdivisions"), [(120, 3), (96, 3), (132, 2), (104, 4)])
@pytest.mark.parametrize("is_live", [True, False])
def test_the_beats_and_bars_of_a_metronome(bpm, subdivisions, is_live):
    samples, true_s = metronome(bpm, subdivisions)
    beats = (
        rtcue.Tracker(RATE_HZ).process(samples) if is_live else rtcue.map_beats(samples, RATE_HZ)
    )
    settled = [beat for beat in beats if true_s[20] - 0.1 < beat.time_s < true_s[40] - 0.1]
    assert [beat.time_s for beat in settled] == pytest.approx(true_s[20:40], abs=0.015)
    assert [beat.beat_in_bar for beat in settled] == [1, 2, 3, 4] * 5
