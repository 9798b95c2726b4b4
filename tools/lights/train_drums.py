"""Train the network that hears kick and snare, and write rtcue/core/sound/drums.npz.

Example: python -m tools.lights.train_drums ../shared/corpus/midi

It uses the `train` rows of Groove MIDI, and never the kit that `tools.lights.measure` plays.
"""

import argparse
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numba
import numpy as np
import torch
from scipy.signal import fftconvolve

from rtcue.core.kernel import Floats, Record, new_record
from rtcue.core.sound import drums
from rtcue.core.sound.resonators import RESONATORS, fill_frame, prepare_resonators
from rtcue.synth import drum_sound
from tools.lights.takes import Take, render
from tools.training.music import make_piece
from tools.training.music.drum_sounds import tone
from tools.training.music.groove import training_grooves
from tools.training.music.hydrogen import any_kit
from tools.training.music.kits import HAT, KICK, SNARE, STICK, TOMS, Kit, synthesised_kit
from tools.training.music.piece import (
    KEY,
    RATE_HZ,
    START,
    VELOCITY,
    Random,
    gain,
    log_uniform,
    pick,
)
from tools.training.music.signals import add, band_pass, played_at, unit_peak

# A hit is wanted in the frames that end this long after the stroke. Those just before and after
# are left out of the loss.
_WANTED_S, _UNSCORED_S = (0.010, 0.018), (0.0, 0.03)
_DRUMLESS_KINDS = ("talk", "expressive", "pop909", "applause")
_BATCH = 512
# Most frames without a stroke are left out, so the network's odds are too high by about this
# logit. It was chosen on other renderings of the `train` rows.
_THRESHOLD = 1.25


@numba.njit
def _extract(bank: Record, state: Record, block: Floats, out: Floats) -> None:
    start = 0
    for frame in range(len(out)):
        start, _ = fill_frame(bank, block, start)
        drums.extract_drum_features(state, bank.power)
        for i in range(drums.FEATURE_COUNT):
            out[frame, i] = state.features[i]


