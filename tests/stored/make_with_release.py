"""Make one of each kind of stored file, in the working folder.

The first release runs this script, so it imports that release's modules and not today's.
"""

import json
import shutil
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from rtcue.config.calibration import Calibration, add_calibration
from rtcue.core.weights import load_weights

import rtcue
from rtcue.cli import main
from rtcue.synth import synthesise

GIG = """
format = 1
extends = "drummer"
description = "Café Müller"
transport = "manual"
tracker = {min_bpm = 80, max_bpm = 170, tightness = 0.3, lead_ms = 35, cues = ["FS18"], knn = false}
input = {source = "scarlett", channels = [7, 8], offset_ms = -12}
stage = {web_at = "127.0.0.1:8765", osc_in = "9001", midi_in = ["pedal"]}
output = [{kind = "midi", to = "digitakt", offset_ms = -4}, {kind = "osc", min_confidence = 0.6}]
song = [{name = "Opener", bpm = 124}, {name = "Waltz", beats_per_bar = 3, preset = "acoustic"}]
midi_map = [
    {control = "hold", release = "follow", note = 36, channel = 10},
    {control = "nudge -5", cc = 64, latching = true},
    {control = "preset", any_program = true},
]
"""


def run(*arguments, out="log.txt"):
    with Path(out).open("w") as file, redirect_stdout(file):
        try:
            main(arguments)
        except SystemExit as end:
            assert not end.code, arguments


def save(name, *arguments, **options):
    music = synthesise(*arguments, **options)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(name, music.samples, music.rate_hz)
    return music


def make_presets():
    Path("gig.toml").write_text(GIG, encoding="utf-8")
    for name in ("gig.toml", "default", "drummer", "dj", "acoustic", "light", "paper"):
        run("presets", name, out=f"printed_{Path(name).stem}.toml")


def make_calibration():
    add_calibration(Calibration("Scarlett 2i2 (hw:1,0)", 12.5))
    add_calibration(Calibration("Scarlett 2i2 (hw:1,0)", 31.25, "Digitakt"))


def make_weights():
    """Each shape of network, with a confidence of 0.8 throughout as the mark of the user's own."""
    for name in ("full", "small", "none"):
        shipped = load_weights(name)
        confidence = np.zeros_like(shipped.confidence)
        confidence[-1] = np.log(0.8 / 0.2)
        replace(shipped, confidence=confidence).save(Path(f"my_{name}.npz"))
        Path(f"my_{name}.toml").write_text(f'[tracker]\nnetwork = "my_{name}.npz"\n')


def make_recording():
    """Every control that reaches the tracker is used. The last two show in the beats."""
    with rtcue.Live(source="song.wav", record=Path("night"), min_bpm=50, max_bpm=150) as live:
        early = [("tempo", 120), ("range", 45, 250), ("tightness", 0.4), ("hold",), ("follow",)]
        for control in [*early, ("tap",), ("resync",), ("double",), ("half",)]:
            live.control(*control)
        live.wait(7)
        live.control("nudge", 100)
        live.control("half")
        live.wait()


def make_similarity():
    for pattern in ("house", "sixteenths"):
        for bpm in (110, 126):
            band = pattern == "house"
            name = f"music/{pattern}/{bpm}.wav"
            save(name, bpm, 12, 22050, pattern=pattern, bass=band, chords=band, seed=bpm)
    shutil.copy("music/house/126.wav", "unindexed.wav")
    run("similar", "train", "music", "--out", "mine.npz", "--jobs", "1")
    for name, flags in {"shipped": (), "mine": ("--model", "mine.npz")}.items():
        index = ("--index", f"{name}.index")
        for folder in ("music/house", "music/sixteenths"):
            run("similar", "index", folder, *index, *flags, "--jobs", "1")
        run("similar", "find", "music/house/110.wav", *index, "--json", out=f"{name}.json")


if __name__ == "__main__":
    song = save("song.wav", 120, 14, 22050, bass=True)
    Path("true_beats.json").write_text(json.dumps(song.beats_s.tolist()))
    for make in (make_presets, make_calibration, make_weights, make_similarity, make_recording):
        make()
