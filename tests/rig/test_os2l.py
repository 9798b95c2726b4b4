"""DNS-SD multicasts, so the programs and rtcue run in a network namespace."""

import json
import sys

import pytest
import soundfile

from rtcue.synth import synthesise
from tools.rig.programs import Program, Rtcue, wait_for

pytestmark = pytest.mark.rig

LIGHTING_PROGRAM = """
import socket, sys, zeroconf

server = socket.create_server(("127.0.0.1", 0))
kind, port = "_os2l._tcp.local.", server.getsockname()[1]
service = zeroconf.ServiceInfo(kind, f"{sys.argv[1]}.{kind}", port, parsed_addresses=["127.0.0.1"])
network = zeroconf.Zeroconf(ip_version=zeroconf.IPVersion.V4Only)
network.register_service(service)
print("ready", flush=True)
while True:
    for line in server.accept()[0].makefile():
        print(line, end="", flush=True)
"""


@pytest.fixture
def song(tmp_path):
    soundfile.write(tmp_path / "song.wav", synthesise(125, 90, 8000).samples, 8000)
    return tmp_path / "song.wav"


def lighting_program(network, name):
    return Program([*network.enter, sys.executable, "-c", LIGHTING_PROGRAM, name])


def test_a_program_that_starts_later_on_any_port_is_found_on_its_host(network, song):
    with Rtcue("live", "--input", song, "--os2l", "127.0.0.1", within=network.enter) as run:
        run.wait_for_event("trouble", "announces itself")
        with lighting_program(network, "Lights") as lights:
            wait_for(lambda: len(lights.lines) > 2, "beats")
    assert json.loads(lights.lines[2])["bpm"] == pytest.approx(125, abs=2)


def test_among_two_programs_only_the_named_one_is_driven(network, song):
    with (
        lighting_program(network, "Our Desk") as ours,
        lighting_program(network, "Next door") as theirs,
    ):
        wait_for(lambda: ours.lines and theirs.lines, "the programs")
        flags = ["--os2l", "auto", "--os2l", "auto:our"]
        with Rtcue("live", "--input", song, *flags, within=network.enter) as run:
            run.wait_for_event("trouble", "choose from: 'Next door', 'Our Desk'")
            wait_for(lambda: len(ours.lines) > 2, "beats")
    assert theirs.lines == ["ready"]
