import os
import re
import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rtcue.clock.readers import CONTINUE, SONG_POSITION, START, STOP
from rtcue.clock.schedule import Run, Schedule
from rtcue.clock.timeline import Timeline
from rtcue.config.rig import OutputSettings
from rtcue.devices.clock import HostClock
from rtcue.live.senders import close_senders, make_senders
from rtcue.synth import synthesise
from tools.rig.programs import RTCUE, OscDump, Program, Rtcue, free_port, is_running, wait_for

pytestmark = pytest.mark.rig

BPM = 125
TICK_FRAMES = 48000 * 60 / BPM / 24


@pytest.fixture
def rig(servers):
    music = synthesise(BPM, 16 * 60 / BPM, 48000, start_s=0)
    with ExitStack() as stack:
        server = stack.enter_context(servers.JackServer(period=256))

        def live(*flags):
            run = Rtcue("live", "--input", "band", "--midi", "desk", *flags, env=server.env)
            return stack.enter_context(run)

        yield SimpleNamespace(
            server=server,
            band=stack.enter_context(servers.Band(server, music, channel=7, channels=8)),
            desk=stack.enter_context(servers.Desk(server)),
            keep=stack.enter_context,
            live=live,
        )


def start_playing(rig, run):
    wait_for(lambda: rig.desk.log or run.process.poll() is not None, "the first tick", 180)
    assert rig.desk.log, run.errors
    rig.band.play()
    wait_for(lambda: START in rig.desk.others(), "Start")


def wait_for_beats(desk, beats):
    wanted = len(desk.ticks()) + 24 * beats
    wait_for(lambda: len(desk.ticks()) >= wanted, "ticks")


def assert_counted(rig, beats, frames):
    """Exactly, unless the server lost time: the clock runs on through that, and the band waits."""
    lost_beats = np.ceil(rig.server.lost_s * BPM / 60 - 0.25)
    assert abs(beats - frames / TICK_FRAMES / 24) < 0.5 + lost_beats


def error_ms(rig, frames):
    # A machine that stalls makes the server lose time, which moves single beats.
    return np.median(np.abs(rig.band.errors_ms(frames)))


def assert_on_the_beat(rig, desk):
    """Every 24th tick since Start has a true beat of its own, so none was added or lost."""
    frames = desk.ticks(after=START)[::24]
    assert_counted(rig, len(frames) - 1, frames[-1] - frames[0])
    assert error_ms(rig, frames) < 10


def test_every_output_follows_the_drums_through_a_stall_of_analysis(rig, servers):
    exact, pads = (rig.keep(servers.Desk(rig.server, name)) for name in ("exact", "pads"))
    osc, resolume = rig.keep(OscDump()), rig.keep(OscDump())
    dump = rig.keep(Program(["stdbuf", "-oL", "jack_mclk_dump", "-n"], rig.server.env))
    absent = free_port(socket.SOCK_STREAM)
    flags = ["--jack", "exact", "--notes", "pads", "--midi", "virtual", "--osc", osc.port]
    run = rig.live(*flags, "--os2l", absent, "--resolume", resolume.port)
    start_playing(rig, run)
    rig.server.connect(":rtcue$", "jack_mclk_dump:mclk_in")
    wait_for_beats(rig.desk, 4)
    run.process.send_signal(signal.SIGSTOP)
    sent_before = len(osc.values("/rtcue/beat"))
    wait_for_beats(rig.desk, 4)
    sent_in_stall = len(osc.values("/rtcue/beat")) - sent_before
    run.process.send_signal(signal.SIGCONT)
    wait_for_beats(rig.desk, 8)
    children = run.children()
    assert run.end() == 0
    assert all(each["sends"] for each in run.events("lateness"))
    assert not any(map(is_running, children))

    for desk in rig.desk, exact:
        assert desk.others() == [START, STOP]
        assert_on_the_beat(rig, desk)
    first_beat = (rig.desk.ticks(after=START)[0] - rig.band.start_frame) / TICK_FRAMES / 24
    assert round(first_beat) % 2 == 0  # The two halves of this bar sound alike.
    assert round(first_beat) >= 8
    # Each gap against the last: the clock rightly bends after the server has lost time.
    assert np.median(np.abs(np.diff(exact.ticks(after=START), 2))) <= 1
    assert sent_in_stall >= 2
    tempi = [float(bpm) for _, bpm, _ in osc.values("/rtcue/beat")]
    assert np.median(tempi) == pytest.approx(BPM, abs=0.5)
    shares = [float(share) for (share,) in resolume.values("/composition/tempocontroller/tempo")]
    assert 20 + 480 * np.median(shares) == pytest.approx(BPM, abs=0.5)
    dumped = [float(x) for x in re.findall(r"flt:\s*([\d.]+)", "\n".join(dump.lines))]
    assert np.median(dumped) == pytest.approx(BPM, abs=1)
    notes = np.array([frame for frame, data in pads.log if data[0] == 0x90])
    assert error_ms(rig, notes) < 10
    assert sum(data[0] == 0x80 for _, data in pads.log) == len(notes)
    assert "os2l" in run.events("trouble")[0]["source"]


