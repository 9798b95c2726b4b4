"""What a sequencer plays at a gig, through the whole live path in simulated time."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from rtcue import RtcueError
from rtcue.clock.readers import START, STOP, TICK
from rtcue.config import load_preset
from rtcue.config.rig import Song
from rtcue.evaluation.follower import follow_counted_in
from rtcue.evaluation.sequencer import perform
from rtcue.files.annotations import Annotation
from rtcue.synth import drum_sound, mix_in, synthesise
from tests.tracker.scenes import RATE_HZ, silence, span, stick_clicks, talk
from tools.rig.midi_log import Show


@cache
def band(tempo=120, seconds=30, pattern="backbeat"):
    return synthesise(tempo, seconds, RATE_HZ, pattern=pattern, bass=True, chords=True, start_s=0)


def count_in(show, bpm, by="taps"):
    """Returns the time of beat one, which is the show's present time."""
    if by == "clicks":
        samples = silence(0.1 + 4 * 60 / bpm)
        stick_clicks(samples, 0.1 + np.arange(4) * 60 / bpm)
        show.play(samples)
    else:
        for slip_s in 0.008, -0.01, 0.012, -0.006:
            show.control("tap", at_s=show.time_s + slip_s)
            show.play(silence(60 / bpm))
    return show.time_s


def assert_plays(show, true_s, from_beat=0, within_s=0.04):
    """Since its last Start, the sequencer's nth beat has been the band's nth."""
    played = perform(show.follower.log)
    is_wanted = played.beats_s > played.starts_s[-1]
    assert played.song_beats[is_wanted][0] == 0
    beats_s = played.beats_s[is_wanted][from_beat : len(true_s) - 1]
    assert beats_s == pytest.approx(true_s[from_beat:-1], abs=within_s)


def events(show, kind):
    return [event for event in show.events if event["event"] == kind]


@pytest.mark.parametrize("by", ["taps", "clicks"])
@pytest.mark.parametrize("before", ["talk", "a song"])
@pytest.mark.parametrize("bpm", [76, 100, 171])
def test_a_count_in_starts_the_follower_on_beat_one(by, before, bpm):
    show = Show(RATE_HZ)
    show.play(talk(8, 1) if before == "talk" else band(130, 15).samples)
    show.play(silence(3.3))
    music = band(bpm, 12)
    one_s = count_in(show, bpm, by)
    show.play(music.samples)
    assert_plays(show, one_s + music.beats_s)
    assert show.follower.others() == ([START] if before == "talk" else [START, STOP, START])


@pytest.mark.parametrize("gap_s", [3, 15])
def test_the_first_beat_sent_after_a_count_in_is_beat_one_at_its_tempo(gap_s):
    show = Show(RATE_HZ)
    show.play(band(130, 15).samples)
    show.play(silence(gap_s))
    one_s = count_in(show, 100)
    show.play(silence(2))
    beats = [beat for beat in events(show, "beat") if beat["time_s"] > one_s - 0.5]
    assert [beat["beat_in_bar"] for beat in beats] == [1, 2, 3, 4]
    assert [beat["time_s"] for beat in beats] == pytest.approx(one_s + 0.6 * np.arange(4), abs=0.03)


@pytest.mark.parametrize("by", ["taps", "clicks"])
@pytest.mark.parametrize("after", ["silence", "talk"])
def test_a_count_in_that_no_music_follows_stops_after_two_bars(by, after):
    show = Show(RATE_HZ)
    show.play(silence(2))
    one_s = count_in(show, 120, by)
    show.play(silence(10) if after == "silence" else talk(10, 2))
    assert show.follower.others() == [START, STOP]
    assert 3.4 < show.follower.time_of(STOP) - one_s < 4.6


