import io
from dataclasses import replace

import pyte
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rtcue.events import Lock, RankedCue
from rtcue.ui.access import qr_rows
from rtcue.ui.keys import hint_rows
from rtcue.ui.screen import render
from rtcue.ui.terminal import Terminal
from rtcue.ui.view import Followers, View

PLAYING = View(
    lock=Lock.LOCKED,
    bpm=127.96,
    position_beats=6.1,
    beats_per_bar=4,
    confidence=0.87,
    level_db=-12,
    cues=tuple(RankedCue(f"cue{rank}", 0.4 / 2**rank) for rank in range(8)),
    followers=Followers.PLAYING,
    presets=("Opener", "Blue Hour"),
    preset_number=2,
    title="Blue Hour",
    source="USB Audio",
    outputs=("Digitakt",),
)
QR = qr_rows("http://192.168.100.100:8765/?token=0123456789abcdef")


def shown(view, columns=80, rows=24, qr=()):
    """What a terminal emulator makes of a frame."""
    stream = io.TextIOWrapper(io.BytesIO())
    Terminal(stream).draw(render(view, columns, rows, [[], *hint_rows(columns - 2, True)], qr))
    screen = pyte.Screen(columns, rows)
    pyte.ByteStream(screen).feed(stream.buffer.getvalue())
    return screen


def row_with(screen, text):
    return next(row for row in screen.display if text in row)


def test_a_plain_terminal_shows_everything():
    screen = shown(PLAYING)
    assert "LOCKED   ▶ playing   2/2 Blue Hour" in screen.display[0]
    assert "87%" in row_with(screen, "confidence")
    assert "-12 dB" in row_with(screen, "input")
    assert "USB Audio → Digitakt" in row_with(screen, "→ Digitakt")
    assert row_with(screen, "q quit")
    best, second = (row_with(screen, name).count("━") for name in ("cue0", "cue1"))
    assert best == 2 * second > 20


def test_the_tempo_is_large():
    assert [
        row.strip().replace("██", "#").replace("  ", " ") for row in shown(PLAYING).display[2:7]
    ] == [
        "##  ### ###   ###",
        "#    # # #   # #",
        "#  ### ###   # #",
        "#  #   # #   # #",
        "### ### ### # ### BPM",
    ]


@pytest.mark.parametrize(("position_beats", "lamp"), [(0.0, 0), (6.1, 2), (-0.9, 3)])
def test_the_lamp_of_the_present_beat_is_lit(position_beats, lamp):
    lamps = row_with(shown(replace(PLAYING, position_beats=position_beats)), "░").split()
    assert [each[0] for each in lamps] == ["█" if each == lamp else "░" for each in range(4)]


def test_no_lamp_is_lit_while_listening():
    screen = shown(View())
    assert "LISTENING" in screen.display[0]
    assert set(row_with(screen, "░").strip()) == {"░"}


def test_each_state_of_the_transport_has_its_own_words():
    for followers in Followers:
        assert f" {followers}  " in shown(replace(PLAYING, followers=followers)).display[0]


def test_between_songs_it_shows_the_next_song_s_metre_and_tempo():
    screen = shown(View(beats_per_bar=3, expected_bpm=96))
    assert len(row_with(screen, "░").split()) == 3
    assert row_with(screen, "█ BPM expected")


@pytest.mark.parametrize("size", [(80, 24), (40, 12)])
def test_a_long_name_is_shown_whole(size):
    title = "Shine On You Crazy Diamond (Parts I-V), 夜に駆ける, into the reprise"
    screen = shown(replace(PLAYING, title=title, held=True), *size)
    assert title.replace(" ", "") in "".join(screen.display).replace(" ", "")


def test_clipping_lights_up():
    assert "CLIP" not in row_with(shown(PLAYING), "input")
    assert "CLIP" in row_with(shown(replace(PLAYING, clipping=True)), "input")


@pytest.mark.parametrize("size", [(80, 24), (40, 12), (200, 60)])
def test_a_trouble_is_told_in_full(size):
    trouble = "USB Audio: gives exact zeros: access to the microphone may be denied, or it is muted"
    assert trouble in " ".join(
        " ".join(shown(replace(PLAYING, troubles=(trouble,)), *size).display).split()
    )


def test_the_qr_code_fits_a_plain_terminal_beside_the_tempo():
    screen = shown(PLAYING, qr=QR)
    assert all(line in row for line, row in zip(QR, screen.display, strict=False))
    assert row_with(screen, "█ BPM")


def test_an_escape_in_a_name_is_not_obeyed():
    screen = shown(replace(PLAYING, title="\x1b]0;owned\x07\x1b[2J", notice="\x9b2J"))
    assert screen.title == ""
    assert "]0;owned" in screen.display[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(4, 220), st.integers(1, 70), st.integers(0, 12), st.booleans(), st.booleans())
def test_a_frame_fits_any_window(columns, rows, beats_per_bar, has_qr, has_trouble):
    view = replace(
        PLAYING,
        beats_per_bar=beats_per_bar,
        title="夜に駆ける" * 20,
        troubles=("gone " * 30,) * has_trouble,
    )
    frame = render(view, columns, rows, [[], *hint_rows(columns - 2, True)], QR if has_qr else ())
    assert len(frame) == rows
    for row in frame:
        screen = pyte.Screen(columns + 50, 1)
        pyte.Stream(screen).feed(row)
        assert screen.cursor.x <= columns


def test_only_rows_that_changed_are_sent():
    stream = io.TextIOWrapper(io.BytesIO())
    terminal = Terminal(stream)
    terminal.draw(["one", "two"])
    terminal.draw(["one", "three"])
    assert stream.buffer.getvalue().count(b"one") == 1
    assert b"three" in stream.buffer.getvalue()
