"""Groove MIDI performances as sound, alone or in a mix, with the times of their strokes."""

from typing import NamedTuple

import numpy as np

from tools.training.music.band import backing
from tools.training.music.groove import BACKINGS, OTHER_BACKINGS
from tools.training.music.instruments import mix
from tools.training.music.kits import KICK, SNARE, STICK, Kit, play_drums
from tools.training.music.midi_files import Groove
from tools.training.music.parts import Harmony
from tools.training.music.patterns import Form
from tools.training.music.piece import KEY, LENGTH_S, LENGTH_SAMPLES, START, Random, pick
from tools.training.music.pulse import Pulse
from tools.training.music.styles import STYLES

# As in the Groove MIDI Dataset's own mapping, a cross-stick is a stroke on the snare.
DRUM_KEYS = ((KICK,), (SNARE, STICK))


class Take(NamedTuple):
    audio: np.ndarray
    hits: np.ndarray
    """A note table in seconds."""

    def strokes(self, drum: int) -> np.ndarray:
        """The rows of one of `DRUM_NAMES`, in order of time."""
        rows = self.hits[np.isin(self.hits[:, KEY], DRUM_KEYS[drum])]
        return rows[np.argsort(rows[:, START])]


def render(rng: Random, groove: Groove, kit: Kit, is_mixed: bool, first_bar: int = 0) -> Take:
    """Up to 45 s. A mix adds generated bass and chords, each about as loud as the drums."""
    metre, period_s = groove.beats_per_bar or 4, 60 / groove.bpm
    hits = groove.hits()
    hits[:, START] += period_s * (1 - first_bar * metre)
    hits = hits[(hits[:, START] > 0) & (hits[:, START] < LENGTH_S - 0.1)]
    audio = play_drums(kit, hits, LENGTH_SAMPLES)
    if is_mixed:
        beats = np.arange((int(LENGTH_S / period_s / metre) + 2) * metre + 1)
        pulse = Pulse((beats + 1) * period_s, metre, looseness_s=0.008)
        name = pick(rng, BACKINGS.get(groove.style, OTHER_BACKINGS)) if metre == 4 else "waltz"
        form = Form(pulse.bars, metre, 4)
        audio = mix(rng, [(audio, 0), *backing(rng, STYLES[name], pulse, form, Harmony(rng, form))])
    length_samples = round(min(hits[:, START].max() + 0.5, LENGTH_S) / LENGTH_S * LENGTH_SAMPLES)
    return Take(0.5 * audio[:length_samples] / np.abs(audio).max(), hits)
