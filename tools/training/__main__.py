"""Rebuild the training data, the networks and their confidence models.

    python -m tools.training corpus/train --midi corpus/midi --work work --out rtcue/weights

Each folder holds audio with beat annotations, as for `rtcue evaluate`. A run that is stopped
carries on from what it left in the work folder.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch

from rtcue.core.model.confidence import PREDICTORS
from rtcue.core.model.features import BAND_FEATURES, FEATURE_COUNT
from rtcue.core.model.weights import SHIPPED, Weights
from rtcue.errors import RtcueError
from rtcue.files.clips import find_clips
from tools.training.confidence import fit_confidence
from tools.training.fit import fit
from tools.training.library import batch_drawer, record_library, validation_batches
from tools.training.model import Network, Shape
from tools.training.takes import split_clips

_SHAPES = {
    "full": Shape(FEATURE_COUNT, 96, (1, 2, 4, 8), (16, 32, 64, 3, 24)),
    "small": Shape(BAND_FEATURES, 32, (1, 3, 9), (16, 48, 5)),
}
_BATCHES = {"full": 15_000, "small": 6_000}
_FEWEST_BATCHES = 100
_DROPOUT = {"full": 0.1, "small": 0.02}


def _train(name: str, work: Path, seed: int, effort: float, bfloat16: bool) -> Weights:
    """Weights whose confidence model is still to be fitted."""
    unfitted = np.zeros(len(PREDICTORS) + 1)
    if name not in _SHAPES:
        return Weights((), np.zeros(0, int), 0, unfitted)
    shape = _SHAPES[name]
    torch.manual_seed(seed)
    network = fit(
        Network(shape, _DROPOUT[name], bfloat16),
        batch_drawer(work),
        validation_batches(work),
        max(round(effort * _BATCHES[name]), _FEWEST_BATCHES),
        work / f"{name}.pt",
        seed,
    )
    dilations = np.array(shape.near_dilations + shape.far_dilations)
    return Weights(network.export(), dilations, len(shape.near_dilations), unfitted)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m tools.training",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("folders", type=Path, nargs="+", help="annotated audio")
    parser.add_argument("--midi", type=Path, help="holds groove/ and pop909/, to render as well")
    parser.add_argument("--work", type=Path, required=True, help="for takes and checkpoints")
    parser.add_argument("--out", type=Path, required=True, help="for the weights files")
    parser.add_argument("--weights", nargs="+", choices=SHIPPED, default=SHIPPED)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the number of batches")
    parser.add_argument("--bfloat16", action="store_true", help="faster, if the CPU has it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=0, help="cores to record on; 0 for all")
    options = parser.parse_args()
    # These matrices are too small to share between cores, and one core gives one result.
    torch.set_num_threads(1)
    clips = [clip for folder in options.folders for clip in find_clips(folder) if clip.annotations]
    training, validation = split_clips(clips)
    if not validation:
        raise RtcueError("too few clips to hold some out: give four songs or more in a folder")
    work = options.work / f"seed-{options.seed}"
    record_library(training, validation, options.midi, work, options.seed, options.jobs)
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.weights:
        weights = _train(name, work, options.seed, options.effort, options.bfloat16)
        fit_confidence(name, weights, validation).save(options.out / f"{name}.npz")


if __name__ == "__main__":
    try:
        main()
    except RtcueError as error:
        sys.exit(str(error))
