"""What each output sends for a known schedule, in simulated time."""

import json
import time
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message import OscMessage

from rtcue.clock.schedule import Bars, Schedule, SongPlace
from rtcue.config.rig import OutputSettings
from rtcue.devices.clock import HostClock
from rtcue.errors import RtcueError
from rtcue.events import Beat, Lock, RankedCue
from rtcue.live.dry_run import SimulatedOutput
from rtcue.live.senders import make_senders
from rtcue.outputs import make_output

# From beat 3 of a bar, every half second. The fifth is unsure.
BEATS = tuple(Beat(1 + n / 2, 120, 0.2 if n == 4 else 0.8, (n + 2) % 4 + 1, 4) for n in range(11))
CUES = (RankedCue("energy", 0.5), RankedCue("network", 0.25))


def sent(beats=BEATS, origin_s=0.0, **table):
    output = SimulatedOutput(partial(make_output, OutputSettings.read(table)))
    schedule = Schedule(beats=beats, lock=Lock.LOCKED, confidence=0.8, cues=CUES, origin_s=origin_s)
    schedule = replace(schedule, firm_bars=Bars(4, 4), song=SongPlace(origin_beat=4, phrase_beat=4))
    output.publish(schedule, origin_s + 0.9)
    output.run_until(origin_s + beats[-1].time_s + 0.2)
    return output.sent


def osc(log, address):
    messages = [(time_s, OscMessage(data)) for time_s, data in log]
    return [(time_s, *each.params) for time_s, each in messages if each.address == address]


@pytest.mark.parametrize(
    ("options", "which"),
    [
        ({}, range(11)),
        ({"on": "downbeats"}, [2, 6, 10]),
        ({"on": "downbeats", "every": 2}, [2, 10]),
        ({"every": 2}, [0, 2, 4, 6, 8, 10]),
        ({"every": 3}, [0, 3, 6, 9]),
        ({"every": 4}, [2, 6, 10]),
        ({"every": 2, "min_confidence": 0.5}, [0, 2, 6, 8, 10]),
        ({"every": 3, "min_confidence": 0.5}, [0, 3, 6, 9]),
        ({"every": 8, "min_confidence": 0.5}, [6]),
    ],
)
def test_notes_fall_on_the_chosen_beats(options, which):
    log = sent(kind="notes", **options)
    assert [time_s for time_s, data in log if data[0] == 0x90] == [BEATS[n].time_s for n in which]


def test_a_note_takes_its_velocity_from_confidence_and_ends_before_the_next():
    log = sent(kind="notes", channel=10, note=37, downbeat_note=36, length_ms=900)
    assert [list(data) for _, data in log[2:6]] == [
        [0x99, 37, 102],
        [0x89, 37, 0],
        [0x99, 36, 102],
        [0x89, 36, 0],
    ]
    assert log[8][1][2] == 25


def test_osc_sends_beats_bars_tempo_lock_phase_and_cues():
    log = sent(kind="osc", to="9000")
    expected = [(each.time_s, each.beat_in_bar, 120, each.confidence) for each in BEATS]
    assert np.array(osc(log, "/rtcue/beat")) == pytest.approx(np.array(expected))
    assert all(b",iff" in data for _, data in log if data.startswith(b"/rtcue/beat"))
    assert osc(log, "/rtcue/bar") == [(2, 1, 4), (4, 2, 4), (6, 3, 4)]
    assert {bpm for _, bpm in osc(log, "/rtcue/tempo")} == {120}
    assert [lock for _, lock in osc(log, "/rtcue/lock")] == ["locked"] * 6
    assert osc(log, "/rtcue/cues")[0][1:] == ("energy", 0.5, "network", 0.25)
    times_s, phases, bar_phases = np.array(osc(log, "/rtcue/phase")).T
    assert np.diff(times_s) == pytest.approx(1 / 30)
    for given, true in (phases, 2 * times_s), (bar_phases, times_s / 2):
        assert np.abs((given - true + 0.5) % 1 - 0.5).max() < 1e-3


def test_osc_addresses_can_be_changed_or_turned_off_and_beats_gated():
    addresses = {"beat": "/go", "phase": "", "cues": "", "bar": "", "tempo": "", "phrase": ""}
    log = sent(kind="osc", to="9000", addresses=addresses, min_confidence=0.5)
    assert {OscMessage(data).address for _, data in log} == {"/go", "/rtcue/lock"}
    assert len(osc(log, "/go")) == len(BEATS) - 1


