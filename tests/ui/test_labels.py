import re

import numpy as np
import pytest

import rtcue
from rtcue.core.cues import CUE_NAMES
from rtcue.ui.labels import cue_label, with_labels


def test_no_cue_keeps_a_name_from_the_code():
    labels = [cue_label(name) for name in CUE_NAMES]
    assert not [each for each in labels if re.search(r"_|\.[a-z]|erb|mfcc|dixon|klapuri", each)]
    assert cue_label("network") == "the whole groove"
    assert cue_label("note_F#3.growth") == "note F#3"
    assert re.fullmatch(r"highs, [\d.]+ kHz", cue_label("erb_32.growth"))


@pytest.mark.parametrize(
    ("stem", "count", "first"), [("erb", 36, 3), ("dixon", 8, 1), ("scheirer", 6, 1)]
)
def test_a_tone_at_a_band_s_label_is_loudest_in_that_band(stem, count, first):
    """The lowest ERB bands lie closer together than the bins of the spectrum."""
    names = [f"{stem}_{number}" for number in range(1, count + 1)]
    for name in names[first - 1 :]:
        number, kilo = re.search(r"([\d.]+) (k?)Hz", cue_label(name)).groups()
        tone = np.sin(2 * np.pi * float(number) * (1000 if kilo else 1) * np.arange(8192) / 44100)
        assert names[rtcue.frame_features(tone, 44100, cues=names).matrix[8].argmax()] == name


def test_what_was_typed_is_not_relabelled():
    assert with_labels("bpm must be a number, not 'bpm'") == (
        "Expected tempo must be a number, not 'bpm'"
    )
