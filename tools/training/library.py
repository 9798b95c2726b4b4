"""The training library: which takes are recorded, and how often each kind is drawn."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from rtcue.core.units import STEP_S
from rtcue.evaluation.folder_map import FolderMap
from rtcue.files.clips import Clip
from tools.training.bar_data import Beats, draw_bar_batch, draw_sequence, pool_beats, stack
from tools.training.batches import Batch, assemble
from tools.training.passages import Passage, Shelves, compose, whole
from tools.training.takes import read_take, record_clip, record_piece

# Each kind's share of the rendered music, and of the sounds that have no beat.
_RENDERED_SHARES = {
    "mma": 0.17,
    "expressive": 0.17,
    "band": 0.14,
    "drummer": 0.12,
    "groove": 0.06,
    "pop909": 0.06,
    "drums": 0.06,
    "triple": 0.05,
    "odd_bars": 0.04,
    "half_time": 0.035,
    "breakdown": 0.035,
    "metronome": 0.03,
    "count_off": 0.02,
    "cut_on_one": 0.01,
}
_OTHER_SHARES = {"talk": 0.62, "applause": 0.16, "noise": 0.22}
_NEED_MIDI = ("groove", "pop909", "drummer", "expressive")
_RENDERED_PIECES, _OTHER_PIECES = 2700, 450
_MODEL_LABELLED_SHARE = 0.12
# The bar network would memorise the recordings sooner, so it hears more of the rendered music.
_RENDERED_FOR_BEATS, _RENDERED_FOR_BARS = 0.31, 0.45
_PASSAGES, _STEPS = 8, round(30 / STEP_S)
_SONG_BEATS = 110


@dataclass
class Library:
    """The paths of takes. A clip has a list of them, one for each version."""

    recorded: dict[str, list[list[Path]]]
    model_labelled: list[list[Path]]
    rendered: dict[str, list[Path]]
    validation: list[list[Path]]

    def digest(self) -> str:
        """Changes with any take that training draws."""
        clips = [*chain(*self.recorded.values()), *self.model_labelled, *self.rendered.values()]
        names = sorted(f"{path.parent.name}/{path.name}" for paths in clips for path in paths)
        return hashlib.sha256(" ".join(names).encode()).hexdigest()[:12]

    def music(self, rendered_share: float) -> Shelves:
        shelves = Shelves()
        # By the square root of its size, so that a small category is heard but not memorised.
        sizes = np.sqrt([len(clips) for clips in self.recorded.values()])
        for clips, size in zip(self.recorded.values(), sizes, strict=True):
            shelves.add([*chain(*clips)], (1 - rendered_share) * size / sizes.sum())
        shelves.add([*chain(*self.model_labelled)], _MODEL_LABELLED_SHARE)
        for kind, share in _RENDERED_SHARES.items():
            shelves.add(self.rendered.get(kind, []), rendered_share * share)
        return shelves

    def beat_batches(self) -> Callable[[np.random.Generator], Batch]:
        """A function that draws a batch for the beat network."""
        music, others = self.music(_RENDERED_FOR_BEATS), Shelves()
        for kind, share in _OTHER_SHARES.items():
            others.add(self.rendered[kind], share)
        return lambda rng: assemble(
            [compose(music, others, _STEPS, rng) for _ in range(_PASSAGES)], rng
        )

    def bar_batches(
        self, count: int, uses_pitch: bool, seed: int
    ) -> Callable[[np.random.Generator], Beats]:
        """The same for the bar network, from this many sequences."""
        music, rng = self.music(_RENDERED_FOR_BARS), np.random.default_rng(seed)
        return partial(
            draw_bar_batch, [draw_sequence(music, uses_pitch, rng) for _ in range(count)]
        )

    def _held_out(self) -> Iterator[tuple[str, list[Passage]]]:
        """Each held-out clip, as it is and in a poor room."""
        for name, paths in zip(("clean", "room"), zip(*self.validation, strict=True), strict=True):
            yield name, [whole(read_take(path)) for path in paths]

    def beat_validation(self) -> dict[str, list[Batch]]:
        starts = range(0, len(self.validation), _PASSAGES)
        return {
            name: [assemble([*map(_middle, passages[at : at + _PASSAGES])]) for at in starts]
            for name, passages in self._held_out()
        }

    def bar_validation(self, uses_pitch: bool) -> dict[str, list[Beats]]:
        return {
            name: [stack([pool_beats(passage, uses_pitch) for passage in passages], _SONG_BEATS)]
            for name, passages in self._held_out()
        }


def _middle(passage: Passage) -> Passage:
    start = max(len(passage.notes) - _STEPS, 0) // 2
    return passage.cut(start, start + _STEPS)


def rendered_pieces(has_midi: bool, scale: float = 1.0) -> list[tuple[str, int]]:
    """The kind and number of each piece to render."""
    counts = {kind: share * _RENDERED_PIECES for kind, share in _RENDERED_SHARES.items()}
    counts |= {kind: share * _OTHER_PIECES for kind, share in _OTHER_SHARES.items()}
    return [
        (kind, number)
        for kind, count in counts.items()
        for number in range(int(np.ceil(scale * count)))
        if has_midi or kind not in _NEED_MIDI
    ]


def _record_for_training(clip: Clip, **options) -> list[Path]:
    """A whole song needs fewer versions than a clip, since few of its excerpts are alike."""
    is_song = len(clip.read_annotation().beats_s) > _SONG_BEATS
    return record_clip(clip, versions=3 if is_song else 6, **options)


def record_library(
    training: dict[str, list[Clip]],
    model_labelled: list[Clip],
    validation: list[Clip],
    pieces: list[tuple[str, int]],
    midi: Path,
    rooms: list[Path],
    work: Path,
    seed: int,
    jobs: int,
) -> Library:
    """Record each take that the work folder lacks. `training` holds clips by category."""
    run = FolderMap(jobs).run
    options = {"folder": work / "recorded", "seed": seed, "rooms": rooms}
    record = partial(_record_for_training, **options)
    hold_out = partial(record_clip, **options | {"rooms": []}, versions=2, validation=True)
    render = partial(record_piece, **options | {"folder": work / "rendered"}, midi=midi)
    rendered = defaultdict(list)
    for (kind, _), path in run(render, pieces, "Rendering").results:
        rendered[kind].append(path)
    return Library(
        {name: run(record, clips, name).values for name, clips in training.items()},
        run(partial(record_clip, **options, versions=2), model_labelled, "Model-labelled").values,
        rendered,
        run(hold_out, validation, "Validation").values,
    )
