"""What happens at a gig, with default settings."""

import numpy as np
import pytest

from rtcue import Lock, Tracker
from rtcue.evaluation.scores import f_measure
from rtcue.synth import synthesise
from tests.tracker.scenes import (
    RATE_HZ,
    applause,
    assert_on_the_beat,
    between,
    hiss,
    hum,
    lateness_s,
    silence,
    span,
    talk,
    times_s,
    track,
    track_with_follower,
)


def drums(tempo=120, seconds=20, **options):
    return synthesise(tempo, seconds, RATE_HZ, **options)


@pytest.mark.parametrize("level", [1e-6, 1e-3, 0.3])
@pytest.mark.parametrize("sound", ["silence", "dc", "hum50", "hum60", "hiss"])
def test_no_music_gives_no_beats(sound, level):
    samples = {
        "silence": lambda: silence(30),
        "dc": lambda: silence(30) + 1,
        "hum50": lambda: hum(30, 50),
        "hum60": lambda: hum(30, 60),
        "hiss": lambda: hiss(30),
    }[sound]()
    tracker = Tracker(RATE_HZ)
    assert tracker.process(level * samples) == []
    assert tracker.status.lock is Lock.LISTENING


@pytest.mark.parametrize("seed", range(4))
def test_talk_gives_under_five_beats_a_minute(seed):
    assert len(track(talk(60, seed))) < 5


@pytest.mark.parametrize("people", [4, 10, 60])
def test_applause_gives_under_five_beats_a_minute(people):
    assert len(track(applause(60, people, seed=people))) < 5


@pytest.mark.parametrize("wait_s", [0, 1.3, 40])
@pytest.mark.parametrize("bpm", [72, 96, 120, 144, 170])
def test_on_the_beat_soon_after_drums_start(bpm, wait_s):
    music = drums(bpm, wait_s + 10, start_s=wait_s, seed=bpm)
    beats = track(music.samples + 1e-4 * hiss(music.duration_s) * (wait_s > 2))
    assert_on_the_beat(beats, music.beats_s, max(music.beats_s[4], wait_s + 2.5))


@pytest.mark.parametrize(
    ("bpm", "rate_hz"),
    [
        (61.3, 44100),
        (76.5, 8000),
        (93.11, 16000),
        (117.37, 48000),
        (128, 96000),
        (151.9, 192000),
        (174.2, 22050),
        (197, 32000),
    ],
)
def test_steady_drums_give_the_exact_tempo_and_time(bpm, rate_hz):
    music = synthesise(bpm, 20, rate_hz, seed=rate_hz)
    beats = between(track(music.samples, rate_hz), 10)
    assert_on_the_beat(beats, music.beats_s, 10.1, within_s=0.008)
    assert max(abs(beat.bpm - bpm) for beat in beats) <= 0.05


@pytest.mark.parametrize("pattern", ["kick", "click", "sixteenths"])
@pytest.mark.parametrize("bpm", [80, 107, 140])
def test_a_bare_pattern_is_tracked_without_flips(pattern, bpm):
    music = drums(bpm, 60, pattern=pattern, seed=bpm)
    assert_on_the_beat(track(music.samples), music.beats_s, 5)


@pytest.mark.parametrize("change", [0.7, 0.8, 0.93, 1.05, 1.15, 1.3])
@pytest.mark.parametrize("bpm", [100, 132])
def test_back_on_the_beat_within_3_s_of_a_tempo_step(bpm, change):
    music = drums([(15, bpm), (15, bpm * change)], 27, seed=bpm)
    assert_on_the_beat(track(music.samples), music.beats_s, 18)


@pytest.mark.parametrize(
    ("first_bpm", "last_bpm"), [(90, 130.5), (120, 174), (145, 100), (160, 88), (141, 78)]
)
def test_no_beat_is_lost_in_a_drift(first_bpm, last_bpm):
    music = drums([(10, first_bpm), (40, last_bpm)], 45)
    assert_on_the_beat(track(music.samples), music.beats_s, 5)


