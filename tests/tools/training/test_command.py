"""The whole training command, on a few seconds of work."""

import pytest

pytest.importorskip("torch")

from rtcue import Tracker
from rtcue.core.model.weights import SHIPPED_FOLDER
from rtcue.synth import synthesise
from tools.training import __main__ as training
from tools.training import library
from tools.training.fit import Recipe

pytestmark = pytest.mark.training


def test_a_finished_work_folder_is_reused_until_the_data_changes(
    tmp_path, save_clip, monkeypatch, capsys
):
    monkeypatch.setattr(library, "_RENDERED_SHARES", {"drums": 1})
    monkeypatch.setattr(library, "_OTHER_SHARES", {"noise": 1})
    monkeypatch.setattr(library, "_PASSAGES", 2)
    monkeypatch.setitem(training.RECIPES, "small", Recipe(1, 0.006, 0.03, 0.02))
    music, out = tmp_path / "music", tmp_path / "out/small.npz"
    for number in range(5):
        save_clip(music / f"{number}.wav", 100 + 9 * number, 12, 22050, bass=True)
    # Confidence needs some wrong beats, so half of the held-out clip's labels are taken away.
    labels = (music / "4.beats").read_text().splitlines(keepends=True)
    (music / "4.beats").write_text("".join(labels[::2]))
    save_clip(tmp_path / "unlabelled/song.wav", 124, 30, 22050, bass=True)
    (tmp_path / "unlabelled/song.beats").unlink()

    def train():
        options = {"work": tmp_path / "work", "out": out.parent, "start-from": SHIPPED_FOLDER}
        options |= {"unlabelled": tmp_path / "unlabelled", "weights": "small"}
        options |= {"effort": 0.001, "jobs": 1}
        training.main([str(music), *(f"--{name}={value}" for name, value in options.items())])
        return "batch 20 of 20" in capsys.readouterr().out, out.read_bytes()

    has_trained, first = train()
    assert has_trained
    (labelled,) = (tmp_path / "work/model-labelled").iterdir()
    assert len(labelled.read_text().splitlines()) == pytest.approx(62, abs=4)
    song = synthesise(117, 12, 44100, bass=True)
    beats = Tracker(44100, "light", network=str(out)).process(song.samples)
    assert beats[-1].bpm == pytest.approx(117, abs=0.5)

    assert train() == (False, first)

    save_clip(music / "0.wav", 90, 12, 22050, chords=True)
    has_trained, second = train()
    assert has_trained
    assert second != first
