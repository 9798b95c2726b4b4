from dataclasses import replace

import numpy as np
import pytest

from rtcue import RtcueError, Tracker
from rtcue.core.model.confidence import PREDICTORS
from rtcue.core.model.weights import load_weights
from rtcue.synth import synthesise


def test_format_1_has_no_bar_network_and_still_tracks_beats_and_bars(tmp_path):
    full, path = load_weights("full"), tmp_path / "old.npz"
    confidence = np.append(np.zeros(9), np.log(3))
    shape = {"dilations": full.dilations, "near_blocks": full.near_blocks}
    np.savez(path, *full.layers, version=1, confidence=confidence, **shape)
    assert len(load_weights(str(path)).confidence) == len(PREDICTORS) + 1
    music = synthesise(120, 20, 44100, bass=True, chords=True)
    last = Tracker(44100, network=str(path)).process(music.samples)[-3]
    true = np.abs(music.beats_s - last.time_s).argmin()
    assert last.time_s == pytest.approx(music.beats_s[true], abs=0.01)
    assert last.beat_in_bar == music.beat_in_bar[true]
    assert last.confidence == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize(
    "damage",
    [
        lambda w: replace(w, bar_layers=w.bar_layers[:-1]),
        lambda w: replace(w, bar_layers=(w.bar_layers[0][1:], *w.bar_layers[1:])),
        lambda w: replace(w, bar_layers=(*w.bar_layers[:-1], w.bar_layers[-1] * np.nan)),
        lambda w: replace(w, bar_dilations=w.bar_dilations * 100),
        lambda w: replace(w, dilations=w.dilations * 100),
        lambda w: replace(w, layers=()),
        lambda w: replace(w, confidence=w.confidence[1:]),
    ],
)
def test_weights_that_would_overrun_a_kernel_are_refused(tmp_path, damage):
    damage(load_weights("full")).save(tmp_path / "bad.npz")
    with pytest.raises(RtcueError, match="damaged"):
        load_weights(str(tmp_path / "bad.npz"))
