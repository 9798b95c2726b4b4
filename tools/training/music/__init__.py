"""Seeded synthetic training audio: dry, mono, 45 s, with beats at the start of the attacks."""

import zlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tools.training.music.ambience import make_applause, make_noise
from tools.training.music.band import make_band
from tools.training.music.drums import make_drums, make_metronome
from tools.training.music.expressive import make_expressive
from tools.training.music.groove import make_drummer, make_groove
from tools.training.music.mma import make_mma
from tools.training.music.piece import RATE_HZ, Piece, Random
from tools.training.music.pop909 import make_pop909
from tools.training.music.situations import (
    make_breakdown,
    make_count_off,
    make_cut_on_one,
    make_half_time,
    make_odd_bars,
    make_triple,
)
from tools.training.music.talk import make_talk

__all__ = ["KINDS", "RATE_HZ", "Piece", "make_piece"]

_PERFORMED: dict[str, Callable[[Random, Path], Piece]] = {
    "groove": make_groove,
    "pop909": make_pop909,
    "drummer": make_drummer,
    "expressive": make_expressive,
}
_GENERATED: dict[str, Callable[[Random], Piece]] = {
    "band": make_band,
    "drums": make_drums,
    "mma": make_mma,
    "triple": make_triple,
    "odd_bars": make_odd_bars,
    "breakdown": make_breakdown,
    "half_time": make_half_time,
    "count_off": make_count_off,
    "cut_on_one": make_cut_on_one,
    "metronome": make_metronome,
    "talk": make_talk,
    "applause": make_applause,
    "noise": make_noise,
}
KINDS = (*_PERFORMED, *_GENERATED)


def make_piece(kind: str, seed: int, midi_folder: Path | str) -> Piece:
    """The same piece for the same kind and seed. `midi_folder` holds `groove/` and `pop909/`."""
    if kind not in KINDS:
        raise ValueError(f"no kind {kind!r}; choose from {', '.join(KINDS)}")
    rng = np.random.default_rng([zlib.crc32(kind.encode()), seed])
    if kind in _PERFORMED:
        return _PERFORMED[kind](rng, Path(midi_folder))
    return _GENERATED[kind](rng)
