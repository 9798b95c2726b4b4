import json

import numpy as np
import pytest

from rtcue.clock.readers import CONTINUE, SONG_POSITION, START, STOP, TICK
from rtcue.evaluation.follower import score_performance
from rtcue.evaluation.sequencer import perform
from rtcue.files.annotations import Annotation

TRUTH = Annotation(2 + np.arange(120) / 2, np.arange(120) % 4 + 1)


def clock(*others, bend=0.0):
    """Ticks at 120 BPM, every other beat of which is longer by `bend`, among other messages."""
    beats = np.arange(24 * 130) / 24
    ticks_s = (beats + bend * np.abs((beats + 1) % 2 - 1)) / 2
    return perform(sorted([*others, *((time_s, TICK) for time_s in ticks_s)], key=lambda x: x[0]))


def test_the_sequencer_obeys_start_stop_and_song_position():
    place = SONG_POSITION + bytes((0, 1))
    played = clock((0.99, START), (2.2, STOP), (3.98, place), (3.99, CONTINUE), (4.7, STOP))
    assert played.beats_s == pytest.approx([1, 1.5, 2, 4, 4.5])
    assert played.song_beats.tolist() == [0, 1, 2, 32, 33]


@pytest.mark.parametrize(
    ("start_s", "count_in", "on_one", "in_sync"),
    [(2, True, 1, 1), (4, True, 0, 0), (4, False, 1, 1), (5, False, 0, 0), (22, False, 1, 0.8)],
)
def test_in_sync_needs_the_place_in_the_bar_or_the_very_beat(start_s, count_in, on_one, in_sync):
    scores = score_performance(TRUTH, clock((start_s - 0.01, START)), count_in)
    assert (scores["starts_on_one"], scores["in_sync"]) == (on_one, in_sync)
    assert (scores["clean"], scores["moves"]) == (in_sync == 1, 0)


def test_a_move_spoils_a_clean_song_and_silence_scores_nothing():
    scores = score_performance(TRUTH, clock((1.99, START), (29.98, STOP), (29.99, START)), False)
    assert (scores["in_sync"], scores["moves"], scores["clean"]) == (1, 1, 0)
    scores = score_performance(TRUTH, clock(), False)
    assert (scores["in_sync"], scores["starts_on_one"]) == (0, 0)
    assert np.isnan(scores["wobble"])


def test_wobble_is_for_steady_songs_and_tempo_change_for_the_rest():
    played = clock((1.99, START), bend=0.01)
    assert 0.0099 < score_performance(TRUTH, played, False)["wobble"] < 0.0205
    human = TRUTH._replace(beats_s=TRUTH.beats_s + 0.03 * np.sin(np.arange(120) / 9))
    scores = score_performance(human, played, False)
    assert np.isnan(scores["wobble"])
    assert scores["tempo_change"] == pytest.approx(0.02, rel=0.01)


def test_the_command_scores_a_folder_unaided_and_counted_in(tmp_path, save_clip, run_rtcue):
    music = save_clip(tmp_path / "a.wav", 112, 25, 16000, pattern="waltz", bass=True, chords=True)
    for flags in [], ["--count-in"]:
        result = run_rtcue("evaluate", tmp_path, "--follower", *flags, "--json", "--jobs", 1)
        scores = json.loads(result.out)
        assert (result.status, scores["follower"], scores["count_in"]) == (0, True, bool(flags))
        assert scores["overall"]["clean"] == scores["overall"]["starts_on_one"] == 1
    assert "in sync" in run_rtcue("evaluate", tmp_path, "--follower", "--jobs", 1).out
    np.savetxt(tmp_path / "a.beats", music.beats_s)
    assert "places in the bar" in run_rtcue("evaluate", tmp_path, "--follower").err
    assert "add --follower" in run_rtcue("evaluate", tmp_path, "--count-in").err


def test_the_command_scores_a_map(tmp_path, save_clip, run_rtcue):
    save_clip(tmp_path / "a.wav", 112, 15, 16000, bass=True)
    scores = json.loads(run_rtcue("evaluate", tmp_path, "--hindsight", "--json").out)
    assert (scores["hindsight"], scores["overall"]["F"]) == (True, 1)
    assert "no clock" in run_rtcue("evaluate", tmp_path, "--hindsight", "--clock").err
