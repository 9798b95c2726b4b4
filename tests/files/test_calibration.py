import json

import pytest

from rtcue.errors import RtcueError
from rtcue.files.calibration import (
    Calibration,
    add_calibration,
    calibration_path,
    load_calibrations,
    stored_offset_ms,
)


@pytest.fixture(autouse=True)
def settings_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RTCUE_CONFIG_DIR", str(tmp_path))


def test_each_device_keeps_its_own_latest_figure():
    assert stored_offset_ms("USB") == 0
    add_calibration(Calibration("USB", 3.0))
    add_calibration(Calibration("USB", 21.5, "Digitakt"))
    add_calibration(Calibration("Built-in", 40.0))
    add_calibration(Calibration("USB", 7.25))
    assert len(load_calibrations()) == 3
    assert stored_offset_ms("USB") == stored_offset_ms("USB", "Volca") == -7.25
    assert stored_offset_ms("USB", "Digitakt") == -21.5
    assert stored_offset_ms("Built-in", "Digitakt") == -40
    assert stored_offset_ms("Other", "Digitakt") == 0


def test_format_1_opens():
    entry = '{"input": "USB", "delay_ms": 8.5, "midi_port": ""}'
    calibration_path().write_text(f'\ufeff{{"format": 1, "calibrations": [{entry}]}}', "utf-8")
    assert stored_offset_ms("USB") == -8.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1}', "'calibrations' is missing"),
        ('{"format": 1, "calibrations": [3]}', "damaged"),
        (
            json.dumps({"format": 1, "calibrations": [{"input": "a", "delay_ms": 9e9}]}),
            "-50 to 400",
        ),
        ('{"format": 2}', "newer rtcue"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_kept(text, cause):
    calibration_path().write_text(text)
    with pytest.raises(RtcueError, match=f"calibration.json.*{cause}"):
        add_calibration(Calibration("USB", 1.0))
    assert calibration_path().read_text() == text


def test_a_card_keeps_its_figure_when_alsa_renumbers_it():
    add_calibration(Calibration("Scarlett 2i2: USB Audio (hw:1,0)", 4.0))
    assert stored_offset_ms("Scarlett 2i2: USB Audio (hw:2,0)") == -4


def test_devices_keep_their_figures_when_windows_puts_a_number_before_them():
    add_calibration(Calibration("Line (2- USB Audio)", 4.0))
    add_calibration(Calibration("Line (2- USB Audio)", 21.0, "UM-ONE"))
    for name in "Line (USB Audio)", "Line (2- USB Audio)", "Line (13- USB Audio)":
        assert (stored_offset_ms(name), stored_offset_ms(name, "3- UM-ONE")) == (-4, -21)
    add_calibration(Calibration("Line (USB Audio)", 9.0))
    assert stored_offset_ms("Line (USB Audio)") == -9
    assert stored_offset_ms("Line (2- USB Audio)") == -4