def test_ticks_on_jack_lie_on_the_samples_of_a_bending_timeline(rig, monkeypatch):
    for name, value in rig.server.env.items():
        monkeypatch.setenv(name, value)
    (sender,) = make_senders([OutputSettings("jack", "desk")], HostClock())
    timeline = Timeline((0, 0.7, 1.1), (0, 1.3, 2.4), 133.7)
    sender.start()
    sender.wait_until_open()
    sender.publish(Schedule(timeline, run=Run(1, 1, 4), origin_s=time.perf_counter() + 1))
    wait_for(lambda: len(rig.desk.ticks(after=START)) > 96, "ticks")
    close_senders([sender])
    frames = rig.desk.ticks(after=START)[:96]
    errors = frames - 48000 * np.array([timeline.time_at(1 + tick / 24) for tick in range(96)])
    print(f"ticks lie within {np.ptp(errors):.2f} samples of each other on the timeline")
    # Where the machine stalls, the server loses time and all later ticks move together.
    assert np.mean(np.abs(np.diff(errors)) <= 1) > 0.7


def test_ctrl_c_twice_still_stops_the_follower_and_leaves_no_process(rig):
    run = rig.live()
    run.wait_for_event("ready")
    wait_for(lambda: rig.desk.log, "the first tick")
    children = run.children()
    run.process.send_signal(signal.SIGINT)
    time.sleep(0.02)
    assert run.end() == 0
    assert rig.desk.others() == [STOP]
    assert not any(map(is_running, children))
    assert len(run.events("lateness")) == 1


def test_the_input_and_the_port_vanish_and_return(rig):
    run = rig.live("--channels", "7")
    start_playing(rig, run)
    rig.band.unplug()
    run.wait_for_event("trouble", "input lost")
    wait_for_beats(rig.desk, 2)
    locks = len([each for each in run.events("lock") if each["lock"] == "locked"])
    run.wait_for_event("lock", "coasting")
    rig.band.plug()
    run.wait_for_event("lock", '"locked"', locks + 1)
    wait_for_beats(rig.desk, 4)
    wait_for(lambda: error_ms(rig, rig.desk.ticks(after=START)[::24][-3:]) < 10, "the beat")
    assert rig.desk.others() == [START]

    first_frame = rig.desk.ticks(after=START)[0]
    rig.desk.unplug()
    run.wait_for_event("trouble", "port has gone")
    rig.desk.plug()
    wait_for(lambda: CONTINUE in rig.desk.others(), "Continue")
    wait_for_beats(rig.desk, 1)
    _, stop, position, _ = rig.desk.others()
    assert (stop, position[:1]) == (STOP, SONG_POSITION)
    beats, sixteenths = divmod(position[1] + 128 * position[2], 4)
    assert beats % 4 == sixteenths == 0
    assert_counted(rig, beats, rig.desk.ticks(after=CONTINUE)[0] - first_frame)


@pytest.mark.parametrize("victim", ["runner", "clock_process", "capture_process"])
def test_whichever_process_is_killed_the_follower_is_stopped(rig, victim):
    run = rig.live()
    wait_for(lambda: rig.desk.log, "the first tick", 180)
    children = run.children()
    maps = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in (run.process.pid, *children))
    # All the shared memory that it uses is the JACK server's, so it can leave none behind.
    assert all("jack" in name for name in re.findall(r"/dev/shm/\S+|/SYSV\S+", maps))
    os.kill(run.process.pid if victim == "runner" else run.children(victim)[0], signal.SIGKILL)
    assert run.end(None) != 0
    wait_for(lambda: rig.desk.others() == [STOP], "Stop")
    wait_for(lambda: not any(map(is_running, children)), "the children to end")
    assert victim == "runner" or "was killed" in run.errors[-1]


def test_the_server_dies_and_returns(rig, servers):
    osc = rig.keep(OscDump())
    run = rig.live("--jack", "virtual", "--osc", osc.port)
    wait_for(lambda: rig.desk.log, "the first tick", 180)
    rig.band.unplug(), rig.desk.unplug()
    rig.server.end(signal.SIGTERM)
    run.wait_for_event("trouble", "input lost")
    server = rig.keep(servers.JackServer(name=rig.server.name))
    band = rig.keep(servers.Band(server, rig.band.music, channel=7, channels=8))
    desk, exact = (rig.keep(servers.Desk(server, name)) for name in ("desk", "exact"))
    band.play()
    server.connect("rtcue-clock:out", "exact:in")
    wait_for(lambda: osc.values("/rtcue/beat") and desk.log and exact.log, "all to be back")
    assert run.end() == 0


def test_wrong_names_list_the_right_ones_and_doctor_hears_the_input(rig):
    for flags, choice in [
        (["--input", "bnad"], "'band'"),
        (["--input", "band", "--midi", "dsek"], "'desk:in'"),
        (["--input", "band", "--channels", "9"], "1 to 8"),
        (["--input", "band", "--midi", "desk", "--jack", "desk:in"], "two clocks"),
    ]:
        run = Rtcue("live", *flags, env=rig.server.env)
        assert run.end(None) == 1
        assert len(run.errors) == 1
        assert choice in run.errors[0]
    rig.band.play()
    doctor = Program([*RTCUE, "doctor", "--input", "band"], rig.server.env)
    assert doctor.end(None, 180) == 0
    assert any(re.match(r"ok +input level: band peaks at -\d dBFS", line) for line in doctor.lines)
    assert any("clock jitter: median" in line for line in doctor.lines)
