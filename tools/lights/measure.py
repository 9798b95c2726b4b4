"""Score the drum hits on rendered Groove MIDI, and the drops on generated tracks.

Example: python -m tools.lights.measure ../shared/corpus/midi

The hits are scored on Groove's `validation` rows, played on a kit that training never hears.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from rtcue.core.sound.drums import DRUM_NAMES, SHORTEST_GAP_S
from rtcue.live.sound_meter import SoundMeter
from tools.lights.takes import render
from tools.training.music import make_piece
from tools.training.music.kits import Kit, sampled_kit
from tools.training.music.midi_files import Groove, grooves
from tools.training.music.piece import RATE_HZ, START, VELOCITY
from tools.training.music.situations import song_with_breakdown
from tools.training.music.soundfonts import HELD_OUT, Preset

HIT_WITHIN_S = 0.025
GHOST_VELOCITY = 40 / 127
DROP_WITHIN_S = (-0.03, 0.1)
BREAKDOWN_WITHIN_S = 4.0


def onsets_s(audio: np.ndarray, hears_hits: bool = True) -> dict[str, np.ndarray]:
    """By name: how much audio had been heard when each onset was reported."""
    found = SoundMeter(RATE_HZ, hears_hits).feed(audio[:, None])
    names = (*DRUM_NAMES, "breakdown", "drop")
    return {name: np.array([x.time_s for x in found if x.name == name]) for name in names}


def count_hits(strokes: np.ndarray, heard_s: np.ndarray, delays_s: list[float]) -> Counter:
    """Each stroke takes the first hit that follows it in time. A flam is one stroke."""
    counts, unused, last_s = Counter(heard=len(heard_s)), heard_s.tolist(), -1.0
    for start_s in strokes[:, START]:
        if start_s - last_s < SHORTEST_GAP_S:
            continue
        last_s = start_s
        flam = (strokes[:, START] >= start_s) & (strokes[:, START] < start_s + SHORTEST_GAP_S)
        kind = "firm" if strokes[flam, VELOCITY].max() >= GHOST_VELOCITY else "ghost"
        counts[kind] += 1
        if found := [x for x in unused if 0 <= x - start_s <= HIT_WITHIN_S]:
            unused.remove(found[0])
            delays_s.append(found[0] - start_s)
            counts[f"{kind} found"] += 1
    return counts


def score_hits(rows: list[Groove], kits: list[Kit], is_mixed: bool) -> None:
    rng, delays_s = np.random.default_rng(0), []
    totals = {name: Counter() for name in DRUM_NAMES}
    for groove, kit in zip(rows, kits, strict=True):
        take = render(rng, groove, kit, is_mixed)
        heard = onsets_s(take.audio)
        for drum, name in enumerate(DRUM_NAMES):
            totals[name] += count_hits(take.strokes(drum), heard[name], delays_s)
    for name, c in (totals | {"both": sum(totals.values(), Counter())}).items():
        found, strokes = c["firm found"] + c["ghost found"], c["firm"] + c["ghost"]
        print(
            f"{'in a mix' if is_mixed else 'alone'}, {name}: "
            f"F {2 * found / (strokes + c['heard']):.3f} of {strokes} strokes, "
            f"precision {found / c['heard']:.3f}; without the {c['ghost']} ghost notes, "
            f"F {2 * c['firm found'] / (c['firm'] + c['heard'] - c['ghost found']):.3f}"
        )
    print(
        "  delay: median {:.0f} ms, p95 {:.0f} ms".format(*np.quantile(delays_s, (0.5, 0.95)) * 1e3)
    )


def score_drops(seeds: range, midi_folder: Path) -> None:
    counts, delays_s = Counter(), []
    for seed in seeds:
        piece, start_s, end_s = song_with_breakdown(np.random.default_rng(seed))
        if end_s > len(piece.audio) / RATE_HZ - 1:
            continue
        heard = onsets_s(piece.audio, hears_hits=False)
        late_s = heard["drop"] - end_s
        on_time_s = late_s[(late_s >= DROP_WITHIN_S[0]) & (late_s <= DROP_WITHIN_S[1])]
        delays_s += on_time_s.tolist()
        counts["tracks"] += 1
        counts["drops on time"] += len(on_time_s)
        counts["other drops"] += len(late_s) - len(on_time_s)
        since_s = heard["breakdown"] - start_s
        counts["breakdowns within 4 s"] += np.any((since_s > 0) & (since_s < BREAKDOWN_WITHIN_S))
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    print(f"  delay of a drop: median {1000 * np.median(delays_s):.0f} ms")
    pieces = (make_piece("band", seed, midi_folder).audio for seed in seeds)
    drops = sum(len(onsets_s(audio, hears_hits=False)["drop"]) for audio in pieces)
    print(f"{drops} drops in {len(seeds)} songs in which none was written")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("midi_folder", type=Path, help="the folder that holds groove/")
    midi_folder = parser.parse_args().midi_folder
    rows = [row for row in grooves(midi_folder) if row.split == "validation"]
    for is_mixed in False, True:
        score_hits(rows, [sampled_kit(Preset(HELD_OUT, 0, 0), layers=8)] * len(rows), is_mixed)
    score_drops(range(1000, 1100), midi_folder)


if __name__ == "__main__":
    main()
