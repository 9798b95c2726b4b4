"""A breakdown is music that goes on without its kick and bass. The drop is their return."""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, layout
from rtcue.core.sound.resonators import BANDS, CENTRES_HZ, FRAME_S

NO_CHANGE, BREAKDOWN, DROP = -1, 0, 1

_BASS_BANDS = int(np.searchsorted(CENTRES_HZ, 90))
_SMOOTHING = f32(FRAME_S / 0.02)
_PEAK_DECAY = f32(np.exp(-FRAME_S / 12.0))
# Shares of the recent peak power.
_BASS_IS_THERE, _BASS_IS_BACK, _SILENT = f32(0.06), f32(0.12), f32(3e-4)
# Speech and small instruments put less than this share of their power in the bass.
_LEAST_BASS = f32(0.03)
_GROOVE_FRAMES = round(5.0 / FRAME_S)
# This is over a bar at most dance tempi, so a fill or a stop is no breakdown.
_GAP_FRAMES = round(2.5 / FRAME_S)
_SONG_END_FRAMES = round(2.4 / FRAME_S)
_LONGEST_FRAMES = round(120 / FRAME_S)

SECTIONS = layout(
    bass=f32,
    bass_peak=f32,
    peak=f32,
    groove_frames=np.int64,
    bassless_frames=np.int64,
    silent_frames=np.int64,
    is_in_breakdown=np.bool_,
)


@inner_kernel
def hear_sections(s: Record, power: Floats) -> int:
    """Take a frame, and say whether a section begins with it."""
    bass = total = f32(1e-20)
    for b in range(BANDS):
        total += power[b]
    for b in range(_BASS_BANDS):
        bass += power[b]
    s.bass += _SMOOTHING * (bass - s.bass)
    # The groove's level is kept through a breakdown, to know its return by.
    decay = f32(1) if s.is_in_breakdown else _PEAK_DECAY
    s.bass_peak, s.peak = max(s.bass, s.bass_peak * decay), max(total, s.peak * decay)
    s.silent_frames = s.silent_frames + 1 if total < _SILENT * s.peak else 0
    needed = s.bass_peak * (_BASS_IS_BACK if s.is_in_breakdown else _BASS_IS_THERE)
    if s.bass > needed and s.bass_peak > _LEAST_BASS * s.peak:
        s.groove_frames += 1 + s.bassless_frames * (s.bassless_frames < _GAP_FRAMES)
        s.bassless_frames = 0
        was_in_breakdown, s.is_in_breakdown = s.is_in_breakdown, False
        return DROP if was_in_breakdown else NO_CHANGE
    s.bassless_frames += 1
    if s.silent_frames > _SONG_END_FRAMES or s.bassless_frames > _LONGEST_FRAMES:
        s.groove_frames, s.is_in_breakdown = 0, False
    elif s.bassless_frames >= _GAP_FRAMES and s.silent_frames == 0:
        has_grooved, s.groove_frames = s.groove_frames >= _GROOVE_FRAMES, 0
        if has_grooved:
            s.is_in_breakdown = True
            return BREAKDOWN
    return NO_CHANGE
