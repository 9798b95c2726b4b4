"""Beat-synchronous features: what sounded during one beat, and how like the last few it was.

At one vector a beat, several bars are a short sequence, and a pattern looks the same at any tempo.
"""

import numpy as np

from rtcue.core.kernel import Floats, Record, f32, inner_kernel, kernel, layout
from rtcue.core.model.features import LEVEL, NOTE_ONSETS, REGISTERS, RISE
from rtcue.core.spectrum import BASS_NOTES, LOWEST_BASS_NOTE, SEMITONES
from rtcue.core.vector import copy, dot

# A sound shows most in a step that ends this long after it starts.
_DELAY_S = 0.02
_SUBDIVISIONS = 4
# The ERB bands in groups, which are narrow where a kick differs from a bass.
_GROUP_EDGES = np.array([0, 1, 2, 4, 7, 11, 16, 22, 27, 32])
_GROUPS = len(_GROUP_EDGES) - 1
_BASS_REGISTERS = 3
_LOWEST_TREBLE = 12
_LAGS = 16
_USUAL_RATE = 0.1
_NO_BEAT = -(2**62)

# A step's summary: the onset strength of each group and of low and high notes, the level of each
# group, and the chroma of the bass and of the rest.
_STEP_LEVELS = _GROUPS + 2
_STEP_CHROMA = _STEP_LEVELS + _GROUPS
SUMMARY = _STEP_CHROMA + 24

# The parts of a beat's vector: onset strength and level by subdivision, then the chroma of the
# bass and of the rest, each early and late in the beat.
_ONSETS = _SUBDIVISIONS * _STEP_LEVELS
_SOUND = _ONSETS + _SUBDIVISIONS * _GROUPS
_CHROMA = 4 * 12
_PART_EDGES = np.array([0, _ONSETS, _SOUND, _SOUND + 24, _SOUND + _CHROMA])
_PARTS = len(_PART_EDGES) - 1

RHYTHM_FEATURES = _SOUND + _PARTS * _LAGS
"""Those that do not depend on the key: onsets, levels, and each part's similarity by lag."""
CHROMA_ROWS = 12
"""Bass and treble: early and late in this beat, the two beats before, the last bar, and the key."""

BEAT_FEATURES = layout(
    rhythm=(f32, RHYTHM_FEATURES),
    chroma=(f32, (CHROMA_ROWS, 12)),
    sums=(f32, _SOUND + _CHROMA),
    steps=(f32, _SUBDIVISIONS),
    usual=(f32, _SOUND + _CHROMA),
    deviation=(f32, _SOUND + _CHROMA),
    past=(f32, (_LAGS, _SOUND + _CHROMA)),
    open_index=np.int64,  # The beat that `sums` is of.
    index=np.int64,  # The beat that `rhythm` and `chroma` are of.
    beats=np.int64,
)


@kernel
def summarise_bands(features: Floats, summary: Floats) -> None:
    """Write the onset strengths and levels of a step, from the beat network's features."""
    for group in range(_GROUPS):
        first, end = _GROUP_EDGES[group], _GROUP_EDGES[group + 1]
        rise, level = f32(0), f32(0)
        for band in range(first, end):
            rise += features[RISE + band]
            level += features[LEVEL + band]
        summary[group] = rise / f32(end - first)
        summary[_STEP_LEVELS + group] = level / f32(end - first)
    for column in range(_STEP_CHROMA, SUMMARY):
        summary[column] = 0
    summary[_GROUPS] = summary[_GROUPS + 1] = 0


@kernel
def summarise_pitch(
    features: Floats, semitone_power: Floats, bass_power: Floats, summary: Floats
) -> None:
    """Add a step's note onsets and chroma, after `summarise_bands`."""
    for register in range(REGISTERS):
        at = _GROUPS + (register >= _BASS_REGISTERS)
        summary[at] = max(summary[at], features[NOTE_ONSETS + REGISTERS + register])
    bass, treble = summary[_STEP_CHROMA:], summary[_STEP_CHROMA + 12 :]
    for note in range(BASS_NOTES):
        bass[(LOWEST_BASS_NOTE + note) % 12] += np.sqrt(bass_power[note])
    for octave in range(_LOWEST_TREBLE, SEMITONES, 12):
        for pitch in range(12):
            treble[pitch] += np.sqrt(semitone_power[octave + pitch])


