"""A picture of a replay: level and beats, tempo, confidence, and the weights of any cues."""

import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rtcue.evaluation.replay import Replay
from rtcue.files.audio import BLOCK_FRAMES, AudioFile

_SHOWN_CUES = 16
_LEVELS = 1000
_LEVELS_DB = (-70, 0)
# More lines than this would only fill the panel.
_MOST_LINES = 400


def write_plot(replay: Replay, path: Path) -> None:
    figure = Figure((12, 8), layout="constrained")
    heights = [2, 2, 1.5, 4] if replay.statuses else [2, 2, 1.5]
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    level, tempo, confidence = panels[:3]
    title = "".join(letter if letter.isprintable() else "?" for letter in replay.audio_path.name)
    figure.suptitle(title, parse_math=False)
    _draw_level_and_beats(level, replay)
    times_s = [beat.time_s for beat in replay.beats]
    tempo.plot(times_s, [beat.bpm for beat in replay.beats], ".", markersize=4)
    slowest, fastest = tempo.get_ylim()
    tempo.set(ylabel="tempo (BPM)", ylim=(max(slowest - 2, 0), fastest + 2))
    confidence.plot(times_s, [beat.confidence for beat in replay.beats], ".", markersize=4)
    confidence.set(ylabel="confidence", ylim=(-0.05, 1.05))
    if replay.statuses:
        _draw_cues(panels[-1], replay)
    panels[-1].set(xlabel="time (s)", xlim=(0, replay.duration_s))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(path, dpi=110)


def _levels_db(replay: Replay) -> tuple[np.ndarray, np.ndarray]:
    """Times, and the peak level that the tracker heard or else that of the file."""
    if replay.statuses:
        times_s, levels_db = np.array([(each.time_s, each.level_db) for each in replay.statuses]).T
        return times_s, levels_db
    with AudioFile(replay.audio_path) as audio:
        block_frames = int(np.clip(replay.duration_s * audio.rate_hz / _LEVELS, 256, BLOCK_FRAMES))
        peaks = [np.abs(np.nan_to_num(block)).max() for block in audio.blocks(block_frames)]
    return np.linspace(0, replay.duration_s, len(peaks)), 20 * np.log10(np.maximum(peaks, 1e-6))


def _draw_level_and_beats(axes: Axes, replay: Replay) -> None:
    times_s, levels_db = _levels_db(replay)
    axes.fill_between(times_s, _LEVELS_DB[0], levels_db, color="0.85")
    for label, colour, is_downbeat in (("beat", "C0", False), ("downbeat", "C3", True)):
        beats_s = [beat.time_s for beat in replay.beats if (beat.beat_in_bar == 1) == is_downbeat]
        top_db = _LEVELS_DB[1] if len(replay.beats) <= _MOST_LINES else -62 + 4 * is_downbeat
        axes.vlines(beats_s, _LEVELS_DB[0], top_db, colour, linewidth=0.8, label=label)
    axes.set(ylabel="level (dBFS)", ylim=_LEVELS_DB)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)


def _draw_cues(axes: Axes, replay: Replay) -> None:
    weights = [dict(status.cues) for status in replay.statuses]
    totals: Counter[str] = Counter()
    for each in weights:
        totals.update(each)
    names = [name for name, _ in totals.most_common(_SHOWN_CUES)]
    axes.set_yticks(np.arange(len(names)) + 0.5, names, fontsize=8)
    if names:
        rows = [[each.get(name, 0) for each in weights] for name in names]
        extent = (0, replay.statuses[-1].time_s, len(names), 0)
        image = axes.imshow(rows, aspect="auto", extent=extent, vmin=0, interpolation="nearest")
        axes.figure.colorbar(image, ax=axes, label="share of the weight", pad=0.01)
