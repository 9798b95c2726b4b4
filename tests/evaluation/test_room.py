import numpy as np
import pytest
from scipy import signal

from rtcue.evaluation.room import Room

RATE_HZ = 44100
NOISE = np.random.default_rng(1).standard_normal(2 * RATE_HZ).astype(np.float32)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples)))


@pytest.mark.parametrize("seed", range(4))
def test_reverberation(seed):
    response = Room().impulse_response(RATE_HZ, np.random.default_rng(seed))
    assert response[0] == 1
    assert 10 * np.log10(np.sum(response[1:] ** 2)) == pytest.approx(3, abs=0.01)
    early, late = (response[round(s * RATE_HZ) :][:2205] for s in (0.05, 0.35))
    assert 0.47 < 60 * 0.3 / (decibels(early) - decibels(late)) < 1.15


def test_level_noise_and_band():
    heard = Room().apply(np.r_[np.zeros(RATE_HZ, np.float32), NOISE], RATE_HZ)
    assert decibels(heard) == pytest.approx(-40, abs=0.01)
    assert decibels(heard[:RATE_HZ]) == pytest.approx(-55.1, abs=0.2)
    bins_hz, power = signal.welch(Room(noise_db=-200).apply(NOISE, RATE_HZ), RATE_HZ, nperseg=2048)
    middle = power[(bins_hz > 500) & (bins_hz < 4000)].mean()
    assert power[bins_hz < 60].mean() < middle / 20
    assert power[bins_hz > 14000].mean() < middle / 20


def test_a_name_seeds_the_room():
    first, again, other = (Room().apply(NOISE, RATE_HZ, name) for name in "aab")
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
