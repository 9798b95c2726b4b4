import logging
import socket
import struct
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pythonosc.osc_message_builder import build_msg

from rtcue.controls import CONTROLS
from rtcue.errors import RtcueError
from rtcue.ui.osc_in import OscIn, messages_in


def message(name, *values):
    return build_msg(f"/rtcue/{name}", list(values)).dgram


def bundle(*elements):
    sized = (struct.pack(">i", len(each)) + each for each in elements)
    return b"#bundle\0" + struct.pack(">q", 1) + b"".join(sized)


MALFORMED = [
    b"",
    b"\xff" * 64,
    build_msg("/elsewhere/tap", []).dgram,
    message("tpa"),
    message("tap", "now"),
    message("tempo", 120.0),
    message("nudge"),
    message("nudge", float("nan")),
    message("nudge", 1e30),
    message("nudge", b"blob"),
    message("nudge", 5)[:-2],
    message("range", 180, 90),
    message("preset", 99),
    message("preset", "x" * 3000),
    b"/rtcue/preset\0\0\0,s\0\0\xff\xfe\0\0",
    b"/rtcue/tap\0\0,Z\0\0",
    bundle(),
    bundle() + struct.pack(">i", -4),
    bundle(message("stop"), b"junk"),
]


@pytest.fixture
def send(show, free_port):
    port = free_port(socket.SOCK_DGRAM)
    show.attach(OscIn(show.desk, str(port)))
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        yield lambda *packets: [client.sendto(each, ("127.0.0.1", port)) for each in packets]


def test_controls_arrive_as_senders_really_write_them(show, send, until):
    send(
        b"/rtcue/tap\0\0",
        b"/rtcue/resync\0\0\0,I\0\0",
        message("hold", 1.0),
        message("hold", 0.0),
        message("follow", True),
        message("nudge", -5),
        bundle(message("range", 90.0, 140), bundle(message("preset", 2.0))),
        message("preset", "opener"),
        message("set_tempo", 101.5),
    )
    until(lambda: ("tempo", 101.5) in show.controls)
    assert show.controls == [
        *[("tap",), ("resync",), ("hold",), ("follow",), ("nudge", -5), ("range", 90, 140)],
        *[("preset", "2"), ("preset", "opener"), ("tempo", 101.5)],
    ]
    assert show.desk.dropped() == {}


def test_every_control_has_an_address(show, send, until):
    values = {"nudge": [5], "tempo": [99], "range": [90, 140], "tightness": [1], "preset": [1]}
    send(*(message(x.replace("tempo", "set_tempo"), *values.get(x, ())) for x in CONTROLS))
    until(lambda: len(show.controls) == len(CONTROLS))
    assert [name for name, *_ in show.controls] == list(CONTROLS)


def test_malformed_packets_are_counted_and_change_nothing(show, send, until, caplog):
    send(*MALFORMED, message("half"))
    until(lambda: show.controls)
    assert show.controls == [("half",)]
    assert show.desk.dropped() == {"OSC": len(MALFORMED)}
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_flood_is_counted_and_does_not_keep_stop_out(show, send, until):
    send(*[bundle(*[message("double")] * 50)] * 20, message("stop"))
    until(lambda: ("stop",) in show.controls)
    assert show.desk.dropped()["OSC"] == 1000 - show.controls.count(("double",)) > 900


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.data())
def test_no_damage_to_a_packet_raises_anything_else(data):
    packet = bytearray(bundle(message("range", 90.0, 140), bundle(message("preset", "blue"))))
    places = st.integers(0, len(packet) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=4)):
        packet[place] = byte
    with suppress(RtcueError):
        assert len(list(messages_in(bytes(packet[: data.draw(places) + 1])))) <= 2


def test_a_bare_port_is_on_loopback_and_a_taken_one_is_named(free_port):
    with socket.socket(type=socket.SOCK_DGRAM) as rival:
        rival.bind(("127.0.0.1", 0))
        port = rival.getsockname()[1]
        with pytest.raises(RtcueError, match=f"127.0.0.1:{port} .*choose another port"):
            OscIn(None, str(port))
