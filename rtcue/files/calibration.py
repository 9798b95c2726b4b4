"""What `rtcue calibrate` measured, kept for each device in the user's settings folder."""

import json
import os
import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import platformdirs

from rtcue.config.tables import read_table, read_value
from rtcue.config.tracker import check_range
from rtcue.devices.names import lasting_name
from rtcue.errors import RtcueError

FORMAT = 1
DELAY_LIMITS_MS = (-50, 400)
"""Below zero, a driver reports more latency than there is."""


@dataclass(frozen=True)
class Calibration:
    """How late an input hears a sound, beyond the latency that the drivers report."""

    input: str
    delay_ms: float
    midi_port: str = ""
    """The port whose note made the sound. Empty for a click from an audio output."""

    def __post_init__(self) -> None:
        check_range("delay_ms", self.delay_ms, DELAY_LIMITS_MS)


def _stored_name(input_name: str) -> str:
    """Without ALSA's card number, which can change from day to day."""
    return re.sub(r" \(hw:\d+,\d+\)$", "", input_name)


def calibration_path() -> Path:
    """The one file that holds every calibration."""
    folder = os.environ.get("RTCUE_CONFIG_DIR") or platformdirs.user_config_dir("rtcue", False)
    return Path(folder) / "calibration.json"


def load_calibrations() -> list[Calibration]:
    """All that is stored. A damaged file is an error: ignoring it would move every beat."""
    path = calibration_path()
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        version = read_value(int, stored["format"], "format")
        if version <= FORMAT:
            return [read_table(Calibration, entry) for entry in stored["calibrations"]]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise RtcueError(f"{path} is damaged ({cause}); delete it and calibrate again") from None
    raise RtcueError(f"{path}: format {version} needs a newer rtcue; this one reads {FORMAT}")


def store_calibrations(calibrations: list[Calibration]) -> None:
    """Replace the file, whole or not at all."""
    from rtcue.files.writing import write_text

    stored = {"format": FORMAT, "calibrations": [asdict(each) for each in calibrations]}
    write_text(calibration_path(), json.dumps(stored, indent=2) + "\n")


def add_calibration(new: Calibration) -> Path:
    """Store it in place of any earlier one of the same devices. Returns the file."""
    new = replace(new, input=_stored_name(new.input))
    devices = (new.input, new.midi_port)
    others = [each for each in load_calibrations() if (each.input, each.midi_port) != devices]
    store_calibrations([*others, new])
    return calibration_path()


def stored_offset_ms(input_name: str, midi_port: str | None = None) -> float:
    """What to add to an output's offset; negative is earlier.

    A note's round trip already holds the input's delay, so it stands in place of the click's.
    """
    stored = load_calibrations()
    for devices in (_stored_name(input_name), midi_port or ""), (_stored_name(input_name), ""):
        exact = [each for each in stored if (each.input, each.midi_port) == devices]
        # In another USB socket, Windows puts "2- " before a device's name.
        moved = [
            each
            for each in stored
            if (lasting_name(each.input), lasting_name(each.midi_port))
            == tuple(map(lasting_name, devices))
        ]
        if exact or moved:
            return 0.0 - (exact or moved)[-1].delay_ms
    return 0.0
