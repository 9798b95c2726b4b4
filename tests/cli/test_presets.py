from dataclasses import replace

import pytest

from rtcue.cli import main
from rtcue.config import load_preset, preset_names

RIG = r"""
extends = "drummer"
description = 'The "late" set \ 夜'
transport = "clock-only"
stage = {web = true, midi_in = "FCB"}
midi_map = [{control = "tap", note = 0}, {control = "preset", any_program = true}]
song = [{name = "One", bpm = 96}, {name = "Two"}]
output = [{kind = "osc", to = "9000", addresses = {beat = "/b"}}, {kind = "midi", to = "virtual"}]
"""


@pytest.fixture
def presets(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["presets", *map(str, arguments)])
        return end.value.code, *capsys.readouterr()

    return run


def test_lists_every_preset(presets):
    rows = [row.split("\t") for row in presets()[1].splitlines()]
    assert [row[0] for row in rows] == preset_names()
    assert rows[0][2] == load_preset("default").description


@pytest.mark.parametrize("name", [*preset_names(), "rig.toml"])
def test_what_is_printed_loads_as_the_same_and_can_be_added_to(
    presets, name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rig.toml").write_text(RIG, "utf-8")
    (tmp_path / "copy.toml").write_text(presets(name)[1] + '[[song]]\nname = "Encore"', "utf-8")
    original, copy = load_preset(name), load_preset("copy.toml")
    assert copy.song[-1].name == "Encore"
    assert replace(copy, song=copy.song[:-1]) == replace(original, name="copy", extends="")


def test_a_wrong_name_is_one_line(presets):
    code, out, err = presets("drumer")
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert "did you mean 'drummer'" in err
