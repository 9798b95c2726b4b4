"""Real drummers' performances on random kits, alone or with a generated backing."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from tools.training.music.band import backing
from tools.training.music.hydrogen import any_kit, recorded_kit
from tools.training.music.instruments import mix
from tools.training.music.kits import play_drums
from tools.training.music.midi_files import Groove, grooves
from tools.training.music.parts import Harmony
from tools.training.music.patterns import Form
from tools.training.music.piece import (
    LENGTH_S,
    LENGTH_SAMPLES,
    START,
    VELOCITY,
    Piece,
    Random,
    opening_silence_s,
    pick,
)
from tools.training.music.pulse import Pulse, with_sway
from tools.training.music.styles import STYLES

BACKINGS = {
    "rock": ("rock", "rock", "pop", "metal"),
    "punk": ("punk",),
    "jazz": ("jazz",),
    "hiphop": ("hip hop",),
    "reggae": ("reggae",),
    "dance": ("house", "disco"),
    "latin": ("latin",),
    "afrocuban": ("latin",),
}
OTHER_BACKINGS = ("funk", "pop")


def training_grooves(midi_folder: Path) -> list[Groove]:
    return [
        groove
        for groove in grooves(midi_folder)
        if groove.split != "validation" and groove.beats_per_bar in (3, 4)
    ]


def _in_beats(groove: Groove, least_beats: float) -> np.ndarray:
    """The performance timed in beats; a short one is looped by whole bars."""
    hits = groove.hits()
    hits[:, START] *= groove.bpm / 60
    if hits[:, START].max() >= least_beats:
        return hits
    bars = max(int(hits[:, START].max() / groove.beats_per_bar + 0.3), 1)
    loop_beats = bars * groove.beats_per_bar
    hits = hits[hits[:, START] < loop_beats - 0.12]
    turns = range(int(least_beats / loop_beats) + 2)
    return np.vstack([hits + np.eye(4)[START] * turn * loop_beats for turn in turns])


def _on_the_click(hits: np.ndarray) -> np.ndarray:
    """Hits in beats, less the drummer's lead over the click: listeners hear only the drummer."""
    nearest = hits[:, START].round().clip(0).astype(int)
    leads = hits[:, START] - nearest
    weights = hits[:, VELOCITY] ** 2 * (np.abs(leads) < 0.125)
    total, count = (
        gaussian_filter1d(np.bincount(nearest, w), 3) for w in (weights * leads, weights)
    )
    hits[:, START] -= np.interp(hits[:, START], np.arange(len(total)), total / (count + 0.02))
    return hits


def swing_of(beats: np.ndarray) -> float:
    """A triplet feel, if the drummer plays more off-beats there than midway."""
    straight, swung = (np.sum(np.abs(beats % 1 - place) < 0.06) for place in (0.5, 0.66))
    return 0.66 if swung > 1.5 * straight else 0.5


def _excerpt(rng: Random, rows: list[Groove]) -> tuple[Groove, np.ndarray, Pulse]:
    """A performance at a new tempo: its row, its hits in seconds, and its beats."""
    weights = np.sqrt([row.duration_s for row in rows])
    groove = rows[rng.choice(len(rows), p=weights / weights.sum())]
    period_s, metre = 60 / groove.bpm / 2 ** rng.uniform(-0.17, 0.17), groove.beats_per_bar
    length_beats = LENGTH_S / period_s
    hits = _on_the_click(_in_beats(groove, length_beats + 2 * metre))

    silence_s, first_hit = opening_silence_s(rng), hits[:, START].min()
    if silence_s is None:
        latest = max(hits[:, START].max() - length_beats, first_hit + 1)
        heard_from = rng.uniform(first_hit, latest)
    else:
        heard_from = np.floor(first_hit + 0.15)
    origin = (heard_from // metre - 1) * metre
    hits[:, START] = (hits[:, START] - heard_from) * period_s + (silence_s or 0)
    beats = np.arange((int(length_beats / metre) + 3) * metre + 1) + origin
    pulse = Pulse((beats - heard_from) * period_s + (silence_s or 0), metre, looseness_s=0.008)
    pulse.first_beat = 0 if silence_s is None else heard_from - origin
    return groove, hits, pulse


def make_drummer(rng: Random, midi_folder: Path) -> Piece:
    """A drummer alone on a recorded kit, mostly without the steadiness that the click gave."""
    rows = [row for row in training_grooves(midi_folder) if row.split == "train"]
    _, hits, pulse = _excerpt(rng, rows)
    clicks_s = pulse.beats_s
    swayed_s = with_sway(rng, clicks_s, pick(rng, (0, 0.005, 0.01, 0.02)), 8)
    pulse.beats_s = swayed_s - np.interp(0, clicks_s, swayed_s)
    hits = hits[(hits[:, START] >= clicks_s[0]) & (hits[:, START] <= clicks_s[-1])]
    hits[:, START] = np.interp(hits[:, START], clicks_s, pulse.beats_s)
    hits[:, VELOCITY] **= rng.uniform(0.5, 1.1)
    return pulse.label(mix(rng, [(play_drums(recorded_kit(rng), hits, LENGTH_SAMPLES), 0)]))


def make_groove(rng: Random, midi_folder: Path) -> Piece:
    groove, hits, pulse = _excerpt(rng, training_grooves(midi_folder))
    metre, period_s = groove.beats_per_bar, pulse.beats_s[1] - pulse.beats_s[0]
    audio = play_drums(any_kit(rng, 0.1), hits, LENGTH_SAMPLES)
    if rng.random() < 0.5:
        name = pick(rng, BACKINGS.get(groove.style, OTHER_BACKINGS)) if metre == 4 else "waltz"
        pulse.swing = swing_of((hits[:, START] - pulse.beats_s[0]) / period_s)
        if pulse.swing > 0.5 and metre == 4 and name != "jazz":
            name = "shuffle"
        form = Form(pulse.bars, metre, 4)
        audio = mix(rng, [(audio, 0), *backing(rng, STYLES[name], pulse, form, Harmony(rng, form))])
    return pulse.label(audio)
