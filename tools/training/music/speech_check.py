"""Count the false beats that the live tracker gives on real speech that training never hears.

Example: python -m tools.training.music.speech_check --minutes 20
"""

import argparse

import numpy as np

import rtcue
from tools.training.music.piece import RATE_HZ, pick
from tools.training.music.speech import HELD_OUT_SPEECH, read_line, recordings


def minute_of_talk(seed: int) -> np.ndarray:
    """Czech lines in a random order, with the pauses of a conversation."""
    rng, paths = np.random.default_rng(seed), recordings(*HELD_OUT_SPEECH)
    talk = np.zeros(0, np.float32)
    while len(talk) < 60 * RATE_HZ:
        pause = np.zeros(round(rng.uniform(0.1, 0.8) * RATE_HZ), np.float32)
        talk = np.concatenate([talk, read_line(pick(rng, paths)), pause])
    return talk[: 60 * RATE_HZ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20, help="each is heard by a new tracker")
    parser.add_argument("--preset", default="default", help="a preset's name or file")
    arguments = parser.parse_args()
    counts = [
        len(rtcue.Tracker(RATE_HZ, arguments.preset).process(minute_of_talk(seed)))
        for seed in range(arguments.minutes)
    ]
    print(
        f"{np.mean(counts):.1f} false beats a minute; "
        f"{np.count_nonzero(counts)} of {len(counts)} minutes had some"
    )


if __name__ == "__main__":
    main()
