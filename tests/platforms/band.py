"""`python -m tests.platforms.band FILE` writes the music that an emulated system's input hears."""

import sys

import soundfile

from rtcue.synth import synthesise

BPM = 124

if __name__ == "__main__":
    # A whole number of bars, so that it can be played in a loop.
    music = synthesise(BPM, 64 * 4 * 60 / BPM, 48000, bass=True)
    soundfile.write(sys.argv[1], music.samples[:, None].repeat(2, axis=1), music.rate_hz)
