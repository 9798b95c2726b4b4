"""Generated arrangements in many styles."""

import numpy as np

from tools.training.music import instruments as gm
from tools.training.music import parts
from tools.training.music import pulse as timing
from tools.training.music.hydrogen import any_kit
from tools.training.music.kits import CRASH, Kit, play_drums
from tools.training.music.patterns import Form
from tools.training.music.piece import (
    KEY,
    LENGTH_SAMPLES,
    START,
    Piece,
    Random,
    log_uniform,
    note_table,
    opening_silence_s,
    pick,
)
from tools.training.music.pulse import Pulse
from tools.training.music.styles import STYLES, Style
from tools.training.music.voice import sing

GUITARS = range(24, 31)
Track = tuple[np.ndarray, float]
"""A sound and its level in the mix, in decibels."""


def random_style(
    rng: Random, with_drums: bool = False, metres: tuple[int, ...] = (2, 3, 4)
) -> Style:
    styles = [style for style in STYLES.values() if style.drums or not with_drums]
    styles = [style for style in styles if style.beats_per_bar in metres]
    weights = np.array([style.weight for style in styles], float)
    return styles[rng.choice(len(styles), p=weights / weights.sum())]


def set_feel(rng: Random, pulse: Pulse, style: Style, is_machine: bool) -> None:
    # A range that reaches below a half leaves that share of pieces straight.
    pulse.swing, pulse.swung_beats = max(rng.uniform(*style.swing), 0.5), style.swung_beats
    pulse.looseness_s = 0.0 if is_machine else rng.uniform(0.003, 0.013)


def band_pulse(
    rng: Random,
    style: Style,
    short_bar_share: float = 0.0,
    opening: tuple[float, float | None] | None = None,
    is_steady: bool = False,
) -> Pulse:
    """`opening` is the lead-in in beats and the silence before it; by default both are drawn."""
    is_machine = rng.random() < style.machine_share
    beats_s = timing.beat_times_s(log_uniform(rng, *style.bpm), style.beats_per_bar)
    change = 1 if is_steady else rng.random()
    if change < 0.04:
        beats_s = timing.with_step(rng, beats_s, style.beats_per_bar)
    elif change < 0.14:
        beats_s = timing.with_drift(rng, beats_s, 0.25)
    if rng.random() < style.rubato_share:
        beats_s = timing.with_rubato(rng, beats_s, style.beats_per_bar)
    elif not is_machine:
        beats_s = timing.with_sway(rng, beats_s, rng.uniform(0.002, 0.02), 8)
    if rng.random() < short_bar_share:
        beats_s = timing.with_short_bars(rng, beats_s, style.beats_per_bar)
    opening = opening or (pick(rng, (0, 0, 0, 0, 0, 1, 1, 2)), opening_silence_s(rng))
    pulse = timing.opened(rng, beats_s, style.beats_per_bar, *opening)
    set_feel(rng, pulse, style, is_machine)
    return pulse


def _where(notes: np.ndarray, form: Form, presence: np.ndarray) -> np.ndarray:
    bars = ((notes[:, START] + 0.1) // form.beats_per_bar).astype(int)
    return notes[presence[bars.clip(0, form.bars - 1)]]


def backing(
    rng: Random, style: Style, pulse: Pulse, form: Form, harmony: parts.Harmony
) -> list[Track]:
    """The bass and chord tracks. One chord instrument plays throughout."""
    tracks = []

    def record(program: int, notes: np.ndarray, share: float, level_db: float) -> None:
        played = pulse.perform(rng, _where(notes, form, form.presence(rng, share)))
        tracks.append((gm.play(rng, program, played), level_db))

    if style.bass:
        record(pick(rng, style.basses), parts.bass_part(rng, form, harmony, style.bass), 0.88, -1)
    for index, (programs, patterns) in enumerate(style.chords):
        if index == 0 or rng.random() < 0.6:
            program = pick(rng, programs)
            power = style.power_chords or program in gm.DRIVEN_GUITARS
            notes = parts.chord_part(rng, form, harmony, patterns, program in GUITARS, power)
            record(program, notes, 0.7 if index else 1, (2 if power else -2) - 3 * index)
    if style.drums and rng.random() < 0.3:
        record(pick(rng, gm.PADS), parts.chord_part(rng, form, harmony, "X", False), 0.7, -7)
    return tracks


def lead(rng: Random, style: Style, pulse: Pulse, form: Form, harmony: parts.Harmony) -> np.ndarray:
    if rng.random() < style.rap_share:
        notes = parts.melody_part(rng, form, harmony, 4, 1.2, 3)
        notes[:, KEY] = rng.uniform(44, 58) + rng.normal(0, 2, len(notes))
        played = pulse.perform(rng, notes)
        played[:, START] += rng.normal(0, 0.018, len(played))
        return sing(rng, played, glide_keys=2.5)
    steps = style.steps_per_beat
    if steps == 4 and (np.diff(pulse.beats_s).mean() < 0.5 or rng.random() < 0.4):
        steps = 2
    program = pick(rng, style.leads)
    octave = pick(rng, (4, 4, 5)) if program == gm.SINGER else 5
    notes = parts.melody_part(rng, form, harmony, steps, rng.uniform(0.4, 0.95), octave)
    played = pulse.perform(rng, _where(notes, form, form.presence(rng, 0.85)), slack=2)
    if program == gm.SINGER:
        played[:, START] += rng.normal(0, 0.015, len(played))
    return gm.play(rng, program, played)


def drum_track(rng: Random, pulse: Pulse, form: Form, hits: np.ndarray, kit: Kit) -> np.ndarray:
    """The drum part as played, with a crash on most downbeats that follow a surprise."""
    landings = [*pulse.downbeats_after_short_bars]
    landings += [
        bars.stop * form.beats_per_bar for bars in (form.breakdown, form.half_time) if bars
    ]
    crashes = note_table([(beat, 0, CRASH, 0.95) for beat in landings if rng.random() < 0.85])
    return play_drums(kit, pulse.perform(rng, np.vstack([hits, crashes]), 0.7), LENGTH_SAMPLES)


def arrange(
    rng: Random, style: Style, pulse: Pulse, form: Form, harmony: parts.Harmony
) -> list[Track]:
    tracks = backing(rng, style, pulse, form, harmony)
    if style.drums and rng.random() > style.drumless_share:
        fill_steps = 3 if pulse.swing > 0.6 and style.swung_beats == 1 else style.steps_per_beat
        hits = parts.drum_part(rng, form, style.drums, rng.uniform(0, 0.8), fill_steps)
        hits = _where(hits, form, form.presence(rng, 0.88))
        kit = any_kit(rng, 0.5 * style.machine_share)
        tracks.append((drum_track(rng, pulse, form, hits, kit), style.drums_db - 1))
    if rng.random() < (0.85 if style.bass else 0.45):
        tracks.append((lead(rng, style, pulse, form, harmony), 0))
    return tracks


def plain_form(rng: Random, pulse: Pulse) -> Form:
    return Form(pulse.bars, pulse.beats_per_bar, pick(rng, (4, 4, 8)))


def play_song(rng: Random, style: Style, pulse: Pulse, form: Form) -> Piece:
    return pulse.label(gm.mix(rng, arrange(rng, style, pulse, form, parts.Harmony(rng, form))))


def make_band(rng: Random) -> Piece:
    style = random_style(rng)
    pulse = band_pulse(rng, style)
    return play_song(rng, style, pulse, plain_form(rng, pulse))
