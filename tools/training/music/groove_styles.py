"""Render Groove into a folder for each style, for `rtcue study retrieval`.

Drummers 1 to 5 go under `development`, for choosing between designs, and 6 to 10 under `test`.
Each performance gets a kit drawn by its file name alone, so the sound says nothing of the style.

Example: python -m tools.training.music.groove_styles ../shared/corpus/midi groove_styles
"""

import zlib
from pathlib import Path

import numpy as np
import soundfile

from rtcue.files.writing import whole_file
from tools.training.music.groove_check import SHORTEST_S, folders_from_command_line
from tools.training.music.kits import play_drums, random_kit
from tools.training.music.midi_files import grooves
from tools.training.music.piece import RATE_HZ, as_piece

LAST_DEVELOPMENT_DRUMMER = 5
LONGEST_S = 30


def render_styles(midi_folder: Path, out: Path, wanted_half: str) -> None:
    """Files that are there already are kept."""
    for groove in grooves(midi_folder):
        drummer = int(groove.path.name.split("_")[0].removeprefix("drummer"))
        half = "development" if drummer <= LAST_DEVELOPMENT_DRUMMER else "test"
        path = out / half / groove.style / groove.path.with_suffix(".flac").name
        is_held_out = (half, groove.split) == ("development", "validation")
        if half != wanted_half or groove.duration_s < SHORTEST_S or is_held_out or path.exists():
            continue
        kit = random_kit(np.random.default_rng(zlib.crc32(groove.path.name.encode())))
        audio = play_drums(kit, groove.hits(), round(min(groove.duration_s, LONGEST_S) * RATE_HZ))
        with whole_file(path) as draft:
            soundfile.write(draft, as_piece(audio).audio, RATE_HZ)


if __name__ == "__main__":
    folders = folders_from_command_line(__doc__)
    for each_half in ("development", "test"):
        render_styles(*folders, each_half)
