"""The runner and its real clock processes, with receivers on loopback.

Counts and order are held, never timing: the machine may be busy.
"""

import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress
from itertools import repeat

import numpy as np
import pytest
import soundfile
from pythonosc.osc_message import OscMessage

import rtcue
from rtcue.diagnostics.demo import Demo
from rtcue.diagnostics.doctor import FAULT, OK, WARNING, judge_level
from rtcue.files.calibration import Calibration, add_calibration
from rtcue.files.recording import find_recording
from rtcue.live.lateness import Lateness
from rtcue.live.source import FilePlayback, Playback
from rtcue.synth import synthesise
from tools.rig.programs import Program, free_port, wait_for

RATE_HZ, BPM = 16000, 125


@pytest.fixture(autouse=True)
def no_stored_calibration(tmp_path, monkeypatch):
    monkeypatch.setenv("RTCUE_CONFIG_DIR", str(tmp_path / "config"))


def endless_drums():
    bars = synthesise(BPM, 8 * 60 / BPM, RATE_HZ, start_s=0).samples[:, None]
    return Playback("drums", RATE_HZ, 1, repeat(bars))


@pytest.fixture
def udp():
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        yield receiver


def osc_to(receiver):
    return {"kind": "osc", "to": str(receiver.getsockname()[1]), "addresses": {"phase": ""}}


def next_beat(receiver):
    while (message := OscMessage(receiver.recv(1024))).address != "/rtcue/beat":
        pass
    return message.params


def test_beats_go_on_past_bad_callbacks_and_late_frozen_or_crashed_outputs(udp):
    beats, events, release = [], [], threading.Event()
    port = free_port(socket.SOCK_STREAM)
    outputs = [osc_to(udp), {"kind": "os2l", "to": str(port)}]
    with rtcue.Live(source=endless_drums(), outputs=outputs, on_beat=beats.append) as live:
        live.subscribe(events.append)
        live.subscribe(lambda _: 1 / 0)
        live.subscribe(lambda _: release.wait())
        wait_for(lambda: len(beats) >= 4, "beats")
        assert beats[-1].bpm == pytest.approx(BPM, abs=2)
        assert "trying again" in live.state().outputs[1].trouble
        with socket.create_server(("127.0.0.1", port)) as lights:
            lights.settimeout(60)
            for is_again in False, True:
                with lights.accept()[0] as connection, connection.makefile() as lines:
                    assert json.loads(lines.readline())["evt"] == "beat"
                    first, frozen = (sender.worker for sender in live.senders)
                    if is_again:
                        os.kill(frozen.pid, signal.SIGSTOP)
        os.kill(first.pid, signal.SIGABRT)
        wait_for(lambda: live.senders[0].worker is not first, "a new process")
        udp.setblocking(False)
        with suppress(BlockingIOError):
            while udp.recv(1024):
                pass
        udp.settimeout(60)
        assert next_beat(udp)[1] == pytest.approx(BPM, abs=2)
        wait_for(lambda: live.senders[1].worker is not frozen, "the frozen one to be replaced")
        state = live.state()
        release.set()
    assert state.counters["failed_callbacks"] > 0
    assert any("ZeroDivisionError" in trouble for trouble in state.troubles)
    assert any("crashed" in each.get("trouble", "") for each in events)
    assert events[-1]["event"] == "lateness"
    wait_for(lambda: all(each.worker.has_ended for each in live.senders), "the processes to end")


@pytest.mark.skipif(sys.platform == "win32", reason="has no SIGKILL")
def test_a_killed_clock_process_ends_the_run_with_an_error():
    with (
        pytest.raises(rtcue.RtcueError, match="was killed"),
        rtcue.Live(source=endless_drums(), outputs=[{"kind": "none"}]) as live,
    ):
        os.kill(live.senders[0].worker.pid, signal.SIGKILL)
        live.wait(60)


def test_a_recording_replays_to_the_same_beats_even_when_cut_short(tmp_path, run_rtcue):
    beats, night = [], tmp_path / "night"
    with rtcue.Live(source=endless_drums(), record=night, on_beat=beats.append) as live:
        for count, name, *values in (2, "nudge", 12), (3, "double"), (5, "preset", "light"):
            wait_for(lambda count=count: len(beats) >= count, "beats")
            live.control(name, *values)
        live.resync()
        count = len(beats) + 3
        wait_for(lambda: len(beats) >= count, "beats")
    recording = find_recording(night)
    names = {each.control.name for each in recording.controls}
    assert {"nudge", "double", "configure", "resync"} <= names
    count = len(recording.beats)
    assert count >= 5
    said = run_rtcue("replay", night).err
    assert said.endswith(f"\n{count} of the {count} recorded beats came again.\n")
    for path in recording.paths:
        path.write_bytes(path.read_bytes()[:-3])
    assert run_rtcue("replay", night).status == 0
    with pytest.raises(rtcue.RtcueError, match="never replaces"):
        rtcue.Live(source=endless_drums(), record=night)


