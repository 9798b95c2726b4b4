import numpy as np
import pytest

from rtcue.core.kernel import new_record
from rtcue.core.model import beat_features as features
from rtcue.core.spectrum import LOWEST_BASS_NOTE, SPECTRUM, prepare_spectrum, update_spectrum
from rtcue.core.units import HOP_SAMPLES, RATE_HZ, STEP_S


@pytest.mark.parametrize("note", range(LOWEST_BASS_NOTE + 1, 58, 2))
def test_a_bass_note_is_resolved_to_its_semitone(note):
    spectrum = new_record(SPECTRUM)
    prepare_spectrum(spectrum)
    spectrum["wants_semitones"] = True
    phases = 2 * np.pi * 440 * 2 ** ((note - 69) / 12) * np.arange(16 * HOP_SAMPLES) / RATE_HZ
    tone = (np.sin(phases) + 0.4 * np.sin(2 * phases)).astype(np.float32)
    for hop in tone.reshape(-1, HOP_SAMPLES):
        update_spectrum(spectrum, hop)
    power = spectrum["bass_note_power"]
    assert power[note - LOWEST_BASS_NOTE] > 0.6 * power.sum()


def pooled(pattern, bpm, wobble_beats=0.0):
    """The features of each beat of a pattern, which has a step's summary for each beat."""
    state, rng, beats = new_record(features.BEAT_FEATURES), np.random.default_rng(0), []
    for position in np.arange(1, 40, STEP_S * bpm / 60):
        summary = pattern[int(position + 0.05) % len(pattern)]
        position += wobble_beats * rng.normal()
        if features.pool_step(state, position, 60 / bpm, summary):
            beats.append((int(state["index"]), state["rhythm"].copy(), state["chroma"].copy()))
    return beats


@pytest.mark.parametrize("bpm", [60, 133, 210])
@pytest.mark.parametrize("length", [3, 4])
def test_a_repeated_bar_is_most_like_the_beat_one_bar_before_at_any_tempo(bpm, length):
    pattern = np.random.default_rng(length).random((length, features.SUMMARY), np.float32)
    similarities = pooled(pattern, bpm)[-1][1][-4 * 16 :].reshape(4, 16)
    assert list(similarities[:, :5].argmax(axis=1) + 1) == [length] * 4


def test_each_beat_is_completed_once_though_the_count_is_corrected_back_and_forth():
    pattern = np.ones((1, features.SUMMARY), np.float32)
    assert [index for index, *_ in pooled(pattern, 100, 0.03)] == list(range(1, 40))
