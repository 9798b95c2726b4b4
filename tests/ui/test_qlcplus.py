"""The guide's recipe for QLC+, with QLC+ itself."""

import json
import re

import numpy as np
import pytest
import soundfile

from rtcue.synth import synthesise
from tools.rig.programs import Program, Rtcue, wait_for

pytestmark = pytest.mark.rig

WORKSPACE = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE Workspace>
<Workspace xmlns="http://www.qlcplus.org/Workspace"><Engine><InputOutputMap>
<Universe Name="Universe 1" ID="0"><Input Plugin="OS2L" Line="0" Profile="None"/></Universe>
</InputOutputMap></Engine></Workspace>
"""


def beats_read_by(qlcplus):
    logged = re.findall(r'Got beat message (".*")', "\n".join(qlcplus.errors + qlcplus.lines))
    return [json.loads(json.loads(quoted)) for quoted in logged]


def test_qlcplus_gets_the_beats_though_it_starts_after_rtcue(tmp_path, network):
    soundfile.write(tmp_path / "song.wav", synthesise(125, 120, 16000).samples, 16000)
    (tmp_path / "show.qxw").write_text(WORKSPACE)
    flags = ["--input", tmp_path / "song.wav", "--os2l", "127.0.0.1"]
    command = [*network.enter, "qlcplus", "--debug", 0, "--open", tmp_path / "show.qxw"]
    headless = {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    with Rtcue("live", *flags, within=network.enter) as run:
        run.wait_for_event("trouble", "os2l")
        with Program(command, headless) as qlcplus:
            wait_for(lambda: len(beats_read_by(qlcplus)) >= 8, "beats to reach QLC+", 100)
    tempi_bpm = [beat["bpm"] for beat in beats_read_by(qlcplus)]
    assert np.median(tempi_bpm) == pytest.approx(125, abs=1)
