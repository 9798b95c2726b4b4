"""`.ci/platforms/arm` names an emulated arm64 Python in RTCUE_ARM_PYTHON."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from rtcue.synth import synthesise

pytestmark = pytest.mark.platform

CASES = Path(__file__).parents[3] / "shared" / "cases"
TRACK = """
import json, platform, sys, soundfile, rtcue

beats = {}
for path in sys.argv[1:]:
    samples, rate_hz = soundfile.read(path, dtype="float32")
    for preset in "default", "light":
        found = rtcue.Tracker(rate_hz, preset).process(samples)
        beats[f"{path} {preset}"] = [(each.time_s, each.beat_in_bar) for each in found]
print(json.dumps([platform.machine(), beats]))
"""


def test_arm_gives_the_beats_of_x86(tmp_path):
    pieces = {
        "backbeat": synthesise([(5, 104), (18, 116)], 20, 44100, bass=True, chords=True),
        "waltz": synthesise(150, 20, 48000, pattern="waltz", bass=True),
        "funk": synthesise(96, 20, 22050, pattern="funk"),
    }
    for name, music in pieces.items():
        soundfile.write(tmp_path / f"{name}.wav", music.samples, music.rate_hz)
    # Recorded music too, where there is some. It is decoded here, so that both hear one thing.
    for path in sorted(CASES.glob("*.ogg")):
        samples, rate_hz = soundfile.read(path)
        soundfile.write(tmp_path / f"{path.stem}.wav", samples[: 30 * rate_hz], rate_hz)
    arguments = ["-c", TRACK, *sorted(tmp_path.glob("*.wav"))]
    (here, ours), (there, theirs) = (
        json.loads(subprocess.check_output([python, *arguments]))
        for python in (sys.executable, os.environ["RTCUE_ARM_PYTHON"])
    )
    assert (here, there) == ("x86_64", "aarch64")
    worst_s = 0
    for name, beats in ours.items():
        assert [place for _, place in theirs[name]] == [place for _, place in beats] != [], name
        worst_s = max(worst_s, np.abs(np.subtract(theirs[name], beats)).max())
    print(
        f"{sum(map(len, ours.values()))} beats of {len(ours)} runs, within {worst_s * 1e6:.0f} µs"
    )
    assert worst_s < 0.001