def _as_heard(rng: Random, audio: np.ndarray) -> np.ndarray:
    """Through some microphone, and now and then in a noisy room."""
    if rng.random() < 0.3:
        times_s = np.arange(RATE_HZ // 2) / RATE_HZ
        tail = rng.normal(size=len(times_s)) * np.exp(-times_s / log_uniform(rng, 0.03, 0.2))
        tail *= gain(rng.uniform(-18, -2)) / np.linalg.norm(tail)
        audio = audio + fftconvolve(audio, tail.astype(np.float32))[: len(audio)]
    if rng.random() < 0.5:
        audio = band_pass(audio, log_uniform(rng, 20, 110), log_uniform(rng, 3500, 10000))
    noise = rng.standard_normal(len(audio), np.float32) * gain(rng.uniform(-110, -50))
    return ((audio + noise) * gain(rng.uniform(-25, 5))).astype(np.float32)


def _hybrid_kit(rng: Random) -> Kit:
    """The training kits hold few snares and kicks, so each is retuned and blended with another."""
    own, other = any_kit(rng), any_kit(rng, 0.5)
    speeds, shares = 2 ** rng.normal(0, 0.2, 128), rng.random(128) * (rng.random(128) < 0.6)
    centres_hz, boosts = 2 ** rng.uniform(7, 12.5, 128), 4 ** rng.normal(0, 0.7, 128) - 1

    @cache
    def sound(key: int, layer: int) -> np.ndarray:
        first, second = (kit(key, (layer + 0.5) / 3) for kit in (own, other))
        if key not in (KICK, SNARE, STICK) or min(len(first), len(second)) < 64:
            return first
        blend = played_at(first, speeds[key]) * np.float32(1 - shares[key] / 2)
        add(blend, second.astype(np.float32), 0, shares[key])
        peak = np.abs(blend).max()
        blend += boosts[key] * band_pass(blend, centres_hz[key] / 1.7, centres_hz[key] * 1.7)
        return unit_peak(blend) * peak

    return lambda key, velocity: sound(key, min(int(velocity * 3), 2))


def _machine_kit(rng: Random) -> Kit:
    """Its kick falls from a tom's pitch, as a drum machine's does, and so it has no toms."""
    plain = synthesised_kit(rng)
    sounds = {
        key: played_at(drum_sound(name, RATE_HZ, rng), 2 ** rng.normal(0, 0.15))
        for key, name in {KICK: "kick", SNARE: "snare", HAT: "hat"}.items()
        if rng.random() < 0.6
    }
    swept = tone(rng, rng.uniform(42, 62), log_uniform(rng, 0.04, 0.16), rng.uniform(1.5, 4))
    sounds = {KICK: swept} | sounds | dict.fromkeys((41, *TOMS), swept[:0])
    return lambda key, velocity: sounds[key] if key in sounds else plain(key, velocity)


def _since_s(times_s: np.ndarray, strokes_s: np.ndarray) -> np.ndarray:
    strokes_s = np.append(-1.0, np.sort(strokes_s))
    return times_s - strokes_s[np.searchsorted(strokes_s, times_s) - 1]


def _examples(rng: Random, take: Take) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, targets and weights: of the frames where something begins, and of a few others."""
    bank = new_record(RESONATORS)
    prepare_resonators(bank, RATE_HZ)
    frames = len(take.audio) // bank["frame_samples"]
    features = np.zeros((frames, drums.FEATURE_COUNT), np.float32)
    _extract(bank, new_record(drums.DRUMS), _as_heard(rng, take.audio)[:, None], features)
    ends_s = np.arange(1, frames + 1) * bank["frame_samples"] / RATE_HZ
    targets, weights = np.zeros((2, frames, drums.DRUM_COUNT), np.float32)
    for drum in range(drums.DRUM_COUNT):
        strokes = take.strokes(drum)
        since_s = _since_s(ends_s, strokes[:, START])
        velocities = np.append(0, strokes[:, VELOCITY])[np.searchsorted(strokes[:, START], ends_s)]
        targets[:, drum] = is_wanted = (since_s > _WANTED_S[0]) & (since_s <= _WANTED_S[1])
        is_scored = since_s > _UNSCORED_S[1]
        # A ghost note may be masked, and missing one matters less.
        weights[:, drum] = np.where(is_wanted, np.clip(3 * velocities, 0.3, 1), is_scored)
    # One kit's tom begins as another's snare does, and a dark snare light is the worse fault.
    is_tom = _since_s(ends_s, take.hits[np.isin(take.hits[:, KEY], TOMS), START]) < _UNSCORED_S[1]
    weights[is_tom & (targets[:, 1] == 0), 1] *= 0.2
    bands = drums.BANDS
    rise = np.maximum(features[:, :bands] - features[:, 5 * bands : 6 * bands], 0).mean(axis=1)
    odds = np.where(targets.any(axis=1), 1, np.clip(2 * rise**2, 0.02, 0.5))
    kept = (rng.random(frames) < odds) & weights.any(axis=1)
    return features[kept].astype(np.float16), targets[kept], weights[kept]


def make_examples(
    midi_folder: Path, takes: int, make_kit: Callable[[Random], Kit], seed: int
) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    rows = [row for row in training_grooves(midi_folder) if row.split == "train"]
    odds = np.minimum([row.duration_s for row in rows], 90)
    found = []
    for number in range(takes):
        if rng.random() < 0.06:
            audio = make_piece(pick(rng, _DRUMLESS_KINDS), number, midi_folder).audio
            take = Take(audio, np.zeros((0, 4)))
        else:
            groove = rows[rng.choice(len(rows), p=odds / odds.sum())]
            bars = max(groove.duration_s - 45, 0) * groove.bpm / 60 / groove.beats_per_bar
            first_bar = int(rng.integers(int(bars) + 1))
            take = render(rng, groove, make_kit(rng), rng.random() < 0.3, first_bar)
        found.append(_examples(rng, take))
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def _recoloured(features: torch.Tensor) -> torch.Tensor:
    """As if through a random equaliser, a few decibels each way."""
    ripples = torch.cos(torch.arange(5)[:, None] * torch.linspace(0, torch.pi, drums.BANDS))
    curves = 0.12 * torch.randn(len(features), 1, 5) @ ripples
    return (features.view(len(features), -1, drums.BANDS) + curves).clamp(min=-2.03).flatten(1)


def fit(examples: list[np.ndarray], epochs: int) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    features, targets, weights = map(torch.from_numpy, examples)
    sizes = (drums.FEATURE_COUNT, *drums.HIDDEN, drums.DRUM_COUNT)
    first, second, last = map(torch.nn.Linear, sizes[:-1], sizes[1:])
    network = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU(), last)
    # Neighbouring frames and bands are much alike, and whitening them speeds the fit severalfold.
    sample = features[:: len(features) // 50_000 + 1].float()
    mean, (variances, axes) = sample.mean(0), torch.linalg.eigh(sample.T.cov())
    whiten = axes / (variances + 0.05).sqrt()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    steps = len(features) // _BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=epochs * steps)
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(features))[: steps * _BATCH].view(steps, -1):
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                network((_recoloured(features[batch].float()) - mean) @ whiten),
                targets[batch],
                weights[batch],
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.4f}", flush=True)
    first.weight.data = first.weight.data @ whiten.T
    first.bias.data -= first.weight.data @ mean
    last.bias.data -= _THRESHOLD
    found = {}
    for name, layer in {"first": first, "second": second, "last": last}.items():
        found[f"{name}_weights"] = layer.weight.detach().numpy()
        found[f"{name}_biases"] = layer.bias.detach().numpy()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("midi_folder", type=Path, help="the folder that holds groove/")
    parser.add_argument("--takes", type=int, default=1000)
    parser.add_argument("--epochs", type=int, default=7)
    options = parser.parse_args()
    torch.set_num_threads(1)
    hybrids = make_examples(options.midi_folder, options.takes, _hybrid_kit, seed=0)
    machines = make_examples(options.midi_folder, options.takes // 8, _machine_kit, seed=1)
    examples = [np.concatenate(pair) for pair in zip(hybrids, machines, strict=True)]
    weights = fit(examples, options.epochs)
    np.savez_compressed(drums.WEIGHTS_PATH, **weights)


if __name__ == "__main__":
    main()
