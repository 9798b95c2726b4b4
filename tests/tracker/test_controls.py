import numpy as np
import pytest

from rtcue import Lock, RtcueError, Tracker
from rtcue.synth import synthesise
from tests.tracker.scenes import (
    RATE_HZ,
    assert_on_the_beat,
    between,
    silence,
    span,
    stick_clicks,
    talk,
    times_s,
    track,
)


def play(samples, *actions, **settings):
    """Track with each (seconds, function of the tracker) done at its time."""
    tracker, beats, start_s = Tracker(RATE_HZ, **settings), [], 0
    for at_s, action in actions:
        beats += tracker.process(span(samples, start_s, at_s))
        action(tracker)
        start_s = at_s
    return beats + tracker.process(span(samples, start_s))


def band(tempo=120, seconds=30, **options):
    return synthesise(tempo, seconds, RATE_HZ, bass=True, chords=True, **options)


def assert_downbeats(beats, first_s, bar_s, beats_per_bar=4):
    places = np.rint((times_s(beats) - first_s) / bar_s * beats_per_bar) % beats_per_bar + 1
    assert [beat.beat_in_bar for beat in beats] == places.tolist() != []


@pytest.mark.parametrize(("pattern", "length"), [("backbeat", 4), ("waltz", 3)])
@pytest.mark.parametrize("bpm", [96, 140])
def test_the_bar_is_found_by_ear(pattern, length, bpm):
    beats = between(track(band(bpm, pattern=pattern).samples), 12)
    assert_downbeats(beats, 0.5, length * 60 / bpm, length)
    assert {beat.beats_per_bar for beat in beats} == {length}


@pytest.mark.parametrize("length", [2, 5, 6, 7, 12])
def test_any_bar_length_can_be_set(length):
    samples = synthesise(120, 40, RATE_HZ, pattern="click", start_s=0.5).samples * 0.4
    samples += synthesise(120 / length, 40, RATE_HZ, pattern="kick", bass=True, start_s=1.5).samples
    assert_downbeats(between(track(samples, beats_per_bar=length), 25), 1.5, length / 2, length)


def test_four_taps_in_silence_start_the_beat_and_the_bar():
    beats = play(silence(8), *[(1 + 0.6 * i, Tracker.tap) for i in range(4)])
    assert_on_the_beat(beats, 3.4 + 0.6 * np.arange(8), 0, within_s=0.002)
    assert_downbeats(beats, 3.4, 2.4)


@pytest.mark.parametrize(("first_s", "period_s"), [(10.0, 1.0), (10.25, 0.5), (10.0, 0.25)])
def test_taps_overrule_the_tracker_and_it_goes_on_following(first_s, period_s):
    music = band([(18, 120), (28, 126)])
    slips_s = [0.02, -0.015, 0.01, -0.01]
    taps = [(first_s + period_s * i + slips_s[i] * period_s, Tracker.tap) for i in range(4)]
    counts = np.arange(2 * (first_s - 0.5), len(music.beats_s) - 1, 2 * period_s)
    wanted_s = np.interp(counts, range(len(music.beats_s)), music.beats_s)
    assert_on_the_beat(play(music.samples, *taps), wanted_s, 15, within_s=0.045)


@pytest.mark.parametrize("bpm", [75, 112, 168])
def test_four_stick_clicks_count_the_band_in(bpm):
    start_s = 2 + 4 * 60 / bpm
    music = synthesise(bpm, 16, RATE_HZ, pattern="kick", start_s=start_s)
    stick_clicks(music.samples, 2 + np.arange(4) * 60 / bpm)
    beats = track(music.samples)
    assert_on_the_beat(beats, music.beats_s, start_s, within_s=0.015)
    assert_downbeats(between(beats, start_s - 0.1), start_s, 4 * 60 / bpm)


@pytest.mark.parametrize(("press_s", "one_s"), [(11.06, 11.0), (11.45, 11.5), (11.25, 11.25)])
def test_resync_makes_this_beat_one_for_good(press_s, one_s):
    beats = between(play(band().samples, (press_s, Tracker.resync)), 11.7)
    assert_on_the_beat(beats, one_s + np.arange(36) / 2, 11.7, within_s=0.02)
    assert_downbeats(beats, one_s, 2)


@pytest.mark.parametrize("bpm", [84, 132])
@pytest.mark.parametrize(("control", "factor"), [(Tracker.half, 0.5), (Tracker.double, 2)])
def test_a_chosen_octave_sticks_through_a_change_of_tempo(control, factor, bpm):
    curve = np.array([(20, bpm), (20, 1.1 * bpm)])
    beats = play(band(curve, 40).samples, (10, control))
    wanted_s = synthesise(curve * [1, factor], 40, 8000).beats_s
    assert_on_the_beat(beats, wanted_s, 11, 20, within_s=0.01)
    assert all(abs(beat.bpm - 1.1 * bpm * factor) < 1 for beat in between(beats, 26))


def test_half_then_double_comes_back():
    music = band()
    beats = play(music.samples, (10, Tracker.half), (15, Tracker.double))
    assert_on_the_beat(beats, music.beats_s, 16, within_s=0.01)


