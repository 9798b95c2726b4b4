"""The generated band at the moments that lose a tracker. The labels keep the band's own count."""

from dataclasses import replace

import numpy as np

from tools.training.music import instruments as gm
from tools.training.music import parts, speech
from tools.training.music.band import (
    Track,
    arrange,
    band_pulse,
    plain_form,
    play_song,
    random_style,
)
from tools.training.music.hydrogen import any_kit
from tools.training.music.kits import CLAVES, HAT, OPEN_HAT, PEDAL, SNARE, STICK, play_drums
from tools.training.music.patterns import Form
from tools.training.music.piece import (
    LENGTH_SAMPLES,
    RATE_HZ,
    START,
    Piece,
    Random,
    log_uniform,
    note_table,
    pick,
)
from tools.training.music.pulse import Pulse
from tools.training.music.signals import add, band_pass, hiss, unit_peak
from tools.training.music.styles import STYLES

_WITH_BREAKDOWNS = ("house", "house", "house", "drum and bass", "disco", "hip hop", "pop", "rock")
_WITH_HALF_TIME = ("house", "house", "drum and bass", "rock", "rock", "metal", "punk")


def make_triple(rng: Random) -> Piece:
    """3/4, or 6/8 counted in two."""
    style = random_style(rng, metres=(2, 3))
    pulse = band_pulse(rng, style)
    return play_song(rng, style, pulse, plain_form(rng, pulse))


def make_odd_bars(rng: Random) -> Piece:
    style = random_style(rng, with_drums=True, metres=(4,) if rng.random() < 0.9 else (3,))
    pulse = band_pulse(rng, style, short_bar_share=1)
    return play_song(rng, replace(style, drumless_share=0), pulse, plain_form(rng, pulse))


def make_cut_on_one(rng: Random) -> Piece:
    """A song whose first sample is beat one."""
    style = random_style(rng)
    pulse = band_pulse(rng, style, opening=(0, 0.0))
    return play_song(rng, style, pulse, plain_form(rng, pulse))


def _middle_bars(rng: Random, pulse: Pulse, shortest_s: float, longest_s: float) -> range:
    """Whole phrases, which begin once the tempo has had time to be heard."""
    downbeats_s = pulse.beats_s[:: pulse.beats_per_bar]
    first = 1 + 4 * max(round((np.searchsorted(downbeats_s, rng.uniform(10, 17)) - 1) / 4), 1)
    pairs = max(round(rng.uniform(shortest_s, longest_s) / np.diff(downbeats_s).mean() / 2), 1)
    return range(first, min(first + 2 * pairs, pulse.bars))


def make_half_time(rng: Random) -> Piece:
    style = STYLES[pick(rng, _WITH_HALF_TIME)]
    style = replace(style, bpm=(max(style.bpm[0], 112), style.bpm[1] + 8), drumless_share=0)
    pulse = band_pulse(rng, style)
    form = replace(plain_form(rng, pulse), half_time=_middle_bars(rng, pulse, 10, 28))
    return play_song(rng, style, pulse, form)


def _riser(rng: Random, start_s: float, end_s: float) -> np.ndarray:
    """Noise or a tone that swells and brightens, with a flutter that pays no heed to the beat."""
    progress = np.linspace(0, 1, round((end_s - start_s) * RATE_HZ), dtype=np.float32)
    if rng.random() < 0.75:
        noise, edge_hz = hiss(rng, len(progress)), log_uniform(rng, 400, 3000)
        sound = band_pass(noise, 100, edge_hz) + progress**2 * band_pass(noise, edge_hz, 10000)
    else:
        pitches_hz = log_uniform(rng, 80, 400) * rng.uniform(2, 8) ** progress
        sound = np.cumsum(pitches_hz / RATE_HZ, dtype=float) % 1 - 0.5
    slow_hz, fast_hz = log_uniform(rng, 0.7, 3), log_uniform(rng, 4, 16)
    first_hz, last_hz = (fast_hz, slow_hz) if rng.random() < 0.65 else (slow_hz, fast_hz)
    turns = np.cumsum(first_hz * (last_hz / first_hz) ** progress / RATE_HZ, dtype=float) % 1
    flutter = pick(rng, (0.5 + 0.5 * np.cos(2 * np.pi * turns.astype(np.float32)), 1 - turns))
    sound = sound * (1 - pick(rng, (0, 0.6, 0.9, 1)) * (1 - flutter ** pick(rng, (1, 2))))
    track = np.zeros(LENGTH_SAMPLES, np.float32)
    swell = (0.1 + progress) ** rng.uniform(0, 2)
    add(track, (sound * swell).astype(np.float32), round(start_s * RATE_HZ), 1)
    return track


