import numpy as np
import pytest

import rtcue
from rtcue.synth import mix_in, synthesise
from tests.tracker.scenes import RATE_HZ, applause, hiss, silence, span, talk, times_s


def band(tempo, seconds, **options):
    return synthesise(tempo, seconds, RATE_HZ, bass=True, chords=True, **options)


def places(beats):
    return [beat.beat_in_bar for beat in beats]


@pytest.mark.parametrize(("bpm", "start_s"), [(140, 0), (97.3, 0), (123.45, 2.2)])
def test_a_song_to_a_click_has_every_beat_one_tempo_and_one_metre(bpm, start_s):
    music = band(bpm, 25, start_s=start_s)
    beats = rtcue.map_beats(music.samples, RATE_HZ)
    assert times_s(beats) == pytest.approx(music.beats_s, abs=0.003)
    assert [beat.bpm for beat in beats[1:]] == pytest.approx([bpm] * (len(beats) - 1), abs=0.02)
    assert places(beats) == list(music.beat_in_bar)
    assert {beat.beats_per_bar for beat in beats} == {4}
    assert min(beat.confidence for beat in beats) > 0.9


@pytest.mark.parametrize(
    "tempo",
    [[(0, 100), (40, 125)], [(0, 120), (20.5, 120), (20.5, 90)], [(0, 110), (20, 112), (40, 109)]],
)
def test_a_tempo_that_moves_is_followed(tempo):
    music = band(tempo, 40)
    assert times_s(rtcue.map_beats(music.samples, RATE_HZ)) == pytest.approx(
        music.beats_s, abs=0.03
    )


@pytest.mark.parametrize(("bpm", "bar", "kept"), [(120, 8, 2), (104, 7, 2), (135, 9, 3)])
def test_a_short_bar_is_placed_where_the_crash_shows_it(bpm, bar, kept):
    music = band(bpm, 50)
    cut_s, resumed_s = music.beats_s[[4 * bar + kept, 4 * bar + 4]]
    samples = np.append(span(music.samples, 0, cut_s), span(music.samples, resumed_s))
    crash = 0.15 * np.diff(hiss(1.5)) * np.exp(np.arange(len(hiss(1.5)) - 1) / -9000)
    mix_in(samples, crash, round(cut_s * RATE_HZ))
    beats = rtcue.map_beats(samples, RATE_HZ)
    assert places(beats) == list(np.delete(music.beat_in_bar, range(4 * bar + kept, 4 * bar + 4)))
    assert [beat.beats_per_bar for beat in beats].count(kept) == kept


def test_the_count_runs_on_through_a_break():
    music = band(128, 50)
    samples = music.samples.copy()
    span(samples, *music.beats_s[[32, 64]])[:] = 0.01 * hiss(20)[: round(15 * RATE_HZ)]
    beats = rtcue.map_beats(samples, RATE_HZ)
    assert times_s(beats) == pytest.approx(music.beats_s, abs=0.003)
    assert places(beats) == list(music.beat_in_bar)


def test_a_gig_has_beats_in_its_songs_alone():
    first, second = band(132, 20), band(91, 20, seed=1)
    parts = [talk(10, 1), first.samples, applause(8, 20, 2), talk(7, 3), second.samples, silence(5)]
    found_s = times_s(rtcue.map_beats(np.concatenate(parts), RATE_HZ))
    true_s = np.append(10 + first.beats_s, 45 + second.beats_s)
    distances_s = np.abs(found_s[:, None] - true_s)
    assert distances_s.min(axis=0).max() < 0.005
    assert np.sum(distances_s.min(axis=1) > 0.005) <= 4


def test_the_form_of_the_samples_makes_no_difference():
    music = synthesise(115, 15, 48000, bass=True)
    stereo = (np.outer(music.samples, [1, 0.5]) * 32767).astype(np.int16)
    for samples in (stereo, music.samples.astype(float) / 100, music.samples.tolist()):
        assert times_s(rtcue.map_beats(samples, 48000)) == pytest.approx(music.beats_s, abs=0.003)


def test_the_range_and_the_metre_can_be_given():
    music = band(150, 25)
    beats = rtcue.map_beats(music.samples, RATE_HZ, max_bpm=100, beats_per_bar=2)
    assert np.median([beat.bpm for beat in beats]) == pytest.approx(75, abs=0.1)
    assert set(places(beats)) == {1, 2}


@pytest.mark.parametrize("samples", [[], [0.1], silence(8), hiss(8), np.full(30000, np.nan)])
def test_no_music_gives_no_beats(samples):
    assert rtcue.map_beats(samples, RATE_HZ) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((2, 9000)), RATE_HZ), "transposed"),
        (("song.wav", RATE_HZ), "floats or integers"),
        ((silence(1), 44.1), "sample rate"),
        ((silence(1), RATE_HZ, "paper"), "needs a network"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(rtcue.RtcueError, match=cause):
        rtcue.map_beats(*arguments)


def test_bars_of_seven_are_found_by_their_repeats():
    music = band(140, 60)
    edges_s = music.beats_s[: len(music.beats_s) // 8 * 8].reshape(-1, 8)
    samples = np.concatenate([span(music.samples, row[0], row[7]) for row in edges_s])
    assert {beat.beats_per_bar for beat in rtcue.map_beats(samples, RATE_HZ)} == {7}