def test_hold_ignores_the_band_until_follow():
    music = band([(12, 120), (12, 100)], 50)
    span(music.samples, 20, 35)[:] = 0
    beats = play(music.samples, (10, Tracker.hold), (40, Tracker.follow))
    assert_on_the_beat(beats, np.arange(0.5, 40, 0.5), 5, within_s=0.02)
    assert_on_the_beat(beats, music.beats_s, 43)


def test_nudges_add_up_and_stay():
    music = band()
    beats = play(music.samples, (10.2, lambda t: t.nudge(30)), (20.2, lambda t: t.nudge(-90)))
    assert_on_the_beat(beats, music.beats_s + 0.03, 10.3, 20, within_s=0.004)
    assert_on_the_beat(beats, music.beats_s - 0.06, 20.3, within_s=0.004)


@pytest.mark.parametrize("bpm", [70, 140])
def test_a_known_tempo_chooses_the_octave(bpm):
    beats = play(band(140).samples, (0.01, lambda t: t.set_tempo(bpm * 1.03)))
    assert all(abs(beat.bpm - bpm) < 0.5 for beat in between(beats, 5))
    assert len(beats) > 25


@pytest.mark.parametrize("seed", range(3))
def test_a_known_tempo_outlasts_talk_before_the_song(seed):
    samples = np.concatenate([talk(25, seed), band(112, 15).samples])
    beats = between(play(samples, (0.01, lambda t: t.set_tempo(112))), 30)
    assert [beat.bpm for beat in beats] == pytest.approx([112] * 19, abs=0.5)


@pytest.mark.parametrize(("control", "bpm"), [(Tracker.double, 220), (Tracker.half, 55)])
def test_the_octave_stays_within_the_limits_however_often_it_is_pressed(control, bpm):
    beats = play(band(110).samples, *[(10 + i, control) for i in range(5)])
    assert between(beats, 15)[-1].bpm == pytest.approx(bpm, abs=0.5)


@pytest.mark.parametrize("first_s", [-1.5, 10.5])
def test_four_taps_leave_a_waltz_in_three(first_s):
    # Both runs of taps lead to a downbeat: that of the first bar, or of the ninth.
    music = band(pattern="waltz", start_s=3.5, seconds=35)
    beats = play(music.samples, *[(3 + first_s + i / 2, Tracker.tap) for i in range(4)])
    assert_downbeats(between(beats, first_s + 12), 3.5, 1.5, 3)


def test_hold_in_a_passing_dip_keeps_the_songs_tempo_and_follow_keeps_the_bar():
    music = band([(20, 130), (21, 125), (22, 125), (23, 130), (24, 135), (25, 135), (26, 130)], 45)
    one_s = music.beats_s[21]
    actions = (one_s, Tracker.resync), (22.5, Tracker.hold), (32, Tracker.follow)
    beats = play(music.samples, *actions)
    assert all(abs(beat.bpm - 130) < 0.3 for beat in between(beats, 23, 32))
    assert_on_the_beat(beats, music.beats_s, 36, within_s=0.01)
    assert_downbeats(between(beats, 36), one_s, 4 * 60 / 130)


def test_hold_between_songs_does_not_keep_the_next_from_being_found():
    music = band(93, 20, start_s=5)
    assert_on_the_beat(play(music.samples, (2, Tracker.hold)), music.beats_s, 9, within_s=0.01)


def test_the_range_can_change_in_mid_song():
    beats = play(band(90).samples, (10, lambda t: t.configure(min_bpm=140, max_bpm=200)))
    assert_on_the_beat(beats, band(180).beats_s, 14)


@pytest.mark.parametrize("preset", ["light", "paper", "drummer", "dj", "acoustic"])
def test_the_preset_can_change_without_losing_a_beat(preset):
    music = band()
    assert_on_the_beat(play(music.samples, (10, lambda t: t.configure(preset))), music.beats_s, 5)


def test_controls_do_nothing_harmful_while_listening():
    tracker = Tracker(RATE_HZ)
    for control in (tracker.half, tracker.double, tracker.resync, tracker.tap, tracker.hold):
        control()
    assert tracker.process(silence(5)) == []
    assert tracker.status.lock is Lock.LISTENING
    with pytest.raises(RtcueError, match="bpm"):
        tracker.set_tempo(float("nan"))


@pytest.mark.parametrize("seed", range(6))
def test_any_storm_of_controls_leaves_beats_in_order(seed):
    rng, lead_ms = np.random.default_rng(seed), 100 * seed
    controls = [Tracker.tap] * 6 + [
        Tracker.half,
        Tracker.double,
        Tracker.resync,
        Tracker.hold,
        Tracker.follow,
    ]
    controls += [
        lambda t: t.nudge(rng.uniform(-250, 250)),
        lambda t: t.set_tempo(rng.uniform(40, 280)),
    ]
    actions = [(at_s, rng.choice(controls)) for at_s in np.sort(rng.uniform(1, 29, 90))]
    beats = play(band().samples, *actions, lead_ms=lead_ms)
    assert np.diff(times_s(beats)).min() > 0.05
    assert all(beat.time_s - beat.decided_s >= lead_ms / 1000 for beat in beats)
    assert all(0 <= beat.confidence <= 1 and 20 <= beat.bpm <= 560 for beat in beats)
