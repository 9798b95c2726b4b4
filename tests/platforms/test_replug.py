"""Every kind of device at once, on a private JACK server and on loopback."""

import socket
from contextlib import ExitStack

import pytest

from rtcue.synth import synthesise
from tests.platforms.replugging import assert_flat_through_replugs
from tools.rig.programs import Rtcue, free_port

pytestmark = pytest.mark.platform

OPEN_PAGE = (
    b"GET /socket HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)


def test_200_replugs_of_each_kind_of_device_leak_nothing():
    from tools.rig.servers import RATE_HZ, Band, Desk, JackServer

    lights_port, page_port = free_port(socket.SOCK_STREAM), free_port(socket.SOCK_STREAM)
    with JackServer(period=1024) as server, ExitStack() as cables:
        band = Band(server, synthesise(120, 8, RATE_HZ, start_s=0))

        def plug_devices():
            for client in band, Desk(server, "synth"), Desk(server, "sequencer"):
                cables.enter_context(client)
            pedal = server.client("pedal")
            cables.callback(pedal.close)
            pedal.midi_outports.register("out")
            pedal.activate()
            cables.enter_context(socket.create_server(("127.0.0.1", lights_port)))

        def plug():
            plug_devices()
            phone = cables.enter_context(socket.create_connection(("127.0.0.1", page_port), 60))
            phone.sendall(OPEN_PAGE)
            assert b" 101 " in phone.recv(64)

        plug_devices()
        band.play()
        devices = {
            "--input": "band",
            "--midi": "synth",
            "--jack": "sequencer",
            "--midi-in": "pedal",
            "--os2l": lights_port,
        }
        flags = [each for pair in devices.items() for each in pair]
        with Rtcue("live", *flags, "--web-at", page_port, env=server.env) as run:
            run.wait_for_event("ready")
            assert_flat_through_replugs(run, len(devices), cables.close, plug)