@pytest.mark.parametrize("noise", [0, 0.002])
@pytest.mark.parametrize(("bpm", "break_s"), [(84, 8), (123, 8), (160, 8), (110, 2), (97, 4.4)])
def test_beats_go_on_through_a_break(bpm, break_s, noise):
    music = drums(bpm, 32, bass=True, seed=bpm)
    span(music.samples, 15, 15 + break_s)[:] = 0
    beats = track(music.samples + noise * hiss(32))
    assert_on_the_beat(beats, music.beats_s, 5, within_s=0.025)
    assert between(beats, 0, 15 + break_s)[-1].confidence < between(beats, 0, 15)[-1].confidence
    assert beats[-1].confidence > 0.8


@pytest.mark.parametrize("delay_s", [0, 0.015, 0.04])
def test_the_band_is_followed_over_the_follower(delay_s):
    music = drums([(10, 120), (25, 132), (40, 112)], 50)
    assert_on_the_beat(track_with_follower(music.samples, delay_s), music.beats_s, 5)


@pytest.mark.parametrize("sound", ["kick", "snare", "click"])
@pytest.mark.parametrize(
    ("delay_s", "jitter_s"),
    [(0, 0), (0.004, 0), (0.02, 0), (0.04, 0), (0.02, 0.001), (0.02, 0.003), (-0.012, 0.002)],
)
def test_the_follower_alone_does_not_drag_the_tempo(delay_s, jitter_s, sound):
    band = np.concatenate([drums(118, 15).samples, silence(45)])
    beats = between(track_with_follower(band, delay_s, sound, jitter_s), 20)
    assert max(abs(beat.bpm - 118) for beat in beats) < 0.5
    assert abs(60 / np.diff(times_s(beats)).mean() - 118) < 0.5
    # An echo that is exactly on the beat cannot be told from a drummer.
    assert beats[-1].time_s < 35 if abs(delay_s) > 0.01 else beats[-1].time_s > 25


@pytest.mark.parametrize("delay_s", [0.015, 0.03])
def test_the_follower_does_not_drag_the_tempo_in_a_room_that_stays_loud(delay_s):
    music = drums(118, 15).samples
    rumble = music.std() * hum(45, 60) / 0.85
    beats = between(track_with_follower(np.r_[music, rumble], delay_s, jitter_s=0.002), 15)
    assert abs(np.median([beat.bpm for beat in between(beats, 45)]) - 118) < 1


@pytest.mark.parametrize("bpm", [67, 88, 103, 121, 137, 164])
@pytest.mark.parametrize("noise", [0, 0.001])
def test_confidence_falls_within_3_s_of_a_dead_stop(bpm, noise):
    tracker = Tracker(RATE_HZ)
    tracker.process(drums(bpm).samples + noise * hiss(20))
    assert tracker.status.confidence > 0.8
    tracker.process(noise * hiss(3))
    assert tracker.status.confidence < 0.3


@pytest.mark.parametrize("bpm", [126, 140])
def test_a_half_time_section_keeps_the_octave(bpm):
    bar_s = 240 / bpm
    music = drums(bpm, 40 * bar_s, pattern="house", bass=True, start_s=0)
    slow = drums(bpm / 2, 16 * bar_s, bass=True, start_s=0)
    span(music.samples, 16 * bar_s)[: len(slow.samples)] = slow.samples
    assert_on_the_beat(track(music.samples), music.beats_s, 5)


def breakdown(bpm, bars):
    """House, then pads under a noise whose flutter slows, then the drop."""
    bar_s = 240 / bpm
    music = drums(bpm, (bars + 20) * bar_s, pattern="house", bass=True, start_s=0)
    quiet = span(music.samples, 12 * bar_s, (12 + bars) * bar_s)
    at_s = np.arange(len(quiet)) / RATE_HZ
    flutter = np.sin(2 * np.pi * np.cumsum(np.geomspace(9, 1.3, len(quiet))) / RATE_HZ)
    pads = sum(np.sin(2 * np.pi * pitch_hz * at_s) for pitch_hz in (220, 277.2, 329.6))
    quiet[:] = 0.03 * pads + 0.02 * (1 + flutter) * hiss(at_s[-1] + 1)[: len(quiet)]
    return music, (12 + bars) * bar_s