def _breakdown(rng: Random, pulse: Pulse, form: Form, harmony: parts.Harmony) -> list[Track]:
    first, end = (bar * form.beats_per_bar for bar in (form.breakdown.start, form.breakdown.stop))
    chords = parts.chord_part(rng, form, harmony, "X", False)
    chords = pulse.perform(rng, chords[(chords[:, START] >= first) & (chords[:, START] < end)])
    pads = gm.play(rng, pick(rng, gm.PADS), chords, log_uniform(rng, 0.02, 0.6))
    tracks = [(pads, rng.uniform(-10, 0))]
    if rng.random() < 0.8:
        start = pick(rng, (first, first, (first + end) // 2))
        tracks.append((_riser(rng, pulse.beats_s[start], pulse.beats_s[end]), rng.uniform(-12, 0)))
    if rng.random() < 0.3:
        roll = end - np.concatenate([np.arange(8, 4, -0.5), np.arange(4, 0, -0.25)])
        hits = note_table([(beat, 0, SNARE, 1 - (end - beat) / 14) for beat in roll])
        tracks.append((play_drums(any_kit(rng, 0.5), pulse.perform(rng, hits), LENGTH_SAMPLES), -4))
    return tracks


def song_with_breakdown(rng: Random) -> tuple[Piece, float, float]:
    """The band gives way to pads and a riser, and comes back in time. With those two moments."""
    style = STYLES[pick(rng, _WITH_BREAKDOWNS)]
    style = replace(style, bpm=(max(style.bpm[0], 85), style.bpm[1]), machine_share=1)
    pulse = band_pulse(rng, style, is_steady=True)
    form = replace(plain_form(rng, pulse), breakdown=_middle_bars(rng, pulse, 6, 22))
    harmony = parts.Harmony(rng, form)
    tracks = arrange(rng, style, pulse, form, harmony) + _breakdown(rng, pulse, form, harmony)
    downbeats_s = pulse.beats_s[:: form.beats_per_bar].tolist()
    start_s, end_s = downbeats_s[form.breakdown.start], downbeats_s[form.breakdown.stop]
    return pulse.label(gm.mix(rng, tracks)), start_s, end_s


def make_breakdown(rng: Random) -> Piece:
    return song_with_breakdown(rng)[0]


def _spoken_count(rng: Random, beats_s: np.ndarray) -> np.ndarray:
    track, speed = np.zeros(LENGTH_SAMPLES, np.float32), rng.uniform(0.75, 1.25)
    for number, beat_s in enumerate(beats_s, 1):
        word = unit_peak(speech.read_line(speech.ASTERISK / "digits" / f"{number}.wav", speed))
        # People put the vowel on the beat.
        add(track, word, round(beat_s * RATE_HZ) - int(np.argmax(np.abs(word) > 0.4)), 1)
    return track


def make_count_off(rng: Random) -> Piece:
    """A bar of sticks, hi-hat or spoken numbers, and then the band."""
    style = random_style(rng, metres=(3, 4))
    metre = style.beats_per_bar
    pulse = band_pulse(rng, style, opening=(metre, rng.uniform(0.2, 3)))
    form, band = plain_form(rng, pulse), replace(pulse, first_beat=metre)
    tracks = arrange(rng, style, band, form, parts.Harmony(rng, form))
    if rng.random() < 0.25:
        count = _spoken_count(rng, pulse.beats_s[:metre])
    else:
        key = pick(rng, (STICK, STICK, CLAVES, CLAVES, PEDAL, HAT, OPEN_HAT))
        hits = pulse.perform(rng, note_table([(beat, 0, key, 0.85) for beat in range(metre)]))
        count = play_drums(any_kit(rng), hits, LENGTH_SAMPLES)
    return pulse.label(gm.mix(rng, [*tracks, (count, rng.uniform(-14, -2))]))
