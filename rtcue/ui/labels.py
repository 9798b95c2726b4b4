"""The displays' words for controls, settings and cues, in place of the names that programs use."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

_CONTROLS = {
    "resync": "Beat one",
    "half": "Half tempo",
    "double": "Double tempo",
    "tempo": "Expected tempo",
    "previous": "Prev",
    "preset": "Song",
}
_SETTINGS = {
    "min_bpm": "Slowest",
    "max_bpm": "Fastest",
    "bpm": "Expected tempo",
    "offset_ms": "Nudge",
    "tightness": "Tightness",
}
_CUES = {
    "energy": "loudness",
    "mfcc_1": "loudness, in dB",
    "spectral_difference": "attacks",
    "complex_difference": "new notes",
    "phase_deviation": "unsteady pitch",
    "spectral_mean": "overall level",
    "geometric_mean": "noise level",
    "flatness": "noisiness",
    "low_energy_ratio": "share of bass",
    "kurtosis": "purity of tone",
    "skewness": "thinness of tone",
    "peak_mean": "overtones",
    "harmonic_centroid": "brightness",
    "harmonic_deviation": "uneven overtones",
}
# A cue's growth is its attack, which is what the tracker mostly uses, so that needs no word.
_FORMS = {"growth": "", "rise": " (rise)", "": " (level)"}
_REGISTERS_HZ = {"bass": 0, "low mids": 250, "mids": 600, "high mids": 2000, "highs": 5000}


def control_label(name: str, values: Sequence[object] = ()) -> str:
    """As on the page's button, with its values: "Beat one", "Nudge -5"."""
    words = (f"{each:g}" if isinstance(each, float) else str(each) for each in values)
    return " ".join([_CONTROLS.get(name, name.capitalize()), *words])


def with_labels(error: str) -> str:
    """A control's error, with each setting called what the page calls it."""
    error = re.sub(r"(?<=not )(-?\d+)\.0$", r"\1", error)
    # What is in quotes was typed, and stays as it is.
    return re.sub(r"'[^']*'|\w+", lambda word: _SETTINGS.get(word[0], word[0]), error)


@cache
def cue_label(name: str) -> str:
    """A band is named by its register and its middle, as in "highs, 8 kHz"."""
    if name == "network":
        return "the whole groove"
    base, _, form = name.partition(".")
    stem, _, rest = base.rpartition("_")
    if base in _CUES:
        label = _CUES[base]
    elif stem in _band_centres_hz():
        label = _band_label(_band_centres_hz()[stem][int(rest) - 1])
    else:
        label = f"tone colour {rest}" if stem == "mfcc" else base.replace("_", " ")
    return label + _FORMS[form]


def _band_label(centre_hz: float) -> str:
    register = [name for name, from_hz in _REGISTERS_HZ.items() if centre_hz >= from_hz][-1]
    round_hz = float(f"{centre_hz:.2g}")
    return (
        f"{register}, {round_hz:g} Hz"
        if round_hz < 1000
        else f"{register}, {round_hz / 1000:g} kHz"
    )


@cache
def _band_centres_hz() -> dict[str, np.ndarray]:
    from rtcue.core.spectrum import BINS_HZ, erb_weights

    weights = erb_weights()
    erb_hz = weights @ BINS_HZ / weights.sum(axis=1)
    edges_hz = {
        "dixon": np.array([40, *np.geomspace(100, BINS_HZ[-1], 8)]),
        "scheirer": np.array([40, 200, 400, 800, 1600, 3200, BINS_HZ[-1]]),
    }
    centres_hz = {stem: np.sqrt(edges[:-1] * edges[1:]) for stem, edges in edges_hz.items()}
    return centres_hz | {"erb": erb_hz, "klapuri": np.median(erb_hz.reshape(4, -1), axis=1)}
