import pytest

from rtcue.controls import CONTROLS
from rtcue.ui.keyboard import split_keys
from rtcue.ui.keys import Keys


@pytest.fixture
def type_in(show):
    keys = Keys(show.desk, read=None, on_link=None)
    return lambda text: [keys.press(key) for key in split_keys(text)]


def test_every_control_has_a_key(show, type_in, until):
    type_in("\x1b[A \rv-+Hf\x1b[D\x1bOCsxcnp2r90 1400\x7f\rb100\r")
    until(lambda: ("tempo", 100) in show.controls)
    assert {name for name, *_ in show.controls} == set(CONTROLS)
    assert [each for each in show.controls if len(each) > 1] == [
        *[("tightness", 0.6), ("nudge", -5), ("nudge", 5), ("preset", "2")],
        *[("range", 90, 140), ("tempo", 100)],
    ]


def test_a_typed_line_takes_any_control_and_its_letters_are_not_keys(show, type_in, until):
    type_in(":stop")
    type_in("\x1b")
    type_in(":preset blue hour\r")
    assert until(lambda: show.controls) == [("preset", "blue hour")]
    until(lambda: show.desk.view().title == "Blue Hour")


def test_a_slip_is_explained_and_not_counted(show, type_in):
    type_in("r180 90\r")
    assert show.desk.view().notice == "Slowest (180) must be below Fastest (90)"
    assert show.desk.dropped() == {}


@pytest.mark.parametrize(
    "sequence", ["\x1b[15~", "\x1bOP", "\x1b[1;5C", "\x1bx", "\x1b[[A", "\x1b[1"]
)
def test_function_keys_are_not_taken_for_their_letters(sequence):
    assert split_keys(f"t{sequence}") == ["t"]
