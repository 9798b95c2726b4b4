"""The chain of kernels, from a block of samples to levels and onsets."""

import numpy as np

from rtcue.core.kernel import Floats, f32, kernel, layout
from rtcue.core.sound.drums import DRUM_COUNT, DRUMS, hear_drums, prepare_drums
from rtcue.core.sound.levels import LEVELS, hear_levels
from rtcue.core.sound.resonators import RESONATORS, fill_frame, prepare_resonators
from rtcue.core.sound.sections import BREAKDOWN, DROP, SECTIONS, hear_sections

LISTENER = layout(
    resonators=RESONATORS,
    drums=DRUMS,
    levels=LEVELS,
    sections=SECTIONS,
    hears_drums=np.bool_,
    strengths=(f32, DRUM_COUNT + 2),
)
"""`strengths` are those of the last frame's onsets: each drum's, a breakdown's and a drop's."""


def new_listener(rate_hz: float, hears_drums: bool) -> np.ndarray:
    listeners = np.zeros(1, LISTENER)
    listeners[0]["hears_drums"] = hears_drums
    prepare_resonators(listeners[0]["resonators"], rate_hz)
    prepare_drums(listeners[0]["drums"])
    return listeners


@kernel
def listen(listeners: Floats, block: Floats, start: int) -> int:
    """Take rows of (samples, channels) from `start` on.

    Stops after a frame with an onset, and returns the next row. Returns 0 if there was none.
    """
    e = listeners[0]
    while start < len(block):
        start, is_full = fill_frame(e.resonators, block, start)
        if is_full:
            power = e.resonators.power
            hear_levels(e.levels, power)
            if e.hears_drums:
                hear_drums(e.drums, power)
            change = hear_sections(e.sections, power)
            e.strengths[DRUM_COUNT + BREAKDOWN] = change == BREAKDOWN
            e.strengths[DRUM_COUNT + DROP] = change == DROP
            has_onset = change in (BREAKDOWN, DROP)
            for drum in range(DRUM_COUNT):
                e.strengths[drum] = e.drums.strength[drum]
                has_onset |= e.strengths[drum] > 0
            if has_onset:
                return start
    return 0
