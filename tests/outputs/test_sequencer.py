"""How a MIDI follower is stopped, located and started, at 120 BPM."""

import random
from functools import partial

import numpy as np
import pytest

from rtcue.clock.readers import CONTINUE, SONG_POSITION, START, STOP, TICK
from rtcue.clock.schedule import Run, Schedule
from rtcue.config.rig import OutputSettings, TransportMode
from rtcue.live.dry_run import SimulatedOutput
from rtcue.outputs import make_output
from rtcue.outputs.midi_clock import song_position
from rtcue.outputs.sequencer import Place
from tools.rig.midi_log import MidiLog

FROM_THE_TOP = (1, Run(4, 4, 4))
MOVED = Run(17, 5, 4)


def follow(*runs, until_s=16, mode=TransportMode.AUTO, **options):
    output = SimulatedOutput(partial(make_output, OutputSettings("none", options=options)))
    for time_s, run in [(0, None), *runs]:
        output.publish(Schedule(run=run, mode=mode), time_s)
    output.run_until(until_s)
    return MidiLog(output.sent)


def positions_by_tick(midi):
    """What a lawful sequencer plays: (time, its song position in beats) for each tick."""
    played, ticks, is_playing = [], 0, False
    for time_s, message in midi.log:
        assert not (is_playing and message[:1] in (START, CONTINUE, SONG_POSITION))
        if message == TICK and is_playing:
            played.append((time_s, ticks / 24))
            ticks += 1
        elif message[:1] == SONG_POSITION:
            ticks = 6 * (message[1] + 128 * message[2])
        elif message != TICK:
            is_playing, ticks = message != STOP, 0 if message == START else ticks
    return np.array(played).reshape(-1, 2)


def located_s(midi):
    return next(time_s for time_s, message in midi.log if message[:1] == SONG_POSITION)


def test_a_follower_gets_a_quarter_of_a_second_to_locate():
    midi = follow(FROM_THE_TOP, (7, MOVED))
    assert midi.others() == [START, STOP, SONG_POSITION + bytes((48, 0)), CONTINUE]
    assert midi.ticks_s(CONTINUE)[0] == 8.5
    assert 8.5 - located_s(midi) == pytest.approx(0.25, abs=0.021)
    assert np.diff(midi.ticks_s()) == pytest.approx(0.5 / 24)


def test_a_late_move_is_still_made_on_its_downbeat_unless_the_follower_needs_longer():
    assert follow(FROM_THE_TOP, (8.4, MOVED)).ticks_s(CONTINUE)[0] == 8.5
    slow = follow(FROM_THE_TOP, (8.4, MOVED), locate_ms=2500)
    assert slow.ticks_s(CONTINUE)[0] == 12.5
    assert 2.5 <= 12.5 - located_s(slow) <= 2.75
    assert positions_by_tick(slow)[-1] == pytest.approx([16, 27])


def test_ardour_hears_no_tick_while_it_is_stopped():
    midi = follow(FROM_THE_TOP, (7, MOVED), (12, None), follower="Ardour")
    assert midi.log[0][1] == START
    assert len(midi.ticks_s()) == len(positions_by_tick(midi)) > 300
    assert midi.ticks_s(CONTINUE)[0] - located_s(midi) >= 1


def test_a_key_overrules_the_profile_and_a_bare_clock_is_never_silent():
    assert follow(follower="ardour").log == []
    assert len(follow(follower="ardour", idle_ticks=True).log) > 700
    assert len(follow(follower="ardour", mode=TransportMode.CLOCK_ONLY).log) > 700


def test_a_follower_that_ignores_song_position_is_restarted_on_the_downbeat():
    midi = follow(FROM_THE_TOP, (7, MOVED), follower="digitakt")
    assert midi.others() == [START, STOP, START]
    played = positions_by_tick(midi)
    assert played[played[:, 1] == 0, 0].tolist() == [2, 8.5]


def test_a_song_of_known_length_stops_before_the_tick_after_its_last_bar():
    midi = follow((1, Run(4, 4, 4, song_bars=2)))
    assert midi.others() == [START, STOP]
    assert len(positions_by_tick(midi)) == 8 * 24


@pytest.mark.parametrize("length", [3, 4, 7])
def test_a_song_position_past_fourteen_bits_wraps_to_a_bar_line(length):
    _, low, high = song_position(Place(length * 5000, Run(0, 0, length), False))
    assert max(low, high) < 128
    assert (low + 128 * high) % (4 * length) == 0


@pytest.mark.parametrize("seed", range(20))
def test_however_runs_come_and_go_the_follower_ends_in_its_place(seed):
    rng, runs, time_s = random.Random(seed), [], 0.0
    for _ in range(12):
        time_s += rng.choice([0.01, 0.2, 1, 3]) * rng.random()
        first, length = int(2 * time_s) + rng.randint(2, 5), rng.choice([3, 4])
        run = Run(first, first - length * rng.choice([0, 0, 2, 9]), length)
        runs.append((time_s, run if rng.random() < 0.8 else None))
    options = {"locate_ms": rng.choice([0, 100, 3000]), "idle_ticks": rng.random() < 0.5}
    midi = follow(*runs, (time_s + 0.01, run), until_s=time_s + 10, **options)
    last_s, song_beats = positions_by_tick(midi)[-1]
    assert last_s > time_s + 9.9
    assert song_beats == pytest.approx(2 * last_s - run.origin_beat)
