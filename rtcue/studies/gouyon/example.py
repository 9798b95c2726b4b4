"""The paper's Figure 2: a few seconds of a piece, with the instances taken from it."""

from itertools import islice

import numpy as np

from rtcue.core.units import HOP_S
from rtcue.evaluation.features import frame_features
from rtcue.files.audio import AudioFile
from rtcue.files.clips import Clip
from rtcue.studies.gouyon.instances import REACH_FRAMES
from rtcue.studies.gouyon.piece import places_in
from rtcue.studies.plots import new_figure, to_svg

_CUES = ("energy", "klapuri_4", "phase_deviation", "mfcc_1.rise")
_BEATS = 6


def _outline(clip: Clip, start_s: float, end_s: float) -> np.ndarray:
    """Times, and the lowest and highest sample around each, without holding the whole piece."""
    with AudioFile(clip.audio) as audio:
        size = round(HOP_S * audio.rate_hz)
        block_s = size / audio.rate_hz
        blocks = islice(enumerate(audio.blocks(size)), int(start_s / block_s), int(end_s / block_s))
        return np.transpose([((n + 0.5) * block_s, part.min(), part.max()) for n, part in blocks])


def example_plot(clip: Clip, seed: int) -> bytes:
    features = frame_features(clip.audio, cues=_CUES)
    places = places_in(clip, len(features.matrix), seed)["paper"]
    first = max(len(places.beats) - _BEATS, 0) // 2
    beats = places.beats[first : first + _BEATS]
    non_beats = places.non_beats[first : first + _BEATS - 1]
    on_beats, off_beats = places._replace(beats=beats, non_beats=non_beats).values(features.matrix)
    frames = np.arange(beats[0] - REACH_FRAMES, beats[-1] + REACH_FRAMES + 1)
    with new_figure(9, 6) as figure:
        sound, *rows = figure.subplots(1 + len(_CUES), sharex=True)
        sound.fill_between(*_outline(clip, frames[0] * HOP_S, frames[-1] * HOP_S), color="grey")
        for column, axes in enumerate(rows):
            axes.plot(frames * HOP_S, features.matrix[frames, column], color="grey", linewidth=1)
            axes.plot(beats * HOP_S, on_beats[:, column], "o", label="beat")
            axes.plot(non_beats * HOP_S, off_beats[:, column], "s", label="non-beat")
        reach = REACH_FRAMES + 0.5
        for axes, name in zip((sound, *rows), ("audio", *_CUES), strict=True):
            axes.set_ylabel(name, rotation=0, ha="right")
            axes.set_yticks([])
            for beat in beats:
                axes.axvspan((beat - reach) * HOP_S, (beat + reach) * HOP_S, alpha=0.12)
        rows[-1].set_xlabel("seconds")
        figure.legend(*rows[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
        return to_svg(figure)
