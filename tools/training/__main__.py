"""Rebuild the training data, the networks and their confidence models.

    python -m tools.training corpus/train --midi corpus/midi --work work --out rtcue/weights

Each folder holds audio with beat annotations, as for `rtcue evaluate`. A run that is stopped
carries on from what it left in the work folder. With other data or options, it trains again.
"""

import argparse
import hashlib
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from rtcue.core.model.confidence import PREDICTORS
from rtcue.core.model.features import BAND_FEATURES, FEATURE_COUNT
from rtcue.core.model.weights import SHIPPED, Weights, load_weights
from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap
from rtcue.files.clips import Clip, find_clips
from tools.training.bar_model import DILATIONS, BarNetwork
from tools.training.confidence import fit_confidence
from tools.training.fit import Recipe, fit
from tools.training.library import Library, record_library, rendered_pieces
from tools.training.losses import bar_losses, beat_losses
from tools.training.model import Network, Shape
from tools.training.rooms import split_rooms
from tools.training.takes import split_clips
from tools.training.teacher import label_clip

SHAPES = {
    "full": Shape(FEATURE_COUNT, 96, (1, 2, 4, 8), (16, 32, 64, 3, 24, 96, 6)),
    "small": Shape(BAND_FEATURES, 32, (1, 3, 9), (16, 48, 5)),
}
RECIPES = {
    "full": Recipe(batches=7_000, rate=0.006, weight_decay=0.03, dropout=0.12),
    "small": Recipe(batches=3_000, rate=0.006, weight_decay=0.03, dropout=0.02),
    "bar": Recipe(batches=1_500, rate=0.01, weight_decay=0.1, dropout=0.25),
}
_BAR_SEQUENCES = 22_000
_FEWEST_BATCHES = 20


def _recipe(name: str, effort: float) -> Recipe:
    recipe = RECIPES[name]
    return recipe._replace(batches=max(round(effort * recipe.batches), _FEWEST_BATCHES))


def _checkpoint(name: str, network: torch.nn.Module, library: Library, options) -> Path:
    """Named by all that the result depends on, so that no other run can carry on from it."""
    digest = hashlib.sha256(f"{library.digest()} {_recipe(name, options.effort)}".encode())
    for weights in network.parameters():
        digest.update(weights.detach().numpy().tobytes())
    return options.work / f"{name}-{digest.hexdigest()[:12]}.pt"


def _train_beat_network(name: str, library: Library, options: argparse.Namespace) -> Weights:
    """Weights with no bar network, whose confidence model is still to be fitted."""
    unfitted = np.zeros(len(PREDICTORS) + 1)
    if name not in SHAPES:
        return Weights((), np.zeros(0, int), 0, unfitted)
    shape = SHAPES[name]
    torch.manual_seed(options.seed)
    network = Network(shape, options.bfloat16)
    if options.start_from:
        network.start_from(load_weights(str(options.start_from / f"{name}.npz")))
    network = fit(
        network,
        beat_losses,
        library.beat_batches(),
        library.beat_validation(),
        _recipe(name, options.effort),
        _checkpoint(name, network, library, options),
        options.seed,
    )
    dilations = np.array(shape.near_dilations + shape.far_dilations)
    return Weights(network.export(), dilations, len(shape.near_dilations), unfitted)


def _with_bar_network(
    name: str, weights: Weights, library: Library, options: argparse.Namespace
) -> Weights:
    torch.manual_seed(options.seed)
    network, sequences = BarNetwork(), int(np.ceil(options.effort * _BAR_SEQUENCES))
    network = fit(
        network,
        bar_losses,
        library.bar_batches(sequences, weights.uses_pitch, options.seed),
        library.bar_validation(weights.uses_pitch),
        _recipe("bar", options.effort),
        _checkpoint("bar", network, library, options).with_suffix(f".{name}.pt"),
        options.seed,
    )
    return replace(weights, bar_layers=network.export(), bar_dilations=np.array(DILATIONS))


def _model_labelled(options: argparse.Namespace) -> list[Clip]:
    teacher = str(options.start_from / "full.npz") if options.start_from else "full"
    label = partial(label_clip, folder=options.work / "model-labelled", network=teacher)
    clips = [clip for folder in options.unlabelled for clip in find_clips(folder)]
    return [clip for clip in FolderMap(options.jobs).run(label, clips, "Labelling").values if clip]


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m tools.training",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    add = parser.add_argument
    add("folders", type=Path, nargs="+", help="annotated audio")
    add("--unlabelled", type=Path, nargs="+", default=[], help="music for hindsight to label")
    add("--midi", type=Path, help="holds groove/ and pop909/, to render as well")
    add("--rooms", type=Path, help="measured room responses; a third is kept for reporting")
    add("--start-from", type=Path, help="a folder of weights to go on training")
    add("--work", type=Path, required=True, help="for takes and checkpoints")
    add("--out", type=Path, required=True, help="for the weights files")
    add("--weights", nargs="+", choices=SHIPPED, default=SHIPPED)
    add("--effort", type=float, default=1.0, help="scales the batches and the rendered music")
    add("--bfloat16", action="store_true", help="faster, if the CPU has it")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=0, help="cores to record on; 0 for all")
    return parser.parse_args(arguments)


def main(arguments: list[str] | None = None) -> None:
    options = _parse(arguments)
    # These matrices are too small to share between cores, and one core gives one result.
    torch.set_num_threads(1)
    training, validation = defaultdict(list), []
    for folder in options.folders:
        kept, held_out = split_clips([clip for clip in find_clips(folder) if clip.annotations])
        validation += held_out
        for clip in kept:
            training[str(folder / clip.category)].append(clip)
    if not validation:
        raise RtcueError("too few clips to hold some out: give four songs or more in a folder")
    library = record_library(
        training,
        _model_labelled(options),
        validation,
        rendered_pieces(bool(options.midi), options.effort),
        options.midi or Path(),
        split_rooms(options.rooms)[0] if options.rooms else [],
        options.work,
        options.seed,
        options.jobs,
    )
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.weights:
        weights = _train_beat_network(name, library, options)
        if weights.layers:
            weights = _with_bar_network(name, weights, library, options)
        fit_confidence(name, weights, validation).save(options.out / f"{name}.npz")


if __name__ == "__main__":
    try:
        main()
    except RtcueError as error:
        sys.exit(str(error))
