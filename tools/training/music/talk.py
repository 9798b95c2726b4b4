"""Speech, which has onsets and a syllable rate but no beat."""

import io
import subprocess

import numpy as np
import soundfile

from tools.training.music.piece import (
    LENGTH_S,
    LENGTH_SAMPLES,
    RATE_HZ,
    Piece,
    Random,
    as_piece,
    gain,
    log_uniform,
    note_table,
    pick,
)
from tools.training.music.signals import add, played_at, unit_level, unit_peak
from tools.training.music.speech import TRAINING_SPEECH, read_line, recordings
from tools.training.music.voice import sing

LANGUAGES = ("en", "en", "en-us", "en-us", "en-us", "en-gb-scotland", "de", "fr", "es", "it", "nl")
VARIANTS = (
    "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 klatt klatt2 klatt3 Andy Annie Denis Lee Michael adam "
    "anika aunty belinda boris david edward grandma grandpa linda max paul steph travis whisper"
)
WORDS = (
    "the the the a a and and of to to in is it that you we I was for on are with they be at one "
    "have this from or had by but what some can out other were all there when up your how said "
    "thank everybody tonight next song called wrote about little while ago really wonderful here "
    "please welcome guitar drummer microphone check two three louder monitor again people think "
    "yesterday morning station remember because something different together probably actually "
    "window kitchen travelling important conversation weather holiday never always maybe right "
    "okay well so just know going back stage street coffee table question afternoon particular "
    "seventeen hundred brother happy strange quickly under through university beautiful stop"
)


def _speaker(rng: Random, length_s: float) -> np.ndarray:
    """One voice saying nonsense, phrase by phrase, for about so long."""
    words, speed_wpm, text = WORDS.split(), rng.uniform(120, 215), ""
    longest_pause_ms, spoken_s = log_uniform(rng, 200, 2500), 0.0
    while spoken_s < length_s:
        count, pause_ms = rng.integers(1, 15), int(log_uniform(rng, 30, longest_pause_ms))
        phrase = " ".join(rng.choice(words, count)) + pick(rng, ",,..?!")
        text += f'<prosody rate="{rng.integers(85, 120)}%">{phrase}</prosody>'
        text += f'<break time="{pause_ms}ms"/>'
        spoken_s += count * 58 / speed_wpm + pause_ms / 1000
    voice = f"{pick(rng, LANGUAGES)}+{pick(rng, VARIANTS.split())}"
    options = ["-v", voice, "-s", f"{speed_wpm:.0f}", "-p", str(rng.integers(20, 80))]
    wav = subprocess.run(
        ["espeak-ng", "-m", "--stdout", *options, text], capture_output=True, check=True
    ).stdout
    return soundfile.read(io.BytesIO(wav), dtype="float32")[0]


def _babbler(rng: Random) -> np.ndarray:
    syllables, time_s = [], rng.random()
    key, syllable_s = rng.uniform(42, 60), rng.uniform(0.14, 0.28)
    while time_s < LENGTH_S:
        length_s = syllable_s * rng.lognormal(0, 0.42)
        sounding_s = length_s * rng.uniform(0.6, 1)
        syllables.append((time_s, sounding_s, key + rng.normal(0, 2), rng.uniform(0.5, 1)))
        time_s += length_s + (rng.random() < 0.12) * rng.exponential(0.5)
    return sing(rng, note_table(syllables), glide_keys=2.5)


def _people(rng: Random) -> np.ndarray:
    """Recorded lines, one after another: an announcement, or a conversation."""
    paths = recordings(*pick(rng, TRAINING_SPEECH))
    audio, at = np.zeros(LENGTH_SAMPLES, np.float32), round(rng.uniform(-1, 1) * RATE_HZ)
    speed, longest_pause_s = 2 ** rng.uniform(-0.3, 0.25), log_uniform(rng, 0.1, 3)
    while at < LENGTH_SAMPLES:
        line = read_line(pick(rng, paths), speed)
        add(audio, unit_peak(line), at, gain(rng.normal(0, 3)))
        at += len(line) + round(log_uniform(rng, 0.02, longest_pause_s) * RATE_HZ)
    return audio


def make_talk(rng: Random) -> Piece:
    if rng.random() < 0.7:
        talkers = [_people(rng) * gain(rng.normal(0, 5)) for _ in range(pick(rng, (1, 1, 1, 2)))]
        return as_piece(np.sum(talkers, axis=0))
    audio, is_babble = np.zeros(LENGTH_SAMPLES, np.float32), rng.random() < 0.2
    if rng.random() < 0.65:
        speech = _babbler(rng) if is_babble else _speaker(rng, LENGTH_S + 2)
        add(audio, speech, round(rng.uniform(-1, 1) * RATE_HZ), 1)
        return as_piece(audio)
    voices = [_babbler(rng) if is_babble else _speaker(rng, 20) for _ in range(2)]
    for index in range(round(log_uniform(rng, 2, 8))):
        speech = played_at(voices[index % 2], rng.uniform(0.85, 1.15))
        speech = np.resize(np.roll(speech, rng.integers(len(speech))), LENGTH_SAMPLES)
        audio += unit_level(speech) * gain(rng.normal(0, 4))
    return as_piece(audio)
