"""Score the tracker in the measured rooms that training never uses.

python -m tools.training.room_check corpus/check corpus/rooms
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.signal import oaconvolve

from rtcue.config.preset import load_preset
from rtcue.evaluation.evaluate import track_and_score
from rtcue.files.audio import read_mono
from rtcue.files.clips import find_clips
from tools.training.rooms import read_response, split_rooms


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.training.room_check", description=__doc__)
    parser.add_argument("folder", type=Path, help="annotated audio")
    parser.add_argument("rooms", type=Path, help="measured room responses")
    parser.add_argument("--preset", default="default")
    options = parser.parse_args()
    settings, rooms = load_preset(options.preset).tracker, split_rooms(options.rooms)[1]
    scores = []
    for number, clip in enumerate(find_clips(options.folder)):
        (dry, rate_hz), truth = read_mono(clip.audio), clip.read_annotation()
        wet = oaconvolve(dry, read_response(rooms[number % len(rooms)], rate_hz))[: len(dry)]
        scores.append(
            [track_and_score([x], rate_hz, truth, settings).measures["F"] for x in (dry, wet)]
        )
    dry_f, wet_f = np.mean(scores, axis=0)
    print(f"{len(scores)} clips, taking {len(rooms)} rooms in turn")
    print(f"F {dry_f:.3f} as recorded and {wet_f:.3f} in the rooms: a loss of {dry_f - wet_f:.3f}")


if __name__ == "__main__":
    main()
