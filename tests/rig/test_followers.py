"""Real sequencers follow a band that speeds up by 4%. These are the guide's recipes."""

import numpy as np
import pytest

from rtcue.synth import synthesise
from tools.rig.programs import Rtcue, wait_for

pytestmark = pytest.mark.followers

TEMPO = [(10, 118), (18, 123)]
SONG_S = 28


@pytest.mark.parametrize("name", ["Muse", "Ardour", "Hydrogen", "SuperCollider"])
def test_a_sequencer_starts_on_beat_one_and_stays_in_step(servers, network, tmp_path, name):
    from tools.rig.followers import FOLLOWERS

    music = synthesise(TEMPO, SONG_S + 5, servers.RATE_HZ, bass=True, chords=True)
    with (
        servers.JackServer(period=256) as server,
        servers.Band(server, music) as band,
        FOLLOWERS[name](server, network, tmp_path) as follower,
        Rtcue(
            "live",
            "--input",
            "band",
            "--preset",
            "drummer",
            *follower.flags,
            env=server.env,
            within=network.enter,
        ) as run,
    ):
        run.wait_for_event("ready")
        band.play()
        wait_for(lambda: band.played_s > SONG_S, "the song to end")
        frames, song_beats = follower.beats()
        (start,) = run.events("transport")

    times_s = (frames - band.start_frame) / servers.RATE_HZ
    assert len(times_s) > 32
    beat_one = int(np.abs(music.beats_s - times_s[0]).argmin()) - song_beats[0]
    errors_ms = 1000 * (times_s - music.beats_s[beat_one + song_beats])
    median_ms, worst_ms = np.quantile(np.abs(errors_ms), (0.5, 1))
    print(f"{name}: median {median_ms:.1f} ms, worst {worst_ms:.1f} ms")
    assert start["playing"]
    assert music.beat_in_bar[beat_one] == 1
    # Ardour rolls only once it has timed a few ticks, by when its first click has passed.
    assert song_beats[0] == (name == "Ardour")
    assert np.all(np.diff(song_beats) == 1)
    assert times_s[-1] > SONG_S - 0.7
    assert median_ms <= 10
    assert worst_ms <= 70