@inner_kernel
def _add_step(b: Record, subdivision: int, summary: Floats) -> None:
    onsets = b.sums[subdivision * _STEP_LEVELS :]
    for i in range(_STEP_LEVELS):
        onsets[i] = max(onsets[i], summary[i])
    for group in range(_GROUPS):
        b.sums[_ONSETS + subdivision * _GROUPS + group] += summary[_STEP_LEVELS + group]
    b.steps[subdivision] += 1
    # The window for pitch is long, so in the first subdivision it still holds the last chord.
    if subdivision:
        chroma = b.sums[_SOUND + 12 * (subdivision == _SUBDIVISIONS - 1) :]
        for pitch in range(12):
            chroma[pitch] += summary[_STEP_CHROMA + pitch]
            chroma[24 + pitch] += summary[_STEP_CHROMA + 12 + pitch]


@inner_kernel
def _open_beat(b: Record, index: int) -> None:
    b.open_index = index
    for i in range(len(b.sums)):
        b.sums[i] = 0
    for i in range(_SUBDIVISIONS):
        b.steps[i] = 0


@inner_kernel
def forget_beats(b: Record) -> None:
    _open_beat(b, _NO_BEAT)
    b.beats = 0
    for row in range(CHROMA_ROWS):
        for pitch in range(12):
            b.chroma[row, pitch] = 0


@inner_kernel
def _normalise(b: Record) -> None:
    """Levels become means. Each chroma loses its mean, and noise then leaves little of it."""
    for i in range(_SOUND - _ONSETS):
        b.sums[_ONSETS + i] /= max(b.steps[i // _GROUPS], f32(1))
    for first in range(_SOUND, _SOUND + _CHROMA, 12):
        chroma = b.sums[first:]
        length, total = np.sqrt(dot(chroma, chroma, 12)) + f32(1e-12), f32(0)
        for pitch in range(12):
            total += chroma[pitch]
        gain = f32(3 if first < _SOUND + 24 else 6) / length
        for pitch in range(12):
            chroma[pitch] = gain * (chroma[pitch] - total / f32(12))


@inner_kernel
def _compare_with_past(b: Record) -> None:
    """The cosine between each part of this beat and of each earlier one, less what is usual."""
    for lag in range(_LAGS):
        past = b.past[(b.beats - 1 - lag) % _LAGS]
        for part in range(_PARTS):
            shared, own, other = f32(0), f32(0.3), f32(0.3)
            for i in range(_PART_EDGES[part], _PART_EDGES[part + 1]):
                now, then = b.deviation[i], past[i] - b.usual[i]
                shared, own, other = shared + now * then, own + now * now, other + then * then
            cosine = shared / np.sqrt(own * other) if lag < b.beats else f32(0)
            b.rhythm[_SOUND + part * _LAGS + lag] = 2 * cosine


@inner_kernel
def _close_beat(b: Record) -> None:
    _normalise(b)
    rate = f32(max(_USUAL_RATE, 1 / (b.beats + 1)))
    for i in range(len(b.sums)):
        b.usual[i] += rate * (b.sums[i] + f32(1e-6) - b.usual[i])
        b.deviation[i] = b.sums[i] - b.usual[i]
    for i in range(_SOUND):
        b.rhythm[i] = b.sums[i] - 1 if i < _ONSETS else 3 * b.deviation[i]
    _compare_with_past(b)
    for voice in range(2):
        rows, now = b.chroma[6 * voice :], b.sums[_SOUND + 24 * voice :]
        for pitch in range(12):
            rows[4, pitch] += f32(0.4) * (rows[3, pitch] + f32(1e-6) - rows[4, pitch])
            rows[3, pitch], rows[2, pitch] = rows[2, pitch], (rows[0, pitch] + rows[1, pitch]) / 2
            rows[0, pitch], rows[1, pitch] = now[pitch], now[12 + pitch]
            rows[5, pitch] += rate * f32(0.5) * (now[pitch] + now[12 + pitch] - rows[5, pitch])
    copy(b.sums, b.past[b.beats % _LAGS], len(b.sums))
    b.index, b.beats = b.open_index, b.beats + 1


@kernel
def pool_step(b: Record, beats: float, period_s: float, summary: Floats) -> bool:
    """Add a step that ended this many beats into the count. True if that completed a beat.

    A beat's span starts an eighth of a beat early, so that it holds an attack that is rushed.
    """
    count = int(np.floor(_SUBDIVISIONS * (beats - _DELAY_S / period_s) + 0.5))
    index, subdivision = count // _SUBDIVISIONS, count % _SUBDIVISIONS
    is_complete = index == b.open_index + 1 and b.steps[0] > 0
    if is_complete:
        _close_beat(b)
    # A correction may move the count back a little. Such a step belongs to a beat that is closed.
    if index == b.open_index - 1 and subdivision == _SUBDIVISIONS - 1:
        return False
    if index != b.open_index:
        _open_beat(b, index)
    _add_step(b, subdivision, summary)
    return is_complete