def test_the_lead_covers_the_earliest_offset_and_the_stored_calibration(udp):
    def lead_ms(**arguments):
        with rtcue.Live(source=endless_drums(), **arguments) as live:
            return live.state().settings.lead_ms

    plain_ms = lead_ms()
    add_calibration(Calibration("drums", 7))
    outputs = [osc_to(udp) | {"offset_ms": -100}]
    assert lead_ms(outputs=outputs, offset_ms=-20) == pytest.approx(plain_ms + 127, abs=1)
    with pytest.raises(rtcue.RtcueError, match="the limit is 500"):
        lead_ms(outputs=outputs, offset_ms=-400)


NOTHING_COMPILES = """
import sys, numba, numpy as np, rtcue
from rtcue.config import preset_names
from rtcue.live.source import Playback
from rtcue.synth import synthesise

def count_compiled():
    modules = [each for name, each in list(sys.modules.items()) if name.startswith("rtcue")]
    values = [value for each in modules for value in vars(each).values()]
    return sum(len(each.signatures) for each in values if numba.extending.is_jitted(each))

stereo = np.repeat(synthesise(125, 6, 48000).samples[:, None], 2, axis=1)
with rtcue.Live(source=Playback("drums", 48000, 2, [stereo])) as live:
    before = count_compiled()
    live.source.origin_s -= 4
    for name in "tap tap tap tap resync half double hold follow".split():
        live.control(name)
    for name in preset_names():
        live.control("preset", name)
    live.tempo(90), live.range(70, 150), live.tightness(1)
    live.wait()
print(before, count_compiled())
"""


def test_nothing_compiles_or_loads_once_audio_runs():
    with Program([sys.executable, "-c", NOTHING_COMPILES]) as run:
        assert run.end(None, 600) == 0, run.errors
    before, after = map(int, run.lines[0].split())
    assert before == after > 0


def test_a_flood_of_controls_is_dropped_but_stop_gets_through():
    live = rtcue.Live(source=endless_drums())
    assert sum(live.tap() for _ in range(1000)) == 64
    assert live.stop()


def test_channels_pick_a_files_inputs(tmp_path):
    soundfile.write(tmp_path / "eight.wav", np.tile(np.arange(1, 9) / 16, (800, 1)), RATE_HZ)
    with FilePlayback(tmp_path / "eight.wav", (7, 2)) as source:
        assert source.read()[0].tolist() == [7 / 16, 2 / 16]


def test_live_plays_a_file_to_its_end(tmp_path, udp, run_rtcue):
    soundfile.write(tmp_path / "song.wav", synthesise(BPM, 5, RATE_HZ).samples, RATE_HZ)
    outcome = run_rtcue("live", "--input", tmp_path / "song.wav", "--osc", udp.getsockname()[1])
    events = [json.loads(line) for line in outcome.out.splitlines()]
    assert outcome.status == 0
    assert "locked" in [each.get("lock") for each in events]
    assert OscMessage(udp.recv(1024)).address == "/rtcue/lock"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--input", "gone.wav"], "gone.wav"),
        (["--channels", "3"], "choose from 1 to 1"),
        (["--channels", "0"], "from 1 to 64"),
        (["--preset", "drumer"], "did you mean 'drummer'"),
        (["--transport", "always"], "auto, manual, clock-only"),
        (["--osc", "desk"], "HOST:PORT"),
        (["--offset-ms", "900"], "from -400 to 400"),
        (["--min-bpm", "150", "--max-bpm", "90"], "must be below"),
        (["--beats-per-bar", "13"], "from 2 to 12"),
    ],
)
def test_a_wrong_flag_is_one_line(tmp_path, run_rtcue, flags, cause):
    soundfile.write(tmp_path / "song.wav", np.zeros(800), RATE_HZ)
    outcome = run_rtcue("live", "--input", tmp_path / "song.wav", *flags)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert cause in outcome.err


def test_the_demo_measures_its_error_against_the_true_beats():
    with Demo() as demo:
        demo.origin_s -= 60
        while not demo.has_ended:
            demo.read()
    assert demo.summary(0)["beats_hit"] == 0
    demo.sent_s += (demo.true_s[1:] + 0.012).tolist()
    summary = demo.summary(offset_ms=10)
    assert (summary["beats"] - summary["beats_hit"], summary["median_error_ms"]) == (1, 2)
    assert "median 2.0 ms" in demo.describe(summary)


@pytest.mark.parametrize(
    ("peak", "verdict", "mend"),
    [(0, FAULT, "denied"), (1e-4, WARNING, "gain up"), (0.5, OK, "-6 dBFS"), (1, WARNING, "down")],
)
def test_doctor_judges_the_level(peak, verdict, mend):
    found, text = judge_level("USB", np.array([[0, -peak], [0, 0]]))
    assert found == verdict
    assert mend in text


def test_lateness_keeps_its_quantiles():
    lateness = Lateness()
    for late_ms in [-1] + [0.1] * 97 + [0.84, 12.3]:
        lateness.add(late_ms / 1000)
    assert str(lateness) == "median 0.1 ms, p99 0.84 ms, worst 12 ms over 100 sends"
