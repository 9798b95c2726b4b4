import json
import sys

import numpy as np
import pytest

from rtcue.synth import synthesise
from tools.rig.programs import Program, wait_for

pytestmark = pytest.mark.rig

BPM = 132
# It prints the host's time of the first sample. It ends in a bend, just after a moved bar line.
LEADER = f"""
import time, rtcue
from rtcue.live.source import Playback
from rtcue.synth import synthesise

music = synthesise({BPM}, 30, 16000, bass=True, chords=True)
source = Playback("band", 16000, 1, [music.samples[:, None]])
with rtcue.Live(source=source, outputs=[{{"kind": "link"}}]) as live:
    print(source.origin_s, flush=True)
    third_beat_s = source.origin_s + music.beats_s[34]
    time.sleep(third_beat_s - time.perf_counter())
    live.control("resync", at_s=third_beat_s)
    time.sleep(2.5)
"""


def test_a_peer_starts_on_the_bar_never_jumps_and_is_left_at_the_songs_tempo(network):
    with Program([*network.enter, sys.executable, "-m", "tools.rig.link_peer"]) as peer:
        wait_for(lambda: peer.lines, "the peer")
        with Program([*network.enter, sys.executable, "-c", LEADER]) as leader:
            assert leader.end(None, 600) == 0, leader.errors
        wait_for(lambda: not json.loads(peer.lines[-1])["playing"], "the peer to stop")
        count = len(peer.lines)
        wait_for(lambda: len(peer.lines) > count + 2, "the peer's last tempo")
    assert json.loads(peer.lines[-1])["bpm"] == pytest.approx(BPM, abs=0.5)

    seen = [each for each in map(json.loads, peer.lines) if each["playing"]]
    beats, host_s, bpm, phases = (
        np.array([x[key] for x in seen]) for key in ("beat", "host_s", "bpm", "phase")
    )
    band_beats = (host_s - float(leader.lines[0]) - synthesise(BPM, 1).beats_s[0]) * BPM / 60
    errors_ms = ((phases - band_beats + 2) % 4 - 2)[band_beats < 34] * 60_000 / BPM
    assert 3 <= phases[0] < 4
    assert len(errors_ms) > 100
    assert np.abs(errors_ms).max() < 10
    assert np.abs(bpm[band_beats > 34] / BPM - 1).max() > 0.15
    # A forced beat would show as a step that no tempo within the bend's limit explains.
    assert np.all(
        np.abs(np.diff(beats) - np.diff(host_s) * BPM / 60)
        < 0.21 * np.diff(host_s) * BPM / 60 + 0.01
    )
