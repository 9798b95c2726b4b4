"""How much of a core `rtcue live` takes on a private JACK server, with its terminal display.

python -m tools.rig.cpu           MIDI clock and OSC
python -m tools.rig.cpu --all     also --jack, --notes, --resolume, --os2l, --link and the page
python -m tools.rig.cpu --lights  any other flag goes to `rtcue live`
"""

import argparse
import os
import pty
import subprocess
import sys
import termios
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from rtcue.clock.readers import START
from rtcue.synth import synthesise
from tools.rig.__main__ import VIEWER
from tools.rig.programs import RTCUE, NetworkNamespace, Program, children, wait_for
from tools.rig.servers import RATE_HZ, Band, Desk, Ear, JackServer

_WEB_PORT, _LIGHTS_PORT = 8765, 9996
_LIGHTS = f"""
import socket
connection = socket.create_server(("127.0.0.1", {_LIGHTS_PORT})).accept()[0]
while connection.recv(4096):
    pass
"""


def cpu_s(main_pid: int) -> Counter[str]:
    """By process, from the scheduler's own nanoseconds."""
    found: Counter[str] = Counter()
    for number, pid in enumerate([main_pid, *children(main_pid)]):
        name = "capture" if pid in children(main_pid, "capture_process") else f"output {number - 1}"
        for thread in Path(f"/proc/{pid}/task").iterdir():
            found[name if number else "main"] += (
                int((thread / "schedstat").read_text().split()[0]) / 1e9
            )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--all", action="store_true")
    parser.add_argument("--seconds", type=float, default=15)
    options, flags = parser.parse_known_args()
    flags += ["--midi", "midi:in", "--osc", "9000"]
    with ExitStack() as stack:
        keep = stack.enter_context
        within, server = keep(NetworkNamespace()).enter, keep(JackServer(256))
        band = keep(Band(server, synthesise(125, 16 * 60 / 125, RATE_HZ, start_s=0)))
        desk, *_ = (keep(Desk(server, name)) for name in ("midi", "jack", "notes"))
        keep(Ear(server))
        if options.all:
            keep(Program([*within, sys.executable, "-c", _LIGHTS]))
            flags += ["--jack", "jack:in", "--notes", "notes:in", "--resolume", "7000", "--link"]
            flags += ["--os2l", _LIGHTS_PORT, "--web-at", _WEB_PORT]
        screen, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (24, 80))
        keep(
            subprocess.Popen(
                ["cat"], stdin=screen, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        )
        command = list(map(str, [*within, *RTCUE, "live", "--input", "band", *flags]))
        env = os.environ | server.env | {"TERM": "xterm-256color"}
        run = keep(subprocess.Popen(command, env=env, stdin=terminal, stdout=terminal))
        os.close(terminal)
        stack.callback(run.terminate)
        wait_for(lambda: desk.log, "the first tick", 600)
        if options.all:
            keep(Program([*within, sys.executable, "-c", VIEWER, f"http://127.0.0.1:{_WEB_PORT}"]))
        band.play()
        wait_for(lambda: START in desk.others(), "Start")
        before = cpu_s(run.pid)
        time.sleep(options.seconds)
        used = cpu_s(run.pid) - before
    for name, used_s in [*used.items(), ("all", used.total())]:
        print(f"{name}: {100 * used_s / options.seconds:.2f}%")


if __name__ == "__main__":
    main()
