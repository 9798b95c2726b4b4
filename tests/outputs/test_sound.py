"""Levels, hits, breakdowns and drops, from samples to messages."""

import socket
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from pythonosc.osc_message import OscMessage

import rtcue
from rtcue.clock.schedule import Schedule
from rtcue.config.rig import OutputSettings
from rtcue.devices.clock import SimulatedClock
from rtcue.events import Lock
from rtcue.live.output_loop import OutputLoop, Update
from rtcue.live.sound_meter import SoundMeter
from rtcue.live.source import Playback
from rtcue.outputs import make_output
from rtcue.outputs.extras import Extras, Need, Onset, Sound
from rtcue.synth import synthesise

RATE_HZ = 22050


def heard(samples, rate_hz=RATE_HZ):
    return SoundMeter(rate_hz).feed(samples.reshape(len(samples), -1))


def times_s(onsets, name):
    return np.array([onset.time_s for onset in onsets if onset.name == name])


def tone(pitch_hz, duration_s):
    return np.sin(2 * np.pi * pitch_hz * np.arange(round(duration_s * RATE_HZ)) / RATE_HZ)


@cache
def house(duration_s):
    return synthesise(120, duration_s, RATE_HZ, pattern="house", bass=True, start_s=0).samples


def pads(duration_s):
    return 0.05 * (tone(330, duration_s) + tone(415, duration_s) + tone(494, duration_s))


@pytest.mark.parametrize(("rate_hz", "gain"), [(16000, 1), (44100, 0.03), (96000, 1)])
def test_each_kick_and_snare_is_one_hit_within_20_ms(rate_hz, gain):
    music = synthesise(110, 9, rate_hz, seed=rate_hz)
    onsets = heard(gain * music.samples, rate_hz)
    for name, strokes_s in ("kick", music.beats_s[::2]), ("snare", music.beats_s[1::2]):
        assert times_s(onsets, name) == pytest.approx(strokes_s + 0.01, abs=0.01)


def test_blocks_reversed_polarity_and_faulty_samples_change_nothing():
    samples = synthesise(110, 5, RATE_HZ).samples
    wanted = [(each.name, each.time_s) for each in heard(samples)]
    stereo = np.column_stack([samples, -samples])
    stereo[100:103, 0] = np.nan, np.inf, 1e30
    meter, cuts = SoundMeter(RATE_HZ), np.random.default_rng(0).integers(0, len(samples), 400)
    found = [x for a, b in pairwise([0, *sorted(cuts), None]) for x in meter.feed(stereo[a:b])]
    assert [(each.name, each.time_s) for each in found] == wanted != []


@pytest.mark.parametrize("gain", [1, 0.05])
@pytest.mark.parametrize(("pitch_hz", "which"), [(70, 0), (800, 1), (6000, 2)])
def test_a_level_rises_for_its_own_range_at_any_gain_and_falls_again(gain, pitch_hz, which):
    meter = SoundMeter(RATE_HZ)
    meter.feed(np.concatenate([0.2 * gain * tone(x, 0.5) for x in (70, 800, 6000)])[:, None])
    meter.feed(0.2 * gain * tone(pitch_hz, 1)[:, None])
    levels = list(meter.sound.levels)
    assert levels.pop(which) > 0.7
    assert max(levels) < 0.3
    meter.feed(np.zeros((RATE_HZ, 1)))
    assert max(meter.sound.levels) < 0.01


def test_a_quiet_room_stays_dark():
    meter, noise = SoundMeter(RATE_HZ), np.random.default_rng(0).normal(0, 1e-4, 60 * RATE_HZ)
    assert meter.feed(noise[:, None]) == []
    assert max(meter.sound.levels) < 0.05


def test_a_breakdown_is_heard_in_its_second_bar_and_the_drop_on_its_first_beat():
    onsets = heard(np.concatenate([house(16), pads(32), house(8)]))
    assert times_s(onsets, "breakdown") == pytest.approx([19], abs=1)
    assert times_s(onsets, "drop") == pytest.approx([48.015], abs=0.015)


@pytest.mark.parametrize("between", [pads(1.5), np.zeros(6 * RATE_HZ)], ids=["fill", "silence"])
def test_a_fill_or_the_next_song_is_no_drop(between):
    onsets = heard(np.concatenate([house(16), between, house(8)]))
    assert {each.name for each in onsets} <= {"kick", "snare"}


@pytest.mark.parametrize(
    ("table", "needs"),
    [
        ({"kind": "osc", "to": "9"}, Need.NOTHING),
        ({"kind": "notes"}, Need.NOTHING),
        ({"kind": "notes", "controllers": {"low": 1}}, Need.SOUND),
        ({"kind": "osc", "to": "9", "addresses": {"drop": "/boom"}}, Need.SOUND),
        ({"kind": "osc", "to": "9", "lights": True}, Need.SOUND | Need.HITS),
    ],
)
def test_the_sound_is_analysed_only_for_an_output_that_asks(table, needs):
    assert make_output(OutputSettings.read(table), SimulatedClock()).needs == needs


def test_midi_gets_each_fresh_onset_once_and_levels_when_they_change():
    clock, sent = SimulatedClock(), []
    output = make_output(OutputSettings("notes", options={"lights": True}), clock)
    output.port.send = lambda message, _: sent.append(tuple(message))
    loop = OutputLoop([output], clock)
    onsets = [(1, "kick", 0.9, 1), (2, "snare", 1.99, 0.5), (3, "kick", 2.1, 1)]
    onsets += [(4 + n, name, 2.1 + n, 1) for n, name in enumerate(["breakdown", "drop"] * 2)]
    moments = [(1, 1, 0.5), (2, 2, 0.5), (2.02, 2, 1), (3, 4, 1), (4, 5, 1), (6, 7, 1)]
    for time_s, count, low in moments:
        lock = Lock.LOCKED if time_s <= 3 else Lock.LISTENING
        sound = Sound(time_s, (low, 0, 0), tuple(Onset(*each) for each in onsets[:count]))
        clock.sleep_until(time_s)
        loop.publish(Update(Schedule(lock=lock), (0,), Extras(sound)))
        loop.run_until(time_s)
    loop.finish()
    assert [each for each in sent if each[0] == 0x90] == [
        (0x90, 38, 64),
        (0x90, 52, 127),
        (0x90, 53, 127),
    ]
    assert [each[2] for each in sent if each[:2] == (0xB0, 20)] == [64, 127, 0]
    assert sum(each[0] == 0x80 for each in sent) == 3


def test_hits_and_levels_reach_a_socket():
    source = Playback("drums", RATE_HZ, 1, [synthesise(125, 60, RATE_HZ).samples[:, None]])
    wanted = {f"/rtcue/{name}" for name in ("kick", "snare", "level/low", "subdivision")}
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        output = {"kind": "osc", "to": str(receiver.getsockname()[1]), "lights": True}
        with rtcue.Live(source=source, outputs=[output]):
            while wanted:
                wanted.discard(OscMessage(receiver.recv(1024)).address)
