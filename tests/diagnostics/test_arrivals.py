import numpy as np
import pytest

from rtcue.diagnostics.calibrate.arrivals import find_round_trip
from rtcue.diagnostics.calibrate.measure import click_times_s
from rtcue.errors import RtcueError
from rtcue.synth import drum_sound, mix_in, synthesise

RATE_HZ = 48000
SENT_FRAMES = np.round(RATE_HZ * np.cumsum([0.62, 0.91, 0.71, 0.83, 0.66, 0.97, 0.75] * 2))[:12]


def recording(delay_ms, drum="click", skipped=()):
    samples = np.zeros(int(SENT_FRAMES[-1]) + RATE_HZ, np.float32)
    sound = 0.3 * drum_sound(drum, RATE_HZ, np.random.default_rng(0))
    for frame in np.delete(SENT_FRAMES, list(skipped)):
        mix_in(samples, sound, round(frame + delay_ms * RATE_HZ / 1000))
    return samples


def noise(frames, level=0.002):
    return level * np.random.default_rng(1).standard_normal(frames)


def found(samples):
    return find_round_trip(samples.reshape(len(samples), -1), RATE_HZ, SENT_FRAMES)


@pytest.mark.parametrize("drum", ["click", "kick", "snare", "hat"])
@pytest.mark.parametrize("delay_ms", [-5, 0, 23.4, 380])
def test_finds_the_delay_under_hum_and_hiss(drum, delay_ms):
    samples = recording(delay_ms, drum)
    hum = 0.3 * np.sin(2 * np.pi * 50 * np.arange(len(samples)) / RATE_HZ)
    trip = found(0.1 - samples + hum + noise(len(samples), 0.001))
    assert trip.delay_ms == pytest.approx(delay_ms, abs=0.5)


def test_the_direct_sound_counts_and_not_a_louder_echo():
    assert found(0.4 * recording(10) + recording(31)).delay_ms == pytest.approx(10, abs=0.2)


def test_a_noisy_channel_does_not_hide_the_one_that_hears():
    samples = 0.05 * recording(12)
    both = np.column_stack([noise(len(samples), 0.1), samples])
    assert found(both).delay_ms == pytest.approx(12, abs=0.2)


def test_a_cough_and_a_missed_click_are_left_out():
    samples = recording(90, skipped=[3])
    mix_in(samples, noise(2000, 0.2), int(SENT_FRAMES[5]))
    trip = found(samples)
    assert (trip.heard, trip.sent) == (10, 12)
    assert trip.delay_ms == pytest.approx(90, abs=0.2)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (0 * recording(0), "exact zeros"),
        (noise(len(recording(0))), "only 0 of 12 clicks were heard"),
        (recording(450), "heard within 400 ms"),
        (recording(700), "clicks"),
        (synthesise(120, 11, RATE_HZ, pattern="click").samples, "agree on a delay"),
    ],
    ids=["zeros", "hiss", "too late", "as late as the next click", "a metronome"],
)
def test_gives_no_figure_unless_it_heard_its_own_clicks(samples, cause):
    with pytest.raises(RtcueError, match=cause):
        found(samples)


@pytest.mark.parametrize("rate_hz", [44100, 48000, 96000])
@pytest.mark.parametrize("buffer_frames", [64, 256, 2048])
def test_clicks_fall_evenly_over_a_follower_s_buffer(rate_hz, buffer_frames):
    phases = np.sort(click_times_s(13, rate_hz)[:-1] * rate_hz % buffer_frames)
    assert np.diff(phases) == pytest.approx(buffer_frames / 13)
