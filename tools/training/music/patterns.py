"""Turning the style tables' patterns into strokes, bar by bar, and the form that they follow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tools.training.music.piece import Random, pick

VELOCITIES = {"X": 0.92, "x": 0.76, "o": 0.5}
PLAIN_VELOCITY = 0.78


class Stroke(NamedTuple):
    bar: int
    beat: float
    length_beats: float
    symbol: str
    velocity: float


@dataclass(frozen=True)
class Form:
    """Verses and choruses in turn, after the lead-in bar."""

    bars: int
    beats_per_bar: int
    section_bars: int
    breakdown: range = range(0)
    """The bars in which the band is silent."""
    half_time: range = range(0)
    """The bars in which patterns may take twice as long, while the beat goes on."""

    def section(self, bar: int) -> int:
        return max(bar - 1, 0) // self.section_bars

    def presence(self, rng: Random, share: float) -> np.ndarray:
        """For each bar, whether a part plays: parts come and go by the section."""
        sections = rng.random(self.section(self.bars) + 1) < share
        bars = np.arange(self.bars)
        return sections[[self.section(bar) for bar in bars]] & ~np.isin(bars, self.breakdown)


def _realise(rng: Random, pattern: str) -> list[str]:
    """A loop of two bars with every `?` settled."""
    density = rng.uniform(0.15, 0.6)
    bars = (pattern.split("|") * 2)[:2]
    bars = [re.sub(r"\?", lambda _: pick(rng, "xxo") if rng.random() < density else ".", bar)
            for bar in bars]  # fmt: skip
    return bars if "|" in pattern or rng.random() < 0.6 else bars[:1] * 2


def strokes(rng: Random, form: Form, patterns: str, halving_share: float = 0.6) -> Iterator[Stroke]:
    half_time = form.half_time if rng.random() < halving_share else range(0)
    verse = _realise(rng, pick(rng, patterns.split()))
    chorus = verse if rng.random() < 0.5 else _realise(rng, pick(rng, patterns.split()))
    for bar in range(form.bars):
        steps = (verse, chorus)[form.section(bar) % 2][(bar - 1) % 2]
        step_beats = form.beats_per_bar / len(steps)
        if bar in half_time:
            if (bar - half_time.start) % 2:
                continue
            step_beats *= 2
        for note in re.finditer(r"[^.-]-*", steps):
            beat, symbol = bar * form.beats_per_bar + note.start() * step_beats, note[0][0]
            velocity = VELOCITIES.get(symbol, PLAIN_VELOCITY)
            yield Stroke(bar, beat, len(note[0]) * step_beats, symbol, velocity)