def test_clicks_that_mark_time_in_a_break_do_not_restart_the_song():
    show, music = Show(RATE_HZ), band()
    samples = music.samples.copy()
    span(samples, 12, 18)[:] = 0
    stick_clicks(samples, 16 + np.arange(4) / 2)
    one_s = count_in(show, 120)
    show.play(samples)
    assert show.follower.others() == [START]
    assert_plays(show, one_s + music.beats_s)


@pytest.mark.parametrize("change", [0.85, 0.94, 1.07, 1.15])
def test_no_beat_of_a_counted_song_is_lost_in_a_leap_of_tempo(change):
    show, music = Show(RATE_HZ), band(((20, 120), (20, 120 * change)), 45)
    one_s = count_in(show, 120)
    show.play(music.samples)
    assert show.follower.others() == [START]
    assert_plays(show, one_s + music.beats_s, from_beat=70)


def with_a_short_bar():
    """Its bar lines move by two beats after 16 s."""
    return np.concatenate([span(band().samples, 0, 17), band(120, 50).samples])


@pytest.mark.parametrize(
    ("start", "moves", "is_moved"),
    [
        ("by itself", "unaided", True),
        ("by itself", "never", False),
        ("count-in", "unaided", False),
        ("count-in", "always", True),
        ("by hand", "unaided", False),
        ("by hand", "always", True),
    ],
)
def test_who_may_be_moved(start, moves, is_moved):
    show, samples = Show(RATE_HZ, moves=moves), with_a_short_bar()
    if start == "count-in":
        count_in(show, 120)
    show.play(span(samples, 0, 12.7))
    if start == "by hand":
        show.control("start")
    show.play(span(samples, 12.7, 16))
    before = len(show.follower.others())
    show.play(span(samples, 16))
    assert len(show.follower.others()) - before == 3 * is_moved
    assert [abs(move["beats"]) for move in events(show, "move")] == [2] * is_moved


@pytest.mark.parametrize("delay_s", [0.01, 0.025])
def test_a_sequencer_that_hears_only_itself_keeps_the_tempo_and_is_stopped(delay_s):
    show, rng = Show(RATE_HZ), np.random.default_rng(0)
    heard = np.concatenate([band(118, 20).samples, silence(25)])
    stroke, ticks = 0.2 * drum_sound("snare", RATE_HZ, rng), None
    for start in range(0, len(heard), 128):
        for time_s, message in show.process(heard[start : start + 128]):
            show.follower.log.append((time_s, message))
            if message != TICK:
                ticks = 0 if message == START else None
            elif ticks is not None:
                at_s = time_s + delay_s + rng.uniform(-0.002, 0.002)
                mix_in(heard, stroke * (ticks % 24 == 0), round(at_s * RATE_HZ))
                ticks += 1
    assert show.follower.others() == [START, STOP]
    assert show.follower.time_of(STOP) < 38
    assert 60 / np.diff(perform(show.follower.log).beats_s[-9:]).mean() == pytest.approx(118, abs=1)


def test_start_after_a_count_in_restarts_without_bending_the_clock():
    show, music = Show(RATE_HZ), band()
    one_s = count_in(show, 120)
    show.play(span(music.samples, 0, 2.7))
    show.control("start")
    show.play(span(music.samples, 2.7))
    assert_plays(show, one_s + music.beats_s[8:])


def test_one_stray_tap_changes_nothing():
    logs = []
    for is_tapped in False, True:
        show = Show(RATE_HZ)
        show.play(span(with_a_short_bar(), 0, 23))
        if is_tapped:
            show.control("tap")
        show.play(span(with_a_short_bar(), 23, 40))
        logs.append(show.follower.log)
    assert logs[0] == logs[1]


def rate_spread(tightness, music):
    show = Show(RATE_HZ, tightness=tightness)
    show.play(music.samples)
    ticks_s = show.follower.ticks_s()
    rates_hz = 1 / np.diff(ticks_s[ticks_s > 15])
    return np.percentile(np.abs(rates_hz / np.median(rates_hz) - 1), 95)