def test_a_gated_downbeat_still_counts_as_a_bar():
    beats = tuple(replace(each, confidence=0.2 if each.time_s == 4 else 0.8) for each in BEATS)
    log = sent(beats, kind="osc", to="9000", min_confidence=0.5)
    assert osc(log, "/rtcue/bar") == [(2, 1, 4), (6, 3, 4)]


def test_subdivisions_fill_each_beat_that_passes_the_gate():
    log = sent(kind="osc", to="9000", subdivisions=3, min_confidence=0.5)
    wanted = [(1 + n / 6, n % 3 + 1, 3) for n in range(32) if n // 3 != 4]
    assert np.array(osc(log, "/rtcue/subdivision")) == pytest.approx(np.array(wanted))
    assert osc(sent(kind="osc", to="9000"), "/rtcue/subdivision") == []


def test_signals_go_as_notes_or_as_controllers_that_fall_back_like_buttons():
    options = {"notes": {"Phrase 4": 70}, "controllers": {"phrase_8": 9}}
    log = sent(kind="notes", on="none", channel=2, **options)
    assert [(time_s, *data) for time_s, data in log] == [
        (2, 0x91, 70, 127),
        (2, 0xB1, 9, 127),
        (2.05, 0x81, 70, 0),
        (2.05, 0xB1, 9, 0),
    ]


def test_a_bundle_is_tagged_with_the_time_of_its_beat():
    origin_s = 1000.0
    bundles = [
        OscBundle(data) for _, data in sent(BEATS, origin_s, kind="osc", to="9", bundles=True)
    ]
    tags_s = [each.timestamp for each in bundles if each.content(0).address == "/rtcue/beat"]
    assert tags_s == pytest.approx([origin_s + each.time_s for each in BEATS], abs=1e-6)


def test_the_hosts_clock_gives_time_tags_to_a_millisecond():
    clock = HostClock()
    # Being pre-empted between two readings of the time can only add to their distance.
    assert (
        min(abs(clock.unix_time_s(clock.now_s() + 5) - 5 - time.time()) for _ in range(20)) < 1e-3
    )


def test_resolume_gets_its_tempo_as_a_share_and_one_resync():
    log = sent(kind="resolume")
    assert osc(log, "/composition/tempocontroller/tempo")[0] == (1, pytest.approx(100 / 480))
    assert osc(log, "/composition/tempocontroller/resync") == [(2, 1)]


def test_os2l_counts_beats_so_that_bars_begin_at_multiples_of_four():
    events = [json.loads(data) for _, data in sent(kind="os2l", min_confidence=0.5)]
    assert events[0] == {"evt": "beat", "change": True, "pos": 2, "bpm": 120, "strength": 0.8}
    assert [each["pos"] for each in events] == [2, 3, 4, 5, 7, 8, 9, 10, 11, 12]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"kind": "mdi"}, "did you mean 'midi'"),
        ({"kind": "notes", "chanel": 2}, "did you mean 'channel'"),
        ({"kind": "midi", "ofset_ms": 2}, "did you mean 'offset_ms'"),
        ({"kind": "notes", "note": 128}, "from 0 to 127"),
        ({"kind": "midi", "follower": "ardor"}, "did you mean 'ardour'"),
        ({"kind": "jack", "locate_ms": -1}, "from 0 to 10000"),
        ({"kind": "notes", "notes": {"kik": 36}}, "did you mean 'kick'"),
        ({"kind": "notes", "notes": {"low": 36}}, "belongs in controllers"),
        ({"kind": "notes", "controllers": {"low": 123}}, "from 0 to 119"),
        ({"kind": "click", "level_db": 6}, "from -60 to 0"),
        ({"kind": "osc"}, "HOST:PORT"),
        ({"kind": "osc", "to": "9000", "addresses": {"beat": "go now"}}, "an OSC address"),
    ],
)
def test_a_wrong_output_is_refused_before_anything_opens(table, cause):
    with pytest.raises(RtcueError, match=cause):
        make_senders([OutputSettings.read(table)], HostClock())


def test_outputs_to_one_port_share_a_process_and_a_repeat_is_dropped():
    clock, notes = OutputSettings("midi", "Uno"), OutputSettings("notes", "uno")
    senders = make_senders([clock, notes, clock, OutputSettings("midi", "Other")], HostClock())
    assert [len(each.clocked_ports) for each in senders] == [1, 1]
    assert senders[0].name == "midi+notes Uno"
