"""On the kernel that `.ci/platforms/alsa` boots. Card 0 is a loopback, and card 1 has MIDI ports.

One run of rtcue serves all the tests, since it takes long to start there.
"""

import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.platforms.band import BPM
from tests.platforms.replugging import Troubles, assert_flat_through_replugs, holdings
from tools.rig.programs import Rtcue, wait_for

pytestmark = pytest.mark.platform

PRESET = """
extends = "light"

[[midi_map]]
control = "follow"
note = 36
"""


def plug(driver, action="bind"):
    Path(f"/sys/bus/platform/drivers/{driver}/{action}").write_text(f"{driver}.0")


def unplug(driver):
    plug(driver, "unbind")


def play_band():
    """It plays into one end of the loopback card, until the card is unplugged."""
    script = f"while aplay -q -D hw:0,0 '{os.environ['RTCUE_BAND']}'; do :; done &"
    subprocess.run(["sh", "-c", script], stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    preset = tmp_path_factory.mktemp("alsa") / "gig.toml"
    preset.write_text(PRESET)
    play_band()
    ports = ["--midi", "VirMIDI 1-0", "--midi-in", "VirMIDI 1-1"]
    with Rtcue("live", "--preset", preset, "--input", "hw:0,1", *ports) as run:
        run.wait_for_event("ready")
        run.wait_for_event("lock", "locked")
        yield run


def clock_bpm():
    """By the ticks that come out of the MIDI card in ten seconds."""
    with Path("/dev/snd/midiC1D0").open("rb", buffering=0) as cable:
        while b"\xf8" not in cable.read(256):
            pass
        start_s, ticks = time.perf_counter(), 0
        while time.perf_counter() < start_s + 10:
            ticks += cable.read(256).count(b"\xf8")
        return 60 * ticks / 24 / (time.perf_counter() - start_s)


def assert_pedal_works(run):
    count = len(run.events("control"))
    Path("/dev/snd/midiC1D1").write_bytes(bytes([0x90, 36, 127]))
    run.wait_for_event("control", "follow", count + 1)


def sequencer_clients():
    return Path("/proc/asound/seq/clients").read_text().count('"rtcue"')


def test_it_captures_and_ticks(run):
    run.wait_for_event("beat", count=12)
    assert run.events("beat")[-1]["bpm"] == pytest.approx(BPM, abs=1)
    assert clock_bpm() == pytest.approx(BPM, abs=1)
    assert_pedal_works(run)


def test_ports_stay_open_while_others_come_and_go(run):
    before = run.events("trouble")
    script = "for _ in $(seq 150); do timeout 0.03 aseqdump & timeout 0.04 aseqdump; done"
    subprocess.run(["sh", "-c", script], stdout=subprocess.DEVNULL)
    assert run.events("trouble") == before


def test_ports_that_are_away_for_two_minutes_use_up_no_clients(run):
    troubles = Troubles(run)
    assert sequencer_clients() == 2
    unplug("snd_virmidi")
    troubles.wait_for(2)
    time.sleep(120)
    assert sequencer_clients() <= 2
    plug("snd_virmidi")
    troubles.wait_for(0)
    assert sequencer_clients() == 2
    assert clock_bpm() == pytest.approx(BPM, abs=1)
    assert_pedal_works(run)


def test_200_replugs_of_a_midi_card_leak_nothing(run):
    assert_flat_through_replugs(run, 2, lambda: unplug("snd_virmidi"), lambda: plug("snd_virmidi"))
    assert sequencer_clients() == 2
    assert_pedal_works(run)


def test_a_sound_card_that_is_replugged_is_followed_again(run):
    troubles, before = Troubles(run), holdings(run)
    for _ in range(3):
        unplug("snd_aloop")
        troubles.wait_for(1)
        wait_for(lambda: run.events("lock")[-1]["lock"] != "locked", "the beat to be lost")
        plug("snd_aloop")
        play_band()
        troubles.wait_for(0)
        wait_for(lambda: run.events("lock")[-1]["lock"] == "locked", "the beat to be found")
        time.sleep(5)
        assert clock_bpm() == pytest.approx(BPM, abs=1)
        assert holdings(run)[:3] == before[:3]
