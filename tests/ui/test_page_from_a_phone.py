"""The link with a token, opened from a second host: two network namespaces and a cable."""

import os
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from tools.rig.programs import Program, Rtcue, wait_for
from tools.screenshots import PHONE, chromium

pytestmark = pytest.mark.rig

LAPTOP_ADDRESS, PHONE_ADDRESS = "192.168.77.1", "192.168.77.2"


@pytest.fixture
def on_phone(network):
    """What to put before a command to run it on a host that is wired to `network` alone."""
    script = "echo ready && exec sleep infinity"
    with Program([*network.enter, "unshare", "--net", "sh", "-c", script]) as phone:
        wait_for(lambda: phone.lines, "a second namespace")
        pid = phone.process.pid
        enter = [pid if each == network.process.pid else each for each in network.enter]
        cable = f"ip link add wifi type veth peer name wifi netns {pid} && "
        for host, first, address in (
            (network.enter, cable, LAPTOP_ADDRESS),
            (enter, "", PHONE_ADDRESS),
        ):
            script = f"{first}ip address add {address}/24 dev wifi && ip link set wifi up"
            path = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
            subprocess.run([*map(str, host), "sh", "-c", script], env=path, check=True)
        yield list(map(str, enter))


def test_the_link_that_is_shown_lets_a_phone_steer_and_no_other_link_does(
    network, on_phone, gig, tmp_path, monkeypatch
):
    soundfile.write(tmp_path / "silence.flac", np.zeros(8000 * 300, np.int16), 8000)
    browser_on_phone = tmp_path / "chromium"
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    browser_on_phone.write_text(f'#!/bin/sh\nexec {shlex.join([*on_phone, program])} "$@"\n')
    browser_on_phone.chmod(0o755)
    monkeypatch.setenv("CHROMIUM", str(browser_on_phone))
    flags = ["--input", tmp_path / "silence.flac", "--preset", gig, "--web-at", "0.0.0.0:8765"]
    with Rtcue("live", *flags, within=network.enter) as run, chromium() as browser:
        run.wait_for_event("ready")
        link = re.search(r"the page is at (\S+)", "\n".join(run.errors))[1]
        assert link.startswith(f"http://{LAPTOP_ADDRESS}:8765/?token=")
        page = browser.new_page(viewport=PHONE, has_touch=True)
        page.set_default_timeout(60_000)
        for wrong in link.partition("?")[0], link[:-1]:
            assert page.goto(wrong).status == 403
            assert "out of date" in page.content()
        page.goto(link)
        page.get_by_role("button", name="Next").tap()
        page.locator("#title", has_text="Blue Hour").wait_for()
