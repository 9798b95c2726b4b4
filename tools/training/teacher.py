"""Model-labelled music: the beats that hindsight finds in unlabelled audio, where it is sure."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from rtcue.config.tracker import TrackerSettings
from rtcue.core.model.weights import weights_path
from rtcue.files.clips import Clip
from rtcue.hindsight.mapping import map_beats
from tools.training.takes import read_audio

_SURE = 0.85
_JUDGED_BEATS = 17
# A gap in the labels must be this wide, or training would take it for one slow beat.
_GAP_BEATS = 9
_LEAST_SURE_SHARE = 0.5
_FEWEST_BEATS = 32


def label_clip(clip: Clip, folder: Path, network: str) -> Clip | None:
    """The clip with an annotation in the folder, or None if too little of it is sure."""
    source = hashlib.sha256(clip.audio.read_bytes() + weights_path(network).read_bytes())
    path = folder / f"{source.hexdigest()[:16]}.beats"
    if not path.exists():
        beats = map_beats(*read_audio(clip.audio), TrackerSettings(network=network))
        confidence = uniform_filter1d([beat.confidence for beat in beats], _JUDGED_BEATS)
        is_sure = minimum_filter1d(confidence, _GAP_BEATS) > _SURE
        is_sure &= is_sure.sum() >= max(_LEAST_SURE_SHARE * len(beats), _FEWEST_BEATS)
        rows = [f"{beats[i].time_s:.4f}\t{beats[i].beat_in_bar}\n" for i in np.flatnonzero(is_sure)]
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(rows))
    return replace(clip, annotations=(path,), rival=None) if path.stat().st_size else None
