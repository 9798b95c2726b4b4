"""`rtcue live` as a performer starts it: on a terminal, and into a pipe."""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pyte
import pytest
import soundfile
from pythonosc.udp_client import SimpleUDPClient

termios = pytest.importorskip("termios")


@pytest.fixture
def start(tmp_path, gig, request):
    soundfile.write(tmp_path / "silence.flac", np.zeros(8000 * 300, np.int16), 8000)

    def popen(*flags, source=tmp_path / "silence.flac", **streams):
        command = [sys.executable, "-m", "rtcue", "live", "--preset", gig, *flags]
        process = subprocess.Popen(
            [*command, "--input", source],
            cwd=request.config.rootpath,
            env=os.environ | {"TERM": "xterm"},
            **streams,
        )
        request.addfinalizer(process.wait)
        request.addfinalizer(process.kill)
        return process

    return popen


class Pty:
    def __init__(self):
        self.outside, self.inside = os.openpty()
        termios.tcsetwinsize(self.inside, (24, 80))
        self.streams = dict.fromkeys(["stdin", "stdout", "stderr"], self.inside)
        self.output = b""
        self._screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)

    def read(self):
        while select.select([self.outside], [], [], 0.02)[0]:
            self.output += (part := os.read(self.outside, 65536))
            self._stream.feed(part)
        return "\n".join(self._screen.display)


@pytest.mark.parametrize("ending", ["q", signal.SIGTERM], ids=str)
def test_keys_steer_and_the_terminal_is_handed_back_as_it_was(start, until, ending):
    pty = Pty()
    mode = termios.tcgetattr(pty.inside)
    process = start(**pty.streams)
    until(lambda: "1/3 Opener" in pty.read(), timeout_s=300)
    assert termios.tcgetattr(pty.inside) != mode
    os.write(pty.outside, b"n\x1b[D")
    until(lambda: "2/3 Blue Hour" in pty.read() and "nudge -5 ms" in pty.read())
    os.write(pty.outside, b"q") if ending == "q" else process.send_signal(ending)
    until(lambda: pty.read() and process.poll() is not None)
    pty.read()
    assert process.returncode == (143 if ending == signal.SIGTERM else 0)
    assert termios.tcgetattr(pty.inside) == mode
    assert pty.output.endswith(b"\x1b[?25h\x1b[?1049l")


def test_an_arrow_that_is_held_repeats(start, until):
    pty = Pty()
    start(**pty.streams)
    until(lambda: "1/3 Opener" in pty.read(), timeout_s=300)
    for key in [b"\x1b[C"] * 12 + [b"\x1b[A"] * 4:
        os.write(pty.outside, key)
        time.sleep(1 / 30)
    until(lambda: "tightness 0.9   nudge +60 ms" in pty.read())


def test_escape_codes_in_names_are_shown_and_not_obeyed(start, gig, until, tmp_path):
    gig.write_text(r'song = [{name = "Red\u001b]0;song\u0007\u009b31m"}]')
    band = (tmp_path / "silence.flac").rename(tmp_path / "\x1b]0;file\x07.flac")
    pty = Pty()
    start(source=band, **pty.streams)
    until(
        lambda: r"Red\x1b]0;song\x07\x9b31m" in pty.read() and "0;file" in pty.read(), timeout_s=300
    )
    os.write(pty.outside, b"1")
    until(lambda: "Song 1" in pty.read())
    assert not re.search(rb"\x1b\]|\x07|\xc2\x9b", pty.output)


def test_a_terminal_that_hangs_does_not_hold_up_the_end(start, until):
    pty = Pty()
    process = start(**pty.streams)
    until(lambda: "1/3 Opener" in pty.read(), timeout_s=300)
    termios.tcflow(pty.inside, termios.TCOOFF)
    os.write(pty.outside, b"nq")
    assert process.wait(60) == 0


def test_a_pipe_gets_json_lines_and_ends_the_run_when_nothing_else_listens(start, free_port):
    port = free_port(socket.SOCK_DGRAM)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = start("--osc-in", str(port), **pipes)
    events = map(json.loads, process.stdout)
    assert next(events)["event"] == "ready"
    with SimpleUDPClient("127.0.0.1", port) as client:
        client.send_message("/rtcue/nudge", -5)
        assert next(each for each in events if each["event"] == "control")["values"] == [-5]
        client.send_message("/rtcue/nonsense", 1)
        assert next(each for each in events if each["event"] == "dropped")["counts"] == {"OSC": 1}
        process.stdout.close()
        client.send_message("/rtcue/hold", 1)
    assert process.wait(60) == 0
    assert b"Error" not in process.stderr.read()
