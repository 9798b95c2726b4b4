"""Scripted beats through the conductor to a MIDI follower, in simulated time."""

import random
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from rtcue.clock.conductor import Conductor
from rtcue.clock.readers import CONTINUE, SONG_POSITION, START, STOP, TICK
from rtcue.config.rig import OutputSettings, TransportMode
from rtcue.events import Beat, Lock
from rtcue.live.dry_run import SimulatedOutput
from rtcue.outputs import make_output
from tools.rig.midi_log import MidiLog

AHEAD_S = 0.03


class Script:
    def __init__(self, mode=TransportMode.AUTO, **output):
        self.output = SimulatedOutput(partial(make_output, OutputSettings("none", **output)))
        self.conductor, self.midi = Conductor(mode), MidiLog(self.output.sent)
        self.transport = self.conductor.transport
        self.now_s, self.next_s, self.confidence = 0.0, 0.7, 0.9
        self.downbeats_s = []

    @property
    def position(self):
        return self.conductor.timeline.beat_at(self.now_s)

    def run_until(self, until_s):
        status = SimpleNamespace(lock=Lock.LOCKED, confidence=self.confidence, cues=())
        self.output.publish(self.conductor.schedule(status, self.now_s, 0.0), self.now_s)
        self.output.run_until(until_s)
        self.now_s = until_s

    def play(self, places, length=4, bpm=100, locked=True):
        for place in map(int, places):
            self.run_until(self.next_s - AHEAD_S)
            beat = Beat(self.next_s, bpm, self.confidence, place, length if place else 0)
            self.conductor.hear(beat, self.now_s, locked)
            self.downbeats_s += [self.next_s] * (place == 1)
            self.run_until(self.next_s + 0.3 * 60 / bpm)
            self.next_s += 60 / bpm
        return self.midi.others()

    def bar_of_first_tick(self, after):
        """Which of the downbeats that were played it falls on."""
        errors_s = np.abs(np.array(self.downbeats_s) - self.midi.ticks_s(after)[0])
        assert errors_s.min() < 1e-6
        return errors_s.argmin()


def position(beats):
    return SONG_POSITION + bytes((4 * beats % 128, 4 * beats // 128))


@pytest.mark.parametrize(("bar", "pickup"), [("1234", ""), ("1234", "34"), ("123", "23")])
def test_auto_starts_on_the_downbeat_after_two_bars_that_agree(bar, pickup):
    script = Script()
    assert script.play(pickup + bar * 2, len(bar)) == []
    assert script.play(bar, len(bar)) == [START]
    assert script.bar_of_first_tick(START) == 2
    assert script.midi.ticks_s(START)[0] - script.midi.time_of(START) > 0.001


@pytest.mark.parametrize(
    ("places", "locked"), [("0" * 20, True), ("1234123" * 4, True), ("1234" * 5, False)]
)
def test_auto_does_not_start_without_bars_that_hold_while_locked(places, locked):
    assert Script().play(places, locked=locked) == []


def test_a_corrected_downbeat_moves_the_follower_once_it_has_held_and_a_slip_does_not():
    script = Script()
    assert script.play("1234" * 4 + "3412" * 3 + "1234" * 2) == [START]
    # It needs four bars, and about four more for those that have agreed with the follower.
    assert script.play("3412" * 7) == [START]
    *_, stop, place, resume = script.play("3412")
    assert (stop, resume) == (STOP, CONTINUE)
    assert script.bar_of_first_tick(CONTINUE) == len(script.downbeats_s) - 1
    played_beats = (script.midi.ticks_s(CONTINUE)[0] - script.midi.ticks_s(START)[0]) / 0.6
    assert place in (position(round(played_beats) - 2), position(round(played_beats) + 2))


def test_the_musician_moves_the_follower_at_the_next_downbeat():
    script = Script()
    script.play("1234" * 4)
    script.transport.overrule()
    assert script.play("23412")[1:] == [STOP, position(12), CONTINUE]


def test_after_a_manual_stop_nothing_starts_until_resume_continues_from_that_bar():
    script = Script()
    script.play("1234" * 5 + "1")
    script.transport.stop(script.position)
    assert script.play("234" + "1234" * 4) == [START, STOP]
    script.transport.end_song(script.position)
    assert script.play("1234" * 4 + "12") == [START, STOP]
    script.transport.resume(script.position)
    assert script.play("3412")[2:] == [position(12), CONTINUE]
    assert script.bar_of_first_tick(CONTINUE) == len(script.downbeats_s) - 1


@pytest.mark.parametrize(
    ("mode", "by_itself", "by_hand", "after_the_song"),
    [
        ("auto", [START], [START, STOP, START], [START, STOP, START, STOP]),
        ("manual", [], [START], [START]),
        ("clock-only", [], [], []),
    ],
)
def test_each_mode(mode, by_itself, by_hand, after_the_song):
    script = Script(TransportMode(mode))
    assert script.play("1234" * 3 + "12") == by_itself
    script.transport.start(script.position)
    assert script.play("3412") == by_hand
    script.transport.end_song(script.position)
    script.run_until(script.now_s + 1)
    assert script.midi.others() == after_the_song
    script.output.finish(script.now_s)
    assert script.midi.others() == after_the_song + [STOP] * (mode != "clock-only")


def test_a_gate_stops_and_rejoins_at_bar_lines_while_ticks_go_on():
    script = Script(min_confidence=0.5)
    script.play("1234" * 3 + "1")
    script.confidence = 0.2
    assert script.play("234") == [START]
    assert script.play("1234") == [START, STOP]
    script.confidence = 0.9
    assert script.play("1")[2:] == [position(12), CONTINUE]
    assert np.diff(script.midi.ticks_s(START)) == pytest.approx(0.6 / 24)


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_the_stream_is_lawful_midi_with_24_ticks_a_beat(seed):
    rng, script = random.Random(seed), Script()
    acts = [script.transport.start, script.transport.stop, script.transport.resume]
    for _ in range(25):
        length, first = rng.choice([3, 4]), rng.randrange(4)
        places = [(first + step) % length + 1 for step in range(rng.randrange(1, 20))]
        script.play(places, length, rng.uniform(60, 200))
        rng.choice([*acts, script.transport.end_song, abs, abs])(script.position)
    ticks, is_playing = 0, False
    for _, message in script.midi.log:
        if message[:1] in (START, CONTINUE, SONG_POSITION):
            assert not is_playing
            assert ticks % 24 == 0 or message[:1] == SONG_POSITION
        is_playing = message in (START, CONTINUE) or (is_playing and message != STOP)
        ticks += message == TICK
    assert abs(ticks - 24 * script.position) <= 1
    assert np.diff(script.midi.ticks_s()).min() > 60 / 200 / 24 / 1.51
