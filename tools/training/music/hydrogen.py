"""Hydrogen's acoustic kits, most of them recorded at several velocities."""

import re
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from tools.training.music import kits
from tools.training.music.kits import Kit
from tools.training.music.piece import Random, gain, pick
from tools.training.music.signals import read_sound, unit_peak
from tools.training.music.soundfonts import from_attack

FOLDER = Path("/usr/share/hydrogen/data/drumkits")
_KITS = (
    *("BJA_Pacific", "ForzeeStereo", "The Black Pearl 1.0", "ColomboAcousticDrumkit") * 2,
    *("Millo_MultiLayered2", "Millo_MultiLayered3", "Millo-Drums_v.1", "Audiophob", "VariBreaks"),
)
_HAND_PERCUSSION = "Gimme A Hand 1.0"
# For each General MIDI key: how Hydrogen's kits name that drum, and its peak in a natural balance.
_DRUMS = {
    kits.KICK: ("kick|bassdrum", 0),
    kits.SNARE: ("snare(?! roll)", 0),
    kits.STICK: ("stick|rim click", -5),
    kits.CLAP: ("clap", -3),
    kits.HAT: (r"closed|hat \d cl", -10),
    kits.PEDAL: (r"h pedal|hat pedal|pedal hh|hat \d pd|hi hat closed", -14),
    kits.OPEN_HAT: (r"open|hat \d op", -9),
    kits.RIDE: (r"^(paiste )?ride(?!.*(bell|cup))", -12),
    kits.BELL: (r"ride.(bell|cup)|paiste bell", -9),
    kits.CRASH: (r"crash(?!/)", -5),
    kits.CRASH_2: (r"crash(?!/)|china|splash$", -5),
    kits.TAMBOURINE: ("tambourine", -10),
    kits.COWBELL: ("cowbell", -7),
    kits.SHAKER: ("maraca", -13),
    kits.CLAVES: ("clave|woodblock", -6),
    kits.HIGH_CONGA: ("bongo hi", -5),
    kits.LOW_CONGA: ("bongo lo", -5),
    **dict.fromkeys((50, 48), ("tom ?(hi|1)|^tom$", -2)),
    **dict.fromkeys((47, 45), ("tom (mid|2)|^tom$", -2)),
    **dict.fromkeys((43, 41), ("tom (low|floor)|floor tom", -2)),
}


@cache
def _instruments(kit: str) -> dict[str, list[Path]]:
    """Each instrument's recordings, from the softest to the loudest."""
    if not (FOLDER / kit).exists():
        raise FileNotFoundError(f"{FOLDER / kit} is missing: apt install hydrogen-drumkits")
    instruments = {}
    for drum in ElementTree.parse(FOLDER / kit / "drumkit.xml").iterfind(".//{*}instrument"):
        layers = drum.findall(".//{*}layer") or [drum]
        layers.sort(key=lambda layer: float(layer.findtext("{*}min", "0")))
        paths = [FOLDER / kit / layer.findtext("{*}filename", "") for layer in layers]
        if paths := [path for path in paths if path.is_file()]:
            instruments[drum.findtext("{*}name", "").lower()] = paths
    return instruments


@cache
def _stroke(path: Path, length_s: float) -> np.ndarray:
    return unit_peak(from_attack(read_sound(path, length_s)))


def recorded_kit(rng: Random) -> Kit:
    """One of the kits, retuned. What it lacks is borrowed from another."""
    sources = (pick(rng, _KITS), "ForzeeStereo", _HAND_PERCUSSION)
    cymbals_db, drums = rng.normal(0, 4), {}
    for key, (pattern, level_db) in _DRUMS.items():
        for source in sources:
            found = [v for name, v in _instruments(source).items() if re.search(pattern, name)]
            if found:
                drums[key] = pick(rng, found), gain(level_db + cymbals_db * (level_db < -8))
                break

    def sound(key: int, velocity: float) -> np.ndarray:
        layers, level = drums.get(key, drums[kits.SHAKER])
        length_s = 2.0 if key in kits.RINGING else 0.9
        return level * _stroke(layers[int(velocity * len(layers))], length_s)

    return kits.retuned(rng, sound, layers=6)


def any_kit(rng: Random, synthesised_share: float = 0.15) -> Kit:
    """A synthesised kit, a recorded one or a soundfont's."""
    if rng.random() < 0.4 * (1 - synthesised_share):
        return recorded_kit(rng)
    return kits.random_kit(rng, synthesised_share / (0.6 + 0.4 * synthesised_share))
