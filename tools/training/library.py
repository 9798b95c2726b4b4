"""The training library: which takes are recorded, and how often each kind is drawn."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from rtcue.evaluation.folder_map import FolderMap
from rtcue.files.clips import Clip
from tools.training.batches import Batch, Shelves, assemble, compose, whole
from tools.training.takes import read_takes, record_clip, record_piece

_VERSIONS_OF_A_CLIP = 8
_PIECES = {
    "band": 1300,
    "groove": 500,
    "pop909": 400,
    "drums": 700,
    "talk": 250,
    "applause": 120,
    "noise": 150,
}
_NEED_MIDI = ("groove", "pop909")
_RECORDED_SHARE = 0.6
_RENDERED_ODDS = {"band": 0.45, "groove": 0.2, "pop909": 0.13, "drums": 0.22}
_OTHER_ODDS = {"talk": 0.45, "applause": 0.25, "noise": 0.3}
_PASSAGES, _STEPS = 12, 704
_LONGEST_VALIDATION_STEPS = 1400


def record_library(
    training: list[Clip],
    validation: list[Clip],
    midi: Path | None,
    work: Path,
    seed: int,
    jobs: int,
) -> None:
    """Record each take that the work folder lacks."""
    pieces = [
        (kind, number)
        for kind, count in _PIECES.items()
        for number in range(count)
        if midi or kind not in _NEED_MIDI
    ]
    record = partial(record_clip, seed=seed)
    for label, items, function in [
        ("recorded", training, partial(record, versions=_VERSIONS_OF_A_CLIP, validation=False)),
        ("validation", validation, partial(record, versions=2, validation=True)),
        ("rendered", pieces, partial(record_piece, seed=seed, midi=midi or Path())),
    ]:
        FolderMap(jobs).run(partial(function, folder=work / label), items, label.capitalize())


def batch_drawer(work: Path) -> Callable[[np.random.Generator], Batch]:
    recorded = {f"recorded {name}": takes for name, takes in read_takes(work / "recorded").items()}
    rendered = read_takes(work / "rendered")
    # By the square root of its length, so that a small category is heard but not learnt by heart.
    odds = {name: sum(len(take.notes) for take in takes) ** 0.5 for name, takes in recorded.items()}
    odds = {name: _RECORDED_SHARE * size / sum(odds.values()) for name, size in odds.items()}
    odds |= {k: (1 - _RECORDED_SHARE) * v for k, v in _RENDERED_ODDS.items() if k in rendered}
    music, others = Shelves(recorded | rendered, odds), Shelves(rendered, _OTHER_ODDS)
    return lambda rng: assemble(
        [compose(music, others, _STEPS, rng) for _ in range(_PASSAGES)], rng
    )


def validation_batches(work: Path) -> dict[str, list[Batch]]:
    """The held-out clips as they are, and in a poor room."""
    steps = _LONGEST_VALIDATION_STEPS
    passages = [
        whole(take._replace(bands=take.bands[: 2 * steps], notes=take.notes[:steps]))
        for takes in read_takes(work / "validation").values()
        for take in takes
    ]
    return {
        name: [assemble(part[i : i + _PASSAGES]) for i in range(0, len(part), _PASSAGES)]
        for name, part in [("clean", passages[::2]), ("room", passages[1::2])]
        if part
    }
