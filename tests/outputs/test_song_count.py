"""Bars, phrases, transport and Resolume's resync, from audio and controls."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from rtcue.clock.schedule import Bars, Schedule
from rtcue.events import Beat, Lock
from rtcue.live.song_count import SongCount
from rtcue.synth import synthesise

RATE_HZ = 16000
OSC = {"kind": "osc", "to": "9000", "addresses": {"phase": ""}}
RESYNC = "/composition/tempocontroller/resync"


@pytest.fixture(scope="module")
def band():
    """Downbeats fall at 0.5 s and every 2 s after."""
    return synthesise(120, 60, RATE_HZ, bass=True, chords=True).samples


@pytest.fixture
def set_list(tmp_path):
    (tmp_path / "gig.toml").write_text(
        'song = [{ name = "Opener" }, { name = "Señor" }]\n', "utf-8"
    )
    return tmp_path / "gig.toml"


def numbers(messages):
    return [message[1] for message in messages]


def times_s(messages):
    return [message[0] for message in messages]


def test_phrases_begin_on_bar_one_and_again_where_the_musician_says(show, band):
    lights = show(OSC)
    lights.play(band, 0, 40.7)
    bars = lights.osc("/rtcue/bar")
    assert numbers(bars) == list(range(1, len(bars) + 1))
    for length in 4, 8, 16, 32:
        phrases = lights.osc(f"/rtcue/phrase/{length}")
        assert times_s(phrases) == times_s(bars[::length])
        assert numbers(phrases) == list(range(1, len(phrases) + 1))
    lights.play(band, 40.7, 42.2)
    lights.control("phrase")  # A little early, as people press.
    lights.play(band, 42.2, 44.7)
    assert lights.osc("/rtcue/phrase/32")[-1] == (pytest.approx(42.5, abs=0.02), 1)
    lights.control("phrase")  # And a little late.
    lights.play(band, 44.7, 56)
    assert lights.osc("/rtcue/phrase/4")[-1] == (pytest.approx(52.5, abs=0.02), 2)
    assert np.all(np.diff(numbers(lights.osc("/rtcue/bar"))) == 1)


def test_bars_count_from_each_song_of_a_set_that_never_stops(show, band, set_list):
    lights = show(OSC, set_list)
    lights.play(band, 0, 19.5)
    lights.control("next")
    lights.play(band, 19.5, 27.6)
    lights.control("start")
    lights.play(band, 27.6, 31)
    assert numbers(lights.osc("/rtcue/bar"))[-6:] == [1, 2, 3, 4, 1, 2]
    assert lights.osc("/rtcue/start")[-1] == (pytest.approx(28.5, abs=0.02), 1)
    assert [song[1:] for song in lights.osc("/rtcue/song")] == [(1, "Opener"), (2, "Señor")]


def test_start_and_stop_fall_where_a_sequencer_would_play(show, band):
    lights = show(OSC, transport="manual")
    for from_s, until_s, control in (0, 11, "start"), (11, 16.6, "stop"), (16.6, 19, "resume"):
        lights.play(band, from_s, until_s)
        lights.control(control)
    lights.play(band, 19, 22)
    lights.run.finish()
    assert np.array(lights.osc("/rtcue/start")) == pytest.approx(
        np.array([(12.5, 1), (20.5, 3)]), abs=0.02
    )
    assert times_s(lights.osc("/rtcue/stop")) == pytest.approx([16.6, 22], abs=0.02)


def test_the_song_after_a_silence_counts_from_one(show, band):
    lights = show(OSC)
    lights.play(
        np.concatenate([band[: 16 * RATE_HZ], np.zeros(25 * RATE_HZ), band[: 12 * RATE_HZ]])
    )
    later = [bar for time_s, bar, _ in lights.osc("/rtcue/bar") if time_s > 41]
    assert later == list(range(1, len(later) + 1)) != []


def test_resolume_is_resynced_at_a_songs_start_and_when_the_bar_lines_move(show, band, set_list):
    video = show({"kind": "resolume"}, set_list)
    video.play(band, 0, 25.6)
    (first_s,) = times_s(video.osc(RESYNC))
    assert (first_s + 0.5) % 2 == pytest.approx(1, abs=0.02)
    video.control("resync")
    video.play(band, 25.6, 36)
    video.control("next")
    video.play(band, 36, 41)
    assert times_s(video.osc(RESYNC))[1:] == pytest.approx([27.5, 37.5], abs=0.03)


def count(*moments):
    """The origin after each (clock's beat, bars, BPM). The clock runs at 120."""
    counter, origins = SongCount(SimpleNamespace(number=0, songs=())), []
    for beat, bars, bpm in moments:
        schedule = Schedule(beats=(Beat(beat / 2, bpm, 1, 1),), bars=bars, lock=Lock.LOCKED)
        origins.append(counter.place(replace(schedule, firm_bars=bars), beat / 2).origin_beat)
    return origins


def test_a_leap_of_tempo_begins_a_song_but_a_drift_or_an_octave_does_not():
    bars = Bars(0, 4)
    tempi = [(2, bars, 120), (10, bars, 125), (18, bars, 250), (26, bars, 125), (34, bars, 140)]
    assert count(*tempi) == [4, 4, 4, 4, 36]


def test_bars_keep_their_numbers_through_a_moved_line_and_a_new_metre():
    first, moved, waltz = count(
        (0, Bars(0, 4), 120), (39, Bars(41, 4), 120), (80, Bars(81, 3), 120)
    )
    assert (first, (41 - moved) / 4, (81 - waltz) / 3) == (0, 10, 20)
