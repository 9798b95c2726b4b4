"""Drums alone, from a bare click to a full kit, with tempo steps, drifts and count-ins."""

import numpy as np

from tools.training.music import drum_sounds
from tools.training.music import pulse as timing
from tools.training.music.band import random_style, set_feel
from tools.training.music.hydrogen import any_kit
from tools.training.music.kits import (
    CLAP,
    CLAVES,
    COWBELL,
    HAT,
    KICK,
    OPEN_HAT,
    PEDAL,
    RIDE,
    SNARE,
    STICK,
    Kit,
    play_drums,
)
from tools.training.music.parts import drum_part
from tools.training.music.patterns import Form
from tools.training.music.piece import (
    KEY,
    LENGTH_SAMPLES,
    START,
    VELOCITY,
    Piece,
    Random,
    gain,
    log_uniform,
    note_table,
    pick,
)
from tools.training.music.pulse import Pulse
from tools.training.music.signals import played_at
from tools.training.music.styles import EIGHTHS, FOUR, OFFBEATS, ROCK_KICKS, SIXTEENTHS, DrumLines


def _pulse(rng: Random, bpm: float, beats_per_bar: int, counted_in: bool = False) -> Pulse:
    beats_s, change = timing.beat_times_s(bpm, beats_per_bar), rng.random()
    if change < 0.33:
        beats_s = timing.with_step(rng, beats_s, beats_per_bar)
    elif change < 0.48:
        beats_s = timing.with_drift(rng, beats_s, 0.45)
    if is_human := rng.random() < 0.4:
        beats_s = timing.with_sway(rng, beats_s, rng.uniform(0, 0.015), 8)
    pulse = timing.cut(rng, beats_s, beats_per_bar, beats_per_bar * counted_in)
    pulse.looseness_s = is_human * rng.uniform(0.002, 0.012)
    return pulse


def _metronome(rng: Random) -> Kit:
    """Clicks, of which the one on the cowbell's key is the accent."""
    plain = drum_sounds.click(rng)
    accent = played_at(plain, pick(rng, (1.26, 1.5, 2))) if len(plain) > 64 else 2 * plain
    return lambda key, velocity: accent if key == COWBELL else plain


def _bare(rng: Random) -> Piece:
    """One sound on every beat. Without an accent there is no telling where the bar starts."""
    is_click = rng.random() < 0.55
    has_accent = rng.random() < (0.5 if is_click else 0.1)
    pulse = _pulse(rng, log_uniform(rng, 55, 205), 3 if rng.random() < 0.25 else 4)
    key = CLAVES if is_click else pick(rng, (KICK, KICK, KICK, KICK, SNARE, CLAP, HAT, STICK))
    hits = note_table([(beat, 0, key, 0.9) for beat in range(len(pulse.beats_s))])
    if has_accent:
        is_downbeat = hits[:, START] % pulse.beats_per_bar == 0
        changes_pitch = is_click and rng.random() < 0.7
        hits[~is_downbeat, VELOCITY] *= rng.uniform(0.55, 1 if changes_pitch else 0.8)
        hits[is_downbeat, KEY] = COWBELL if changes_pitch else key
    kit = _metronome(rng) if is_click else any_kit(rng, 0.65)
    return pulse.label(play_drums(kit, pulse.perform(rng, hits), LENGTH_SAMPLES), has_accent)


def make_metronome(rng: Random) -> Piece:
    """Clicks with an accent on beat one, and softer ones that divide each beat."""
    division, metre = pick(rng, (2, 2, 3, 3, 4)), pick(rng, (4, 4, 4, 3))
    beats_s = timing.beat_times_s(log_uniform(rng, 55, 200 - 25 * (division - 2)), metre)
    if rng.random() < 0.15:
        beats_s = timing.with_step(rng, beats_s, metre)
    pulse = timing.cut(rng, beats_s, metre, 0)
    starts = np.arange((len(pulse.beats_s) - 1) * division) / division
    if division == 3 and rng.random() < 0.2:
        # A shuffle leaves out the middle of each triplet.
        starts = np.delete(starts, np.s_[1::3])
    beat = drum_sounds.click(rng)
    between = pick(rng, (beat, played_at(beat, rng.uniform(0.6, 1.3)), drum_sounds.click(rng)))
    accent = played_at(beat, pick(rng, (1, 1.26, 1.5, 2))) if len(beat) > 64 else beat
    is_higher, has_accent = len(accent) < len(beat) - 1, rng.random() < 0.85
    # Clicks are matched by their energy, since a long beep is far louder than a tick of its height.
    match = float(np.linalg.norm(beat) / np.linalg.norm(between))
    sounds = (
        between * match * gain(rng.uniform(-18, -5)),
        beat,
        accent * gain(rng.uniform(0 if is_higher else 4, 8)) if has_accent else beat,
    )
    clicks = note_table([(at, 0, int(at % 1 == 0) + int(at % metre == 0), 1) for at in starts])
    audio = play_drums(lambda key, _: sounds[key], pulse.perform(rng, clicks), LENGTH_SAMPLES)
    return pulse.label(audio, has_accent)


def _plain_beat(rng: Random, bpm: float, beats_per_bar: int) -> DrumLines:
    if beats_per_bar == 3:
        return ((KICK,), "X.."), ((SNARE,), ".XX .XX ..X"), ((HAT,), "xxxxxx XoXoXo xxx ...")
    hats = f"{EIGHTHS} {SIXTEENTHS}" if bpm < 135 or rng.random() < 0.3 else EIGHTHS
    if 100 < bpm < 160 and rng.random() < 0.35:
        offbeats = ((HAT, OPEN_HAT), pick(rng, (OFFBEATS, hats)))
        return ((KICK,), FOUR), ((SNARE, CLAP), pick(rng, (".X.X", ".X.X", "...."))), offbeats
    kicks = pick(rng, ("X.X.", "X.X.", ROCK_KICKS, ROCK_KICKS, FOUR))
    hats = pick(rng, [*hats.split() * 3, "xxxx", "...."])
    return ((KICK,), kicks), ((SNARE,), ".X.X"), ((pick(rng, (HAT, HAT, HAT, HAT, RIDE)),), hats)


def make_drums(rng: Random) -> Piece:
    variety, counted_in = rng.random(), rng.random() < 0.3
    if variety < 0.27:
        return _bare(rng)
    if variety < 0.75:
        bpm, beats_per_bar = log_uniform(rng, 58, 205), 3 if rng.random() < 0.12 else 4
        pulse = _pulse(rng, bpm, beats_per_bar, counted_in)
        lines, fill_share, steps = _plain_beat(rng, bpm, beats_per_bar), pick(rng, (0, 0, 0.5)), 4
    else:
        style = random_style(rng, with_drums=True)
        pulse = _pulse(rng, log_uniform(rng, *style.bpm), style.beats_per_bar, counted_in)
        set_feel(rng, pulse, style, pulse.looseness_s == 0)
        lines, fill_share, steps = style.drums, rng.random(), style.steps_per_beat
    form = Form(pulse.bars, pulse.beats_per_bar, 8)
    hits = drum_part(rng, form, lines, fill_share, steps)
    if counted_in and pulse.beats_s[0] >= 0:
        key = pick(rng, (STICK, CLAVES, CLAVES, PEDAL, HAT))
        count = note_table([(beat, 0, key, 0.85) for beat in range(form.beats_per_bar)])
        hits = np.vstack([count, hits[hits[:, START] >= form.beats_per_bar]])
    return pulse.label(play_drums(any_kit(rng, 0.4), pulse.perform(rng, hits), LENGTH_SAMPLES))