def test_tightness_acts_on_the_clock():
    pushes_bpm = 120 + np.random.default_rng(0).normal(0, 1.2, 61)
    # Each push is paid back, as it is by a drummer who plays to a click.
    music = band(tuple(enumerate((120 + np.diff(pushes_bpm)).tolist())), 60)
    steady, usual, tight = (rate_spread(tightness, music) for tightness in (0, 0.5, 1))
    assert steady < 0.0025
    assert steady < usual < tight


def test_drummer_stays_with_hard_pushes_and_drags_better_than_default():
    in_sync = {"default": 0.0, "drummer": 0.0}
    for seed in range(5):
        tempi_bpm = 112 + np.random.default_rng(seed).normal(0, 5, 31)
        curve = list(zip(range(0, 62, 2), tempi_bpm, strict=True))
        music = synthesise(curve, 60, RATE_HZ, seed=seed)
        truth = Annotation(music.beats_s, music.beat_in_bar)
        for name in in_sync:
            settings = load_preset(name).tracker
            scores = follow_counted_in(music.samples, RATE_HZ, truth, settings, seed)
            in_sync[name] += scores["in_sync"] / 5
    print(in_sync)
    assert 0.85 < in_sync["default"] < in_sync["drummer"]


def test_a_sequenced_track_does_not_wobble():
    assert rate_spread(0.5, band(123.4, 40, "house")) < 0.0005


def test_a_song_takes_any_tracker_setting_and_stops_after_its_bars(tmp_path):
    gig = tmp_path / "gig.toml"
    gig.write_text('[[song]]\nbpm = 120\nbars = 6\nMin-BPM = 100\nmoves = "never"\n[[song]]\n')
    show = Show(RATE_HZ, gig)
    assert show.session.tracker.settings.min_bpm == 100
    one_s = count_in(show, 120)
    show.play(band().samples)
    assert show.follower.others() == [START, STOP]
    assert perform(show.follower.log).song_beats.tolist() == list(range(24))
    assert show.follower.time_of(STOP) == pytest.approx(one_s + 12, abs=0.03)
    assert events(show, "transport")[-1]["time_s"] == pytest.approx(one_s + 12, abs=0.1)
    show.control("next")
    assert show.session.tracker.settings.min_bpm == load_preset().tracker.min_bpm


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("min_bmp = 90", "did you mean 'min_bpm'"),
        ("tightness = 3", "from 0 to 1"),
        ("min_bpm = 230", "below max_bpm"),
        ("bars = -1", "from 0 to"),
        ('moves = "often"', "never"),
    ],
)
def test_a_wrong_setting_in_a_song_is_named_before_the_show(tmp_path, line, cause):
    gig = tmp_path / "gig.toml"
    gig.write_text(f"[[song]]\n[[song]]\n{line}\n")
    with pytest.raises(RtcueError, match=cause):
        Show(RATE_HZ, gig)


def test_a_song_keeps_what_was_set_by_hand():
    show = Show(RATE_HZ, replace(load_preset(), song=(Song("A", 100), Song("B"))))
    show.control("tempo", 104), show.control("tightness", 0.1), show.control("next")
    assert (show.status.expected_bpm, show.session.tracker.settings.tightness) == (0, 0.5)
    show.control("previous")
    assert show.status.expected_bpm == pytest.approx(104)
    assert show.session.tracker.settings.tightness == 0.1


def test_a_control_that_changes_nothing_says_why():
    show = Show(RATE_HZ)

    def ignored(*control):
        show.control(*control)
        return events(show, "control")[-1]["ignored"]

    assert (ignored("half"), ignored("previous")) == ("no beat yet", "this is the first song")
    assert (ignored("nudge", 250), ignored("nudge", 1)) == ("", "already at its limit of 250 ms")
    show.play(band(150, 12).samples)
    assert (ignored("double"), ignored("half")) == ("that would be over 280 BPM", "")
    assert ignored("resume") == "already playing"
