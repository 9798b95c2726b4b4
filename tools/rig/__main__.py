"""Play drums into `rtcue live` on a private JACK server, and measure what comes out.

    python -m tools.rig                           every output and the page, for a minute
    python -m tools.rig --no-realtime             as a user who is refused real-time priority
    python -m tools.rig --minutes 20 --load 2     the live soak, with two cores kept busy

It runs in a network namespace of its own, because Link multicasts.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from typing import Any

import numpy as np

from rtcue.clock.readers import START
from rtcue.synth import synthesise
from tools.rig.programs import NetworkNamespace, OscDump, Program, Rtcue, free_port, wait_for
from tools.rig.servers import RATE_HZ, Band, Desk, JackServer

_BPM = 125
_BEAT_FRAMES = RATE_HZ * 60 / _BPM
_FRAMES_PER_MS = RATE_HZ / 1000
_SETTLE_S = 10
# The page in a browser: it keeps its socket open and reads all that it is sent.
VIEWER = """
import asyncio, sys, aiohttp
async def view():
    async with aiohttp.ClientSession() as web:
        async with web.ws_connect(sys.argv[1] + "/socket", origin=sys.argv[1]) as page:
            async for _ in page:
                pass
asyncio.run(view())
"""


def clock_figures(band: Band, desk: Desk) -> dict[str, float]:
    """From Start on, in the frames of JACK, which the sound and the ticks share."""
    ticks = desk.ticks(after=START)
    beats = ticks[::24]
    errors_ms = band.errors_ms(beats)
    tenth = max(len(beats) // 10, 1)
    tick_frames = _BEAT_FRAMES / 24
    jitters_ms = np.abs(np.diff(ticks) - tick_frames) / _FRAMES_PER_MS
    return {
        "ticks": len(ticks),
        "ticks_astray": len(ticks) - 1 - round((ticks[-1] - ticks[0]) / tick_frames),
        "beat_error_median_ms": np.median(errors_ms),
        "beat_error_p99_ms": np.quantile(np.abs(errors_ms), 0.99),
        "beat_error_worst_ms": np.abs(errors_ms).max(),
        "first_tenth_error_ms": np.median(errors_ms[:tenth]),
        "last_tenth_error_ms": np.median(errors_ms[-tenth:]),
        "tick_jitter_p99_ms": np.quantile(jitters_ms, 0.99),
    }


def measure(minutes: float, period: int, load: int, is_realtime: bool) -> dict[str, Any]:
    with ExitStack() as stack:
        keep = stack.enter_context
        music = synthesise(_BPM, 16 * 60 / _BPM, RATE_HZ, start_s=0)
        server = keep(JackServer(period))
        band = keep(Band(server, music))
        desks = {name: keep(Desk(server, name)) for name in ("midi", "jack", "notes")}
        osc, resolume = keep(OscDump()), keep(OscDump())
        lights = keep(socket.create_server(("127.0.0.1", 0)))
        web_port = free_port(socket.SOCK_STREAM)
        flags = [word for name in desks for word in (f"--{name}", f"{name}:in")]
        flags += ["--osc", osc.port, "--resolume", resolume.port, "--link"]
        flags += ["--os2l", lights.getsockname()[1], "--web-at", web_port]
        env = server.env | {"RTCUE_CONFIG_DIR": keep(tempfile.TemporaryDirectory())}
        env |= {} if is_realtime else {"RTCUE_REALTIME": "0"}
        run = keep(Rtcue("live", "--input", "band", *flags, env=env))
        run.wait_for_event("ready")
        viewer = keep(Program([sys.executable, "-c", VIEWER, f"http://127.0.0.1:{web_port}"]))
        connection = keep(lights.accept()[0])
        keep(subprocess.Popen(["cat"], stdin=connection, stdout=subprocess.DEVNULL))
        stack.callback(connection.shutdown, socket.SHUT_RD)
        for _ in range(load):
            keep(Program([sys.executable, "-c", "while True: pass"]))
        band.play()
        wait_for(lambda: START in desks["midi"].others(), "Start")
        time.sleep(_SETTLE_S)
        (first_cpu_s, first_mb, _), first_s = run.usage(), time.perf_counter()
        time.sleep(60 * minutes)
        (last_cpu_s, last_mb, code_mb), last_s = run.usage(), time.perf_counter()
        if viewer.process.poll() is not None:
            raise RuntimeError(f"the page's viewer ended: {viewer.errors[-1:]}")
        lost_s = server.lost_s
        run.end()
        return {
            "minutes": minutes,
            # The band waits while the server stalls, and the clock does not: that shows as error.
            "server_lost_s": lost_s,
            "cpu_percent_of_a_core": 100 * (last_cpu_s - first_cpu_s) / (last_s - first_s),
            "memory_mb": last_mb + code_mb,
            "memory_growth_mb": last_mb - first_mb,
            "--midi": clock_figures(band, desks["midi"]),
            "--jack": clock_figures(band, desks["jack"]),
            "transport": [message.hex() for message in desks["midi"].others()],
            "osc_bpm": np.median([float(bpm) for _, bpm, _ in osc.values("/rtcue/beat")]),
            "troubles": run.events("trouble"),
            "lateness": run.events("lateness"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=1)
    parser.add_argument("--period", type=int, default=128, help="JACK's, in frames")
    parser.add_argument("--load", type=int, default=0, help="busy processes to run beside it")
    parser.add_argument("--no-realtime", action="store_true")
    options = parser.parse_args()
    if not os.environ.get("RIG_HAS_OWN_NETWORK"):
        with NetworkNamespace() as network:
            command = [*map(str, network.enter), *sys.orig_argv]
            sys.exit(subprocess.call(command, env=os.environ | {"RIG_HAS_OWN_NETWORK": "1"}))
    found = measure(options.minutes, options.period, options.load, not options.no_realtime)
    for key, value in json.loads(json.dumps(found), parse_float=_rounded).items():
        for each in value if key in ("lateness", "troubles") else [value]:
            print(f"{key}: {json.dumps(each)}")


def _rounded(text: str) -> float:
    return round(float(text), 2)


if __name__ == "__main__":
    main()
