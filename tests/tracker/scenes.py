"""Sounds of the stage, and ways to judge the beats that a tracker gives for them."""

import numpy as np
from scipy import signal

from rtcue import Tracker
from rtcue.evaluation.scores import errors_s
from rtcue.synth import drum_sound, mix_in

RATE_HZ = 22050


def track(samples, rate_hz=RATE_HZ, **settings):
    return Tracker(rate_hz, **settings).process(samples)


def times_s(beats):
    return np.array([beat.time_s for beat in beats])


def between(beats, start_s, end_s=np.inf):
    return [beat for beat in beats if start_s <= beat.time_s < end_s]


def assert_on_the_beat(beats, true_s, start_s, end_s=np.inf, within_s=0.07):
    """Every true beat of the span has one beat within reach of it, and there are no others."""
    wanted_s = true_s[(true_s >= start_s - 1e-6) & (true_s < end_s)][:-1]
    given_s = times_s(between(beats, wanted_s[0] - 0.1, wanted_s[-1] + 0.1))
    assert len(given_s) == len(wanted_s) > 0, f"{given_s.round(2)} for {wanted_s.round(2)}"
    assert np.abs(given_s - wanted_s).max() <= within_s, np.round(1000 * (given_s - wanted_s))


def span(samples, start_s, end_s=None):
    return samples[round(start_s * RATE_HZ) : end_s and round(end_s * RATE_HZ)]


def silence(seconds):
    return np.zeros(round(seconds * RATE_HZ), np.float32)


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * RATE_HZ)).astype(np.float32)


def hum(seconds, mains_hz):
    turns = np.arange(round(seconds * RATE_HZ)) * mains_hz / RATE_HZ
    return sum(np.sin(2 * np.pi * k * turns) / k for k in (1, 2, 3, 5, 7)).astype(np.float32)


def _resonate(sound, centre_hz, sharpness):
    return signal.lfilter(*signal.iirpeak(centre_hz, sharpness, fs=RATE_HZ), sound)


def talk(seconds, seed):
    """Phrases of voiced syllables, four or five a second, some after a consonant."""
    rng, samples, at_s = np.random.default_rng(seed), silence(seconds), 0.3
    voice_hz = rng.uniform(100, 220)
    while at_s < seconds:
        for _ in range(rng.integers(3, 14)):
            length_s = rng.uniform(0.09, 0.3)
            frames = round(length_s * RATE_HZ)
            pitch_hz = voice_hz * np.linspace(*rng.uniform(0.85, 1.2, 2), frames)
            buzz = signal.sawtooth(2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ)
            formants_hz = rng.uniform([300, 900, 2300], [800, 2200, 3000])
            vowel = sum(_resonate(buzz, hz, 6) for hz in formants_hz) * np.hanning(frames) ** 0.6
            if rng.random() < 0.4:
                consonant = _resonate(rng.standard_normal(1200), rng.uniform(3000, 7000), 2)
                mix_in(samples, 0.04 * consonant * np.hanning(1200), round(at_s * RATE_HZ) - 900)
            mix_in(samples, rng.uniform(0.1, 0.4) * vowel, round(at_s * RATE_HZ))
            at_s += length_s + rng.exponential(0.03)
        at_s += rng.uniform(0.2, 1.2)
    return samples


def applause(seconds, people, seed):
    rng, samples = np.random.default_rng(seed), silence(seconds)
    for _ in range(people):
        burst = rng.standard_normal(600) * np.exp(-np.arange(600) / 110)
        clap = _resonate(burst, rng.uniform(700, 2500), 1.5) * rng.uniform(0.03, 0.2)
        gaps_s = rng.normal(1, 0.09, round(6 * seconds)) / rng.uniform(3, 5.5)
        for at_s in np.cumsum(gaps_s) - rng.random():
            mix_in(samples, clap * rng.uniform(0.6, 1), round(at_s * RATE_HZ))
    return samples


def stick_clicks(samples, clicks_s):
    """Add them in place."""
    rng = np.random.default_rng(0)
    click = drum_sound("click", RATE_HZ, rng)
    for at_s in clicks_s:
        mix_in(samples, click * rng.uniform(0.25, 0.4), round(at_s * RATE_HZ))


def track_with_follower(band, delay_s, sound="snare", jitter_s=0.0):
    """The microphone also hears a drum on each of our beats, 6 dB under the band's."""
    heard, tracker, beats = band.copy(), Tracker(RATE_HZ), []
    rng = np.random.default_rng(1)
    stroke = drum_sound(sound, RATE_HZ, np.random.default_rng(5))
    stroke = stroke * (0.5 * np.abs(band).max() / np.abs(stroke).max())
    for start in range(0, len(heard), 256):
        for beat in tracker.process(heard[start : start + 256]):
            at_s = beat.time_s + delay_s + rng.uniform(-jitter_s, jitter_s)
            mix_in(heard, stroke, round(at_s * RATE_HZ))
            beats.append(beat)
    return beats


def lateness_s(beats, true_s):
    return errors_s(true_s, times_s(beats))
