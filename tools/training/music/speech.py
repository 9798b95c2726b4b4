"""Recordings of people speaking, from Debian's packages."""

from functools import cache
from pathlib import Path

import numpy as np

from tools.training.music.piece import LENGTH_S
from tools.training.music.signals import read_sound

PACKAGES = "fillets-ng-data-nl asterisk-core-sounds-en-wav"
FILLETS = Path("/usr/share/games/fillets-ng/sound")
ASTERISK = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
DUTCH, ENGLISH = (FILLETS, "**/nl/*.ogg"), (ASTERISK, "*.wav")
TRAINING_SPEECH = (DUTCH, DUTCH, ENGLISH)
HELD_OUT_SPEECH = (FILLETS, "**/cs/*.ogg")
"""Czech, from fillets-ng-data-cs. For measuring only: no generator may play it."""
_NOT_SPEECH = ("beep", "tone", "monkeys")


@cache
def recordings(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise FileNotFoundError(f"{folder} holds no {pattern}: apt install {PACKAGES}")
    return [path for path in paths if not any(word in path.stem for word in _NOT_SPEECH)]


def read_line(path: Path, speed: float = 1.0) -> np.ndarray:
    """One recording. It ends in a sample of silence, since a few of the files are empty."""
    return np.append(read_sound(path, LENGTH_S, speed), np.float32(0))
