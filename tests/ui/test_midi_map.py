import pytest

from rtcue.config import load_preset
from rtcue.errors import RtcueError
from rtcue.ui.midi_map import MidiMap, read_gesture


@pytest.fixture
def play(tmp_path):
    def commands(tables, *messages):
        path = tmp_path / "map.toml"
        path.write_text(f"midi_map = [{tables}]")
        midi_map = MidiMap(load_preset(path).midi_map)
        found = [midi_map.commands(read_gesture(message)) or [] for message in messages]
        return [(name, *values) for each in found for name, values in each]

    return commands


def cc(*values):
    return [[0xB0, 64, value] for value in values]


def test_a_note_acts_once_a_stroke_however_soft(play):
    strokes = [0x99, 36, 1], [0x89, 36, 64], [0x99, 36, 127], [0x99, 36, 0], [0x99, 38, 127]
    assert play('{control = "tap", note = 36}', *strokes) == [("tap",)] * 2


@pytest.mark.parametrize(
    ("values", "latching"),
    [
        ((127, 0, 127, 0), "false"),
        ((127, 127), "false"),
        ((10, 70, 90, 127, 80, 20, 0, 64, 127, 0), "false"),
        ((127, 0), "true"),
        ((0, 127), "true"),
    ],
    ids=["momentary", "no release", "piano pedal", "latching", "latching, left on"],
)
def test_two_presses_of_any_foot_switch_are_two_taps(play, values, latching):
    table = f'{{control = "tap", cc = 64, latching = {latching}}}'
    assert play(table, *cc(*values)) == [("tap",)] * 2


def test_letting_go_can_work_another_control(play):
    table = '{control = "hold", release = "follow", cc = 64}'
    assert play(table, *cc(0, 127, 0)) == [("hold",), ("follow",)]


def test_a_knob_sets_tightness(play):
    assert play('{control = "tightness", cc = 64}', *cc(0, 127)) == [
        ("tightness", 0),
        ("tightness", 1),
    ]


def test_only_the_named_channel_counts(play):
    table = '{control = "nudge -5", note = 0, channel = 2}'
    assert play(table, [0x90, 0, 99], [0x91, 0, 99]) == [("nudge", "-5")]


def test_program_changes_choose_songs_unless_mapped_otherwise(play):
    tables = """{control = "preset", any_program = true}, {control = "stop", program = 9},
        {control = "preset Blue Hour", program = 8}"""
    assert play(tables, [0xC0, 0], [0xC0, 0], [0xC0, 9], [0xC0, 8]) == [
        *[("preset", 1), ("preset", 1), ("stop",), ("preset", "Blue Hour")]
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('{control = "tpa", note = 1}', "did you mean 'tap'"),
        ('{control = "nudge", note = 1}', "nudge takes offset_ms"),
        ('{control = "hold", release = "folow", cc = 1}', "did you mean 'follow'"),
        ('{control = "tap"}', "exactly one of"),
        ('{control = "tap", note = 1, cc = 1}', "exactly one of"),
        ('{control = "tap", note = 128}', "0 to 127"),
        ('{control = "tap", note = 1, channel = 17}', "0 to 16"),
    ],
)
def test_a_wrong_mapping_is_refused_before_the_show(play, table, cause):
    with pytest.raises(RtcueError, match=f"midi_map.*{cause}"):
        play(table)


def test_the_rest_of_midi_is_ignored_and_garbage_is_refused():
    assert [read_gesture(each) for each in ([0xF8], [0xE0, 0, 64], [0xF0, 1, 0xF7])] == [None] * 3
    for garbage in ([], [36, 100], [0x90, 36], [0x90, 200, 1], [0xC0]):
        with pytest.raises(RtcueError):
            read_gesture(garbage)
