import pytest

from rtcue.config import load_preset, preset_names
from rtcue.config.rig import InputSettings, OutputSettings, Song, TransportMode
from rtcue.errors import RtcueError

GIG = """\
extends = "default"
transport = "clock-only"

[tracker]
min_bpm = 90
cues = ["FS5"]

[input]
source = "USB"
channels = [7]

[[output]]
kind = "notes"
to = "Synth"
offset_ms = -5
every = 2

[[song]]
name = "Opener"
bpm = 124
beats_per_bar = 3
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "gig.toml").write_bytes(text.encode(encoding))
        return load_preset(tmp_path / "gig.toml")

    return load


def test_every_shipped_preset_loads_by_name_in_any_case():
    assert preset_names()[0] == "default"
    for name in preset_names():
        assert load_preset(name.upper()).name == name
        assert load_preset(name).description


def test_a_file_holds_the_whole_rig(load):
    gig = load(GIG)
    assert gig.transport is TransportMode.CLOCK_ONLY
    assert (gig.tracker.min_bpm, gig.tracker.cues) == (90, ("FS5",))
    assert gig.tracker.max_bpm == load_preset("default").tracker.max_bpm
    assert gig.input == InputSettings("USB", (7,))
    assert gig.output == (OutputSettings("notes", "Synth", -5, options={"every": 2}),)
    assert gig.song == (Song("Opener", 124, 3),)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GIG,
        GIG.replace("\n", "\r\n"),
        GIG.replace("\n", "\r"),
        GIG.replace("min_bpm", "Min-BPM").replace("[tracker]", "[Tracker]"),
        GIG.replace("90", '"90"').replace("= 3", "= 3.0"),
        GIG.replace('["FS5"]', '"FS5"').replace("[7]", "7"),
        GIG.replace("[[", "[").replace("]]", "]"),
        GIG.replace("clock-only", "Clock only"),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(load, text):
    assert load(text) == load(GIG)


def test_tables_merge_and_paths_belong_to_the_file_that_names_them(load, tmp_path):
    (tmp_path / "band").mkdir()
    (tmp_path / "band/base.toml").write_text('[tracker]\nnetwork = "ours.npz"\nmin_bpm = 70')
    gig = load('extends = "band/base.toml"\n[tracker]\nmax_bpm = 150')
    assert (gig.tracker.min_bpm, gig.tracker.max_bpm) == (70, 150)
    assert gig.tracker.network == str(tmp_path / "band/ours.npz")
    assert load('[tracker]\nnetwork = "small"').tracker.network == "small"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[tracker]\nmin_bmp = 90", "did you mean 'min_bpm'"),
        ("[traker]", "did you mean 'tracker'"),
        ("[[songs]]", "did you mean 'song'"),
        ("min_bpm = 90", r"belongs under \[tracker\]"),
        ("[tracker]\nmin_bpm = 'fast'", "min_bpm must be a number"),
        ("[tracker]\nmin_bpm = nan", "min_bpm must be a number"),
        ("[tracker]\nmin_bpm = 9", "from 40 to 280"),
        ("[tracker]\nmin_bpm = 90\nMIN_BPM = 80", "given twice"),
        ("[[song]]\nbeats_per_bar = 3.5", "whole number"),
        ("[[output]]\nto = 'x'", "kind is missing"),
        ("transport = 'manuel'", "did you mean 'manual'"),
        ("extends = 'defualt'", "did you mean 'default'"),
        ("extends = 'gig.toml'", "extends itself"),
        ("extends = \u201cdefault\u201d", "straight quotes"),
        ('[input]\nsource = "C:\\Users\\a.wav"', "single quotes"),
        (r'input.source = "D:\takes\night.wav"', "backslashes in single quotes"),
        (r'tracker.network = "nets\full.npz"', "backslashes in single quotes"),
        (r'extends = "..\base.toml"', "backslashes in single quotes"),
        ("format =\xa01\n", "no-break space"),
        ("tracker = 3", "must be a table"),
        ("# Tonight\n", "it is empty"),
        ("format = 2", "newer rtcue"),
    ],
)
def test_a_fault_is_one_line_that_names_the_file_and_the_cause(load, text, cause):
    with pytest.raises(RtcueError, match=cause) as caught:
        load(text)
    assert "gig.toml" in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Café Müller", "é", "°", "\u201cÀÉÎ\u201d \u2013 5 €"])
def test_a_short_name_comes_out_right_in_any_encoding(load, encoding, name):
    assert load(f'[[song]]\r\nname = "{name}"\r\n', encoding).song[0].name == name


def test_a_missing_file_is_named():
    with pytest.raises(RtcueError, match=r"no preset file .*default"):
        load_preset("nowhere.toml")
