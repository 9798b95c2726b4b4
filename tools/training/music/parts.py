"""Writing each player's part, as a note table timed in beats."""

import numpy as np

from tools.training.music.kits import CRASH, CRASH_2, KICK, SNARE, TOMS
from tools.training.music.patterns import Form, strokes
from tools.training.music.piece import Random, note_table, pick
from tools.training.music.styles import DrumLines

MODES = ((0, 2, 4, 5, 7, 9, 11),) * 3 + ((0, 2, 3, 5, 7, 8, 10),) * 2 + ((0, 2, 3, 5, 7, 9, 10),)
DEGREES = (0, 0, 3, 3, 4, 4, 5, 5, 1, 2, 6)


class Harmony:
    """A key and a looped progression for each section. Chords change on bar lines, or midway."""

    def __init__(self, rng: Random, form: Form) -> None:
        self._tonic, self._mode = int(rng.integers(12)), pick(rng, MODES)
        self._form, self._tones = form, pick(rng, (3, 3, 4))
        self._loops = [self._loop(rng) for _ in range(rng.integers(2, 5))]

    def _loop(self, rng: Random) -> list[int]:
        """The degree in each half of four bars."""
        holds = pick(rng, [(2, 2, 2, 2)] * 5 + [(4, 4), (4, 4), (4, 2, 2), (2, 2, 4), (8,)])
        if self._form.beats_per_bar == 4 and rng.random() < 0.25:
            holds = pick(rng, ((1,) * 8, (2, 1, 1, 2, 2), (2, 2, 2, 1, 1), (1, 1, 2, 1, 1, 2)))
        degrees = [pick(rng, (0, 0, 0, 5, 3))]
        while len(degrees) < len(holds):
            degrees.append(pick(rng, [degree for degree in DEGREES if degree != degrees[-1]]))
        return np.repeat(degrees, holds).tolist()

    def degree(self, beat: float) -> int:
        half_bar = int(2 * beat / self._form.beats_per_bar + 1e-6)
        loop = self._loops[self._form.section(half_bar // 2) % len(self._loops)]
        return loop[(half_bar - 2) % 8]

    def key(self, degree: int) -> int:
        return self._tonic + self._mode[degree % 7] + 12 * (degree // 7)

    def root(self, beat: float, lowest: int, steps: int = 0) -> int:
        """The chord's root, or a scale note some steps above it, in the octave from `lowest`."""
        return lowest + (self.key(self.degree(beat) + steps) - lowest) % 12

    def chord(self, beat: float, lowest: int) -> list[int]:
        return sorted(self.root(beat, lowest, 2 * tone) for tone in range(self._tones))


def drum_part(
    rng: Random, form: Form, lines: DrumLines, fill_share: float, fill_steps: int
) -> np.ndarray:
    hits = []
    for limb, (drums, patterns) in enumerate(lines):
        keys = (pick(rng, drums), pick(rng, drums))
        hits += [
            (stroke.beat, 0.0, keys[form.section(stroke.bar) % 2], stroke.velocity)
            # The kick and the snare, which come first, are what makes a section half-time.
            for stroke in strokes(rng, form, patterns, 1 if limb < 2 else 0.5)
        ]
    for bar in range(1, form.bars, 4):
        downbeat = bar * form.beats_per_bar
        if rng.random() < fill_share:
            beats = pick(rng, (1, 1, 2, 2, form.beats_per_bar))
            hits = [h for h in hits if not downbeat - beats <= h[0] < downbeat or h[2] == KICK]
            count, drums = beats * fill_steps, pick(rng, ((SNARE,), (SNARE, *TOMS), TOMS))
            for step in range(count):
                if step % fill_steps == 0 or rng.random() < 0.75:
                    key = drums[step * len(drums) // count]
                    hits.append((downbeat - beats + step / fill_steps, 0, key, rng.uniform(0.6, 1)))
        if rng.random() < 1.3 * fill_share:
            hits.append((downbeat, 0, pick(rng, (CRASH, CRASH_2)), 0.9))
    return note_table(hits)


def bass_part(rng: Random, form: Form, harmony: Harmony, patterns: str) -> np.ndarray:
    lowest, legato = int(rng.integers(28, 37)), rng.uniform(0.7, 1)
    notes = []
    for _, beat, length, symbol, velocity in strokes(rng, form, patterns):
        key = harmony.root(beat, lowest, 4 * (symbol == "5")) + 12 * (symbol == "8")
        if symbol == "w":
            key = harmony.root(beat + length, lowest, pick(rng, (-1, 1, 2, 4)))
        notes.append((beat, length * legato, key, velocity))
    return note_table(notes)


def chord_part(
    rng: Random, form: Form, harmony: Harmony, patterns: str, strummed: bool, power: bool = False
) -> np.ndarray:
    lowest = int(rng.integers(38, 43) if power else rng.integers(50, 62))
    legato, ring = rng.uniform(0.7, 1), pick(rng, (1, 2, 3))
    string_beats = rng.uniform(0.003, 0.018) * strummed
    # Players often reach the next chord an eighth early.
    push = 0.5 * (rng.random() < 0.2)
    order = rng.permutation(4) if rng.random() < 0.5 else (0, 1, 2, 3, 2, 1)
    notes, turn = [], 0
    for _, beat, length, symbol, velocity in strokes(rng, form, patterns):
        keys = harmony.chord(beat + push, lowest)
        root = harmony.root(beat + push, lowest if power else 40)
        if symbol in "b5":
            key = root if symbol == "b" else harmony.root(beat, 40, 4)
            notes.append((beat, length * (0.5 if power else ring + 1), key, velocity))
            turn = 0
        elif symbol == "a":
            key = [*keys, keys[0] + 12][order[turn % len(order)]]
            notes.append((beat, length * ring, key, 0.85 * velocity))
            turn += 1
        else:
            if power:
                keys = [root, root + 7, root + 12]
            elif strummed:
                is_upstroke = round(beat / min(length, 0.5)) % 2 == 1
                keys = [keys[0] + 12, *keys[::-1]] if is_upstroke else [root, *keys, keys[0] + 12]
            notes += [
                (beat + (string - 1) * string_beats, length * legato, key, velocity)
                for string, key in enumerate(keys)
            ]
    return note_table(notes)


def _phrase_beats(rng: Random, length: int, steps: int, density: float) -> np.ndarray:
    """The onsets of a two-bar phrase, with its breath and its anticipations."""
    grid = np.arange(length * steps) / steps
    odds = density * np.where(grid % 1 == 0, 1, np.where(grid % 0.5 == 0, 0.85, 0.6))
    span = (grid >= pick(rng, (0, 0, 0.5, 1))) & (grid <= length * rng.uniform(0.55, 0.95))
    beats = grid[(rng.random(len(grid)) < odds) & span]
    early = (beats % 1 == 0) & (rng.random(len(beats)) < pick(rng, (0, 0.2, 0.5)))
    return np.unique(beats - early / steps)


def melody_part(
    rng: Random, form: Form, harmony: Harmony, steps: int, density: float, octave: int
) -> np.ndarray:
    length = 2 * form.beats_per_bar
    motifs = [_phrase_beats(rng, length, steps, density) for _ in range(3)]
    notes, degree, legato = [], 4, rng.uniform(0.75, 1)
    for bar in range(-1, form.bars, 2):
        beats = pick(rng, motifs) + bar * form.beats_per_bar
        ends = np.append(beats[1:], beats[-1:] + rng.uniform(0.5, 2))
        for beat, end in zip(beats.tolist(), ends.tolist(), strict=True):
            degree = min(max(degree + pick(rng, (-2, -1, -1, 0, 0, 1, 1, 2)), 0), 9)
            if beat % 1 == 0 and (degree - harmony.degree(beat)) % 7 not in (0, 2, 4):
                degree -= 1
            key = harmony.key(degree) + 12 * octave
            notes.append((beat, (end - beat) * legato, key, rng.uniform(0.65, 0.95)))
    return note_table(notes)
