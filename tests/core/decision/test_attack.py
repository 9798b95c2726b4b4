import numba
import numpy as np
import pytest

from rtcue.core.decision import attack
from rtcue.core.kernel import new_record
from rtcue.core.units import HOP_SAMPLES, RATE_HZ
from rtcue.synth import drum_sound, mix_in


@numba.njit
def listen(envelope, samples, near_s):
    for start in range(0, len(samples), HOP_SAMPLES):
        attack.extend_envelope(envelope, samples[start : start + HOP_SAMPLES])
    return attack.find_attack(envelope, near_s)


@pytest.mark.parametrize("drum", ["kick", "snare", "hat", "click"])
def test_an_attack_is_found_to_a_millisecond(drum):
    rng = np.random.default_rng(0)
    for start in rng.integers(7000, 10000, 10):
        samples = rng.normal(0, 3e-4, 28 * HOP_SAMPLES).astype(np.float32)
        mix_in(samples, drum_sound(drum, RATE_HZ, rng), start)
        near_s = start / RATE_HZ + rng.uniform(-0.04, 0.04)
        attack_s, energy = listen(new_record(attack.ENVELOPE), samples, near_s)
        assert energy > 0
        assert attack_s == pytest.approx(start / RATE_HZ, abs=0.001)


def test_steady_noise_has_no_attack():
    samples = np.random.default_rng(0).normal(size=28 * HOP_SAMPLES).astype(np.float32)
    assert listen(new_record(attack.ENVELOPE), samples, 0.2)[1] == 0