@pytest.mark.parametrize("bpm", [122, 132])
def test_a_breakdown_gives_no_beat_at_another_tempo(bpm):
    music, drop_s = breakdown(bpm, 16)
    beats = between(track(music.samples), 5, music.beats_s[-1])
    assert np.abs(lateness_s(beats, music.beats_s)).max() < 0.07
    assert_on_the_beat(beats, music.beats_s, drop_s + 2 * 240 / bpm)


@pytest.mark.parametrize("bpm", [120, 126, 134])
def test_dj_coasts_through_a_breakdown_of_a_minute(bpm):
    music, _ = breakdown(bpm, 34)
    assert_on_the_beat(track(music.samples, preset="dj"), music.beats_s, 5)


@pytest.mark.parametrize(("first_bpm", "second_bpm"), [(128, 97), (92, 117), (110, 150)])
def test_a_new_song_is_followed_within_seconds_however_long_the_last_held(first_bpm, second_bpm):
    tracker, second = Tracker(RATE_HZ), drums(second_bpm, 15, bass=True, start_s=0.1, seed=4)
    tracker.process(drums(first_bpm, 180, pattern="house", bass=True).samples)
    assert_on_the_beat(tracker.process(second.samples), second.beats_s + 180, 186)


@pytest.mark.parametrize("after", ["silence", "hiss", "applause", "talk"])
def test_a_song_ends_and_the_next_locks_afresh(after):
    gap = {
        "silence": lambda: silence(15),
        "hiss": lambda: 0.003 * hiss(15),
        "applause": lambda: applause(15, 30, 1),
        "talk": lambda: talk(15, 9),
    }[after]()
    tracker, second = Tracker(RATE_HZ), drums(93, 12, seed=2)
    tracker.process(drums(126, 15, bass=True).samples)
    beats = tracker.process(span(gap, 0, 3))
    assert tracker.status.confidence < 0.3
    assert tracker.status.lock is Lock.COASTING
    beats += tracker.process(span(gap, 3))
    assert beats[-1].time_s < 15 + 12
    assert tracker.status.lock is Lock.LISTENING
    assert_on_the_beat(tracker.process(second.samples), second.beats_s + 30, 30 + second.beats_s[4])


@pytest.mark.parametrize(
    ("low_bpm", "high_bpm", "bpm", "level"),
    [
        (165, 180, 172, 1),
        (165, 180, 165, 1),
        (165, 180, 86, 2),
        (60, 66, 63, 1),
        (40, 55, 45, 1),
        (220, 280, 240, 1),
    ],
)
def test_a_narrow_range_is_kept_to(low_bpm, high_bpm, bpm, level):
    beats = track(drums(bpm).samples, min_bpm=low_bpm, max_bpm=high_bpm)
    assert_on_the_beat(beats, drums(bpm * level).beats_s, 6)
    assert all(low_bpm - 1e-6 <= beat.bpm <= high_bpm + 1e-6 for beat in beats)


@pytest.mark.parametrize("bpm", [88, 126, 150])
@pytest.mark.parametrize("gain_db", [-50, -90, 30, 60])
def test_faint_or_clipped_input_is_tracked(gain_db, bpm):
    music = drums(bpm)
    beats = track(np.clip(music.samples * 10 ** (gain_db / 20), -1, 1))
    assert f_measure(music.beats_s, times_s(beats), music.duration_s) >= 0.98


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (1, 0), (0, 0, 0, 0, 0, 0, 1, 0)])
def test_any_wiring_of_the_channels_is_tracked(gains):
    music = drums(seconds=12)
    assert_on_the_beat(track(np.outer(music.samples, gains)), music.beats_s, 3, within_s=0.008)


@pytest.mark.parametrize("frames", [1, 5000])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e300, 1e30, 6e4, 200])
def test_wild_samples_are_shrugged_off(value, frames):
    music, tracker = drums(), Tracker(RATE_HZ)
    samples = music.samples.astype(float)
    span(samples, 10.2)[:frames] = value
    beats = tracker.process(span(samples, 0, 10.6))
    status = tracker.status
    beats += tracker.process(span(samples, 10.6))
    numbers = [status.bpm, status.phase, status.confidence, status.level_db]
    numbers += [cue.weight for cue in status.cues]
    assert np.isfinite(numbers + [b.time_s + b.bpm + b.confidence for b in beats]).all()
    assert_on_the_beat(beats, music.beats_s, 12.4, within_s=0.008)
