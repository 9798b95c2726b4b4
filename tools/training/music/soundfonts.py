"""Single notes from soundfonts.

FluidSynth plays each distinct note once and numpy places the copies. That is several times
faster than playing every note, and puts each attack on its sample, free of FluidSynth's
64-sample blocks and of any silence at the head of a recording.
"""

from ctypes import c_int, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tools.training.music.piece import RATE_HZ
from tools.training.music.signals import fade_out

FOLDER = Path("/usr/share/sounds/sf2")
FLUID, MUSESCORE, TIM = "FluidR3_GM.sf2", "MuseScore_General_Full.sf2", "TimGM6mb.sf2"
BLACK_PEARL = "Black_Pearl_4_LV2.sf2"
HELD_OUT = "Red_Zeppelin_4_LV2.sf2"
"""For measuring only: no generator may play it."""
GENERAL_MIDI = (FLUID, MUSESCORE, TIM)
PACKAGES = (
    "libfluidsynth3 fluid-soundfont-gm musescore-general-soundfont-lossless "
    "timgm6mb-soundfont avldrums.lv2-soundfont"
)
BLOCK_SAMPLES = 64
ATTACK_SHARE = 0.03
"""An attack starts at the first sample to pass this share of the note's early peak."""
END_FADE = fade_out(0.05)


class Preset(NamedTuple):
    font: str
    bank: int
    program: int


@cache
def _synth() -> tuple[Any, Any]:
    import fluidsynth

    settings = {"reverb.active": 0, "chorus.active": 0, "polyphony": 16, "lock-memory": 0}
    synth = fluidsynth.Synth(
        1.0, RATE_HZ, 16, **{f"synth.{name}": value for name, value in settings.items()}
    )
    # pyfluidsynth wraps only the dithered 16-bit writer.
    types = [c_void_p, c_int] + [c_void_p, c_int, c_int] * 2
    arguments = [(f"argument{index}", kind, 1) for index, kind in enumerate(types)]
    return synth, fluidsynth.cfunc("fluid_synth_write_float", c_int, *arguments)


@cache
def _font_id(font: str) -> int:
    if not (FOLDER / font).exists():
        raise FileNotFoundError(f"{FOLDER / font} is missing: apt install {PACKAGES}")
    return _synth()[0].sfload(str(FOLDER / font))


def _run(blocks: int) -> np.ndarray:
    synth, write = _synth()
    sides = np.empty((2, blocks * BLOCK_SAMPLES), np.float32)
    write(synth.synth, sides.shape[1], sides[0].ctypes.data, 0, 1, sides[1].ctypes.data, 0, 1)
    return sides[0] + sides[1]


def play_note(preset: Preset, key: int, velocity: int, length_s: float) -> np.ndarray:
    """A held note, from the start of its attack. Empty where the preset lacks the key."""
    synth = _synth()[0]
    synth.program_select(0, _font_id(preset.font), preset.bank, preset.program)
    # A voice starts from the gains of its last note, so a short first try makes it repeatable.
    for blocks in (2, int((length_s + 0.1) * RATE_HZ) // BLOCK_SAMPLES):
        synth.noteon(0, key, velocity)
        sound = _run(blocks)
        synth.all_sounds_off(0)
        _run(2)
    return from_attack(sound)


def from_attack(sound: np.ndarray) -> np.ndarray:
    """A recording without the silence at its head, and faded at its end. Empty if silent."""
    sound[-len(END_FADE) :] *= END_FADE[-len(sound) :]
    size = np.abs(sound[: RATE_HZ // 8])
    if size.max() < 1e-5:
        return sound[:0]
    return sound[np.argmax(size > ATTACK_SHARE * size.max()) :]
