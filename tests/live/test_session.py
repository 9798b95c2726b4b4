"""Drums and controls through the real tracker to a MIDI follower, in simulated time."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from rtcue.clock.readers import CONTINUE, START, STOP
from rtcue.config import load_preset
from rtcue.config.rig import OutputSettings, Song, TransportMode
from rtcue.controls import CONTROLS, read_control
from rtcue.errors import RtcueError
from rtcue.events import Lock
from rtcue.live.dry_run import SimulatedOutput
from rtcue.live.set_list import SetList
from rtcue.outputs import make_output
from rtcue.synth import synthesise
from tools.rig.midi_log import Show
from tools.soak import play_song

RATE_HZ, BPM, PERIOD_S = 16000, 100, 0.6
SONGS = (Song("Opener", 100), Song("Slow waltz", 50, 3), Song("1999", preset="light"))


@cache
def drums(tempo=BPM, duration_s=40):
    return synthesise(tempo, duration_s, RATE_HZ, start_s=0.6, bass=True, chords=True)


def silence(duration_s):
    return np.zeros(round(duration_s * RATE_HZ), np.float32)


def play_until(show, until_s, music=None):
    show.play((music or drums()).samples[round(show.time_s * RATE_HZ) : round(until_s * RATE_HZ)])


def playing_show(**changes):
    show = Show(RATE_HZ, replace(load_preset(), **changes))
    play_until(show, 15.1)
    assert show.follower.others() == [START]
    return show


def clock_bpm(show):
    ticks_s = show.follower.ticks_s()
    return 60 / (ticks_s[-1] - ticks_s[-25])


def last_beat_error_ms(show):
    beat_s = show.follower.ticks_s(START)[::24][-1]
    return 1000 * ((beat_s + PERIOD_S / 2) % PERIOD_S - PERIOD_S / 2)


def test_a_song_starts_on_a_downbeat_and_ends_with_stop_and_the_next_starts_afresh():
    show = Show(RATE_HZ)
    for bpm in BPM, 128:
        music, began_s = drums(bpm, 20), show.time_s
        played = play_song(show, music, silence(16))
        assert (played.ticks_astray, played.starts, played.stops) == (0, 1, 1)
        assert abs(played.error_ms) < 10
        first_s = show.follower.ticks_s(START)[0] - began_s
        # The two halves of this bar sound much alike, so either may be taken for the first.
        assert np.abs(music.beats_s[8::2] - first_s).min() < 0.01
        assert show.follower.time_of(STOP) - show.session.schedule(0).beats[-1].time_s < 1
        assert len(show.follower.ticks_s(STOP)) > 48


def test_the_follower_plays_on_for_as_long_as_the_input_is_away():
    show = playing_show()
    show.source.is_away = True
    show.play(silence(20 - 0.8))
    show.source.is_away = False
    assert clock_bpm(show) == pytest.approx(BPM, abs=0.5)
    play_until(show, 40)
    assert show.follower.others()[-1] != STOP
    assert abs(last_beat_error_ms(show)) < 10


def test_each_beat_is_sent_once_while_the_band_slows_down():
    music = synthesise([(8, 130), (20, 95)], 22, RATE_HZ)
    show, notes = Show(RATE_HZ), SimulatedOutput(partial(make_output, OutputSettings("notes")))
    show.outputs.append(notes)
    show.play(music.samples)
    sent_s = [time_s for time_s, message in notes.sent if message[0] == 0x90 and 5 < time_s < 21]
    true_s = music.beats_s[np.abs(music.beats_s - sent_s[0]).argmin() :][: len(sent_s)]
    assert sent_s == pytest.approx(true_s, abs=0.07)


VALUES = {"nudge": [90], "tempo": [70], "range": [140, 200], "tightness": [1], "preset": ["2"]}


@pytest.mark.parametrize("name", CONTROLS)
def test_no_control_makes_the_clock_jump_or_lose_a_tick(name):
    show = playing_show()
    show.control(name, *VALUES.get(name, ()))
    play_until(show, 19)
    ticks_s, timeline = show.follower.ticks_s(), show.session.conductor.timeline
    assert len(ticks_s) == pytest.approx(24 * timeline.beat_at(show.time_s), abs=1)
    tempi_bpm = 60 / 24 / np.diff(ticks_s[ticks_s > 15])
    assert 0.5 * 49 < tempi_bpm.min() <= tempi_bpm.max() < 1.5 * 201
    assert show.session.status.lock is not Lock.LISTENING


@pytest.mark.parametrize(("name", "bpm"), [("half", 50), ("double", 200)])
def test_a_chosen_octave_reaches_the_follower_and_sticks(name, bpm):
    show = playing_show()
    show.control(name)
    for until_s in 19, 40:
        play_until(show, until_s)
        assert clock_bpm(show) == pytest.approx(bpm, rel=0.01)


def test_nudges_add_up_and_move_the_ticks():
    show = playing_show()
    before_ms = last_beat_error_ms(show)
    show.control("nudge", 30)
    show.control("nudge", -10)
    play_until(show, 19)
    assert show.session.tracker.nudge_ms == pytest.approx(20)
    assert last_beat_error_ms(show) - before_ms == pytest.approx(20, abs=2)


def test_hold_keeps_the_tempo_until_follow():
    music = synthesise([(16, BPM), (16, 115)], 32, RATE_HZ)
    show = Show(RATE_HZ)
    play_until(show, 15, music)
    show.control("hold")
    play_until(show, 24, music)
    assert clock_bpm(show) == pytest.approx(BPM, abs=0.5)
    show.control("follow")
    play_until(show, 32, music)
    assert clock_bpm(show) == pytest.approx(115, abs=0.5)


def test_this_is_beat_one_moves_the_follower_a_bar_later():
    show = playing_show()
    play_until(show, 16.8 + 0.02)
    show.control("resync")
    play_until(show, 24)
    assert len(show.follower.others()) == 4
    assert show.follower.ticks_s(CONTINUE)[0] == pytest.approx(16.8 + 4 * PERIOD_S, abs=0.01)


def test_four_taps_and_start_bring_the_follower_in_on_the_one_with_no_sound():
    show = Show(RATE_HZ, replace(load_preset(), transport=TransportMode.MANUAL))
    for _ in range(4):
        show.play(silence(0.66))
        show.control("tap")
    show.control("start")
    show.play(silence(3))
    assert show.follower.others() == [START]
    assert show.follower.ticks_s(START)[::24][:3] == pytest.approx([3.3, 3.96, 4.62], abs=0.01)


def test_a_set_list_gives_each_song_its_tempo_metre_and_preset():
    show = Show(RATE_HZ, replace(load_preset(), song=SONGS))
    tracker = show.session.tracker
    for press, bpm, length in ("previous", 100, 0), ("next", 50, 3):
        show.control(press)
        show.play(silence(2))
        assert clock_bpm(show) == pytest.approx(bpm)
        assert tracker.settings.beats_per_bar == length
        assert tracker.settings.min_bpm < bpm
    show.control("next")
    show.control("next")
    assert show.session.set_list.number == 3
    assert tracker.settings.network == load_preset("light").tracker.network
    assert tracker.settings.lead_ms == 35


def test_a_song_is_found_by_number_or_name_and_a_wrong_one_lists_the_choices():
    set_list = SetList(replace(load_preset(), song=SONGS), {})
    assert list(map(set_list.find, ["2", "WALTZ", "1999"])) == [2, 2, 3]
    for which, cause in ("4", "from 1 to 3"), ("encore", "'Opener', 'Slow waltz'"):
        with pytest.raises(RtcueError, match=cause):
            set_list.find(which)
    with pytest.raises(RtcueError, match=r"song 'A'.*did you mean 'drummer'"):
        SetList(replace(load_preset(), song=(Song("A", preset="drumer"),)), {})


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("tapp", [], "did you mean 'tap'"),
        ("tap", [1], "takes no value"),
        ("nudge", [], "takes offset_ms"),
        ("nudge", [float("nan")], "must be a number"),
        ("nudge", [999], "from -250 to 250"),
        ("range", [150, 90], "must be below"),
        ("tempo", [5], "from 40 to 280"),
    ],
)
def test_a_wrong_control_is_refused_with_its_cause(name, values, cause):
    with pytest.raises(RtcueError, match=cause):
        read_control(name, values)
