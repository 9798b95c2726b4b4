import json
import sys
from functools import cache

import numpy as np
import pytest
import soundfile

import rtcue
from rtcue.clock.readers import START, STOP
from rtcue.synth import synthesise
from tools.rig.midi_log import MidiLog

RATE_HZ, BPM = 16000, 140
CONTROLS = {70_001: ("nudge", 12), 120_000: ("resync",), 130_013: ("preset", "light")}
# A MIDI driver for the clock process that writes down what it is given, and when.
RTMIDI = """
import os, time
RtMidiError = OSError
get_compiled_api = lambda: [0]

class MidiOut:
    def __init__(self, *_):
        self.file = open(os.path.join(os.path.dirname(__file__), "sent.txt"), "a")
    def send_message(self, message):
        print(time.perf_counter(), bytes(message).hex(), file=self.file, flush=True)
    get_port_count = get_ports = open_virtual_port = close_port = delete = lambda *_: []
"""


@cache
def drums():
    return synthesise(BPM, 13, RATE_HZ, bass=True, chords=True).samples


def run_in_blocks(cuts, samples=None):
    samples = drums() if samples is None else samples
    run, sent, start = rtcue.DryRun(RATE_HZ), [], 0
    for end in sorted({*cuts, *CONTROLS, len(samples)}):
        due = run.process(samples[start:end])
        assert all(start / RATE_HZ <= time_s <= end / RATE_HZ for time_s, _ in due)
        sent, start = sent + due, end
        if end in CONTROLS:
            run.control(*CONTROLS[end])
    return sent, run.events


@pytest.mark.parametrize("longest", [7, 512, 30_000])
def test_the_block_length_changes_no_message_and_no_event(longest):
    cuts = np.random.default_rng(longest).integers(0, longest, len(drums()) // longest * 3).cumsum()
    sent, events = run_in_blocks(cuts[cuts < len(drums())].tolist())
    assert (sent, events) == run_in_blocks([])
    assert START in MidiLog(sent).others()
    assert {each["event"] for each in events} == {"lock", "beat", "transport", "control", "song"}
    assert json.loads(json.dumps(events)) == events


def test_blocks_are_what_a_tracker_takes():
    whole = (drums() * 2**15).astype(np.int16)
    assert run_in_blocks([], whole) == run_in_blocks([], (whole / 2**15).tolist())
    run = rtcue.DryRun(RATE_HZ)
    run.process(np.zeros((0, 2))), run.process(np.c_[whole, whole])
    with pytest.raises(rtcue.RtcueError, match="looks transposed"):
        run.process(np.zeros((2, 4000)))
    assert (run.time_s, run.status.lock) == (13, "locked")


def test_a_preset_file_gives_its_set_list_transport_and_offset(tmp_path):
    gig = tmp_path / "gig.toml"
    gig.write_text('transport = "manual"\nsong = [{bpm = 140}, {name = "Ballad", bpm = 70}]\n')
    logs = []
    for outputs in [], [{"kind": "midi", "to": "absent", "offset_ms": 30}]:
        run = rtcue.DryRun(RATE_HZ, preset=gig, outputs=outputs)
        logs.append(MidiLog(run.process(drums())))
    assert logs[0].others() == []
    assert np.diff(logs[0].ticks_s()[2:9]) == pytest.approx(60 / 140 / 24)
    assert np.isclose(logs[1].ticks_s(), logs[0].ticks_s()[200] + 0.03).any()
    run.control("next")
    assert run.events[-2] == {"event": "song", "time_s": 13, "song": 2, "name": "Ballad"}
    for wrong, cause in (("preset", 3), "from 1 to 2"), (("tapp",), "did you mean 'tap'"):
        with pytest.raises(rtcue.RtcueError, match=cause):
            run.control(*wrong)
    assert run.finish()[-1][1] == STOP
    with pytest.raises(rtcue.RtcueError, match="has finished"):
        run.process(drums())


def test_it_sends_what_live_sends_for_the_same_file(tmp_path, monkeypatch):
    monkeypatch.setenv("RTCUE_CONFIG_DIR", str(tmp_path))
    binding = "rtmidi" if sys.version_info < (3, 13) else "supriya_midi"
    (tmp_path / f"{binding}.py").write_text(RTMIDI + "get_compiled_apis = get_compiled_api\n")
    monkeypatch.syspath_prepend(tmp_path)
    soundfile.write(tmp_path / "song.wav", drums(), RATE_HZ, "FLOAT")
    outputs, events = [{"kind": "midi", "to": "virtual", "offset_ms": -150}], []
    live = rtcue.Live(source=tmp_path / "song.wav", outputs=outputs)
    live.subscribe(events.append)
    with live:
        live.wait()
    rows = map(str.split, (tmp_path / "sent.txt").read_text().splitlines())
    real = MidiLog([(float(at_s) - live.source.origin_s, bytes.fromhex(x)) for at_s, x in rows])

    run = rtcue.DryRun(RATE_HZ, outputs=outputs)
    dry = MidiLog(run.process(drums()) + run.finish())
    assert real.others() == dry.others() == [START, STOP]
    # The real Stop comes when the file's end has been noticed, so a few more ticks may get out.
    count = len(dry.ticks_s(START)) - 2
    assert 24 * 8 < count <= len(real.ticks_s(START)) < count + 24
    errors_s = real.ticks_s(START)[:count] - dry.ticks_s(START)[:count]
    assert np.median(np.abs(errors_s)) < 0.005
    for kind, key in ("beat", "time_s"), ("lock", "lock"), ("transport", "playing"):
        real_values, dry_values = (
            [each[key] for each in log if each["event"] == kind] for log in (events, run.events)
        )
        assert real_values == dry_values != []
