import copy
import pickle

import numpy as np
import pytest

from rtcue import Lock, RtcueError, Tracker
from rtcue.core import engine
from rtcue.core.model.weights import SHIPPED_FOLDER
from rtcue.synth import synthesise
from tests.tracker.scenes import RATE_HZ, assert_on_the_beat, hiss, silence, track

MUSIC = synthesise(123, 10, RATE_HZ, bass=True)


@pytest.mark.parametrize("rate_hz", [8000, 44100, 48000, 192000])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_block_size_never_changes_the_beats(rate_hz, channels):
    rng = np.random.default_rng(rate_hz + channels)
    samples = np.outer(synthesise(131, 6, rate_hz).samples, rng.uniform(-1, 1, channels))
    cuts = np.cumsum(rng.choice([0, 1, 2, 64, 511, 512, 4097, 30000], 400))
    tracker, beats = Tracker(rate_hz), []
    for block in np.split(samples, cuts):
        beats += tracker.process(block)
    assert beats == track(samples, rate_hz) != []


@pytest.mark.parametrize("lead_ms", [0, 20, 137, 500])
def test_a_beat_comes_once_ahead_of_time_from_the_deciding_call(lead_ms):
    tracker, beats = Tracker(RATE_HZ, lead_ms=lead_ms), []
    for start in range(0, len(MUSIC.samples), 50):
        for beat in tracker.process(MUSIC.samples[start : start + 50]):
            assert start < round(beat.decided_s * RATE_HZ) <= start + 50
            assert beat.time_s - beat.decided_s >= lead_ms / 1000
            beats.append(beat)
    assert_on_the_beat(beats, MUSIC.beats_s, 4, within_s=0.008)


def test_a_reset_tracker_equals_a_new_one():
    used, new = Tracker(RATE_HZ), Tracker(RATE_HZ)
    used.process(np.outer(synthesise(90, 7.01, RATE_HZ).samples, [1, -1]))
    for control in (
        used.half,
        used.tap,
        used.hold,
        lambda: used.nudge(9),
        lambda: used.set_tempo(70),
    ):
        control()
    used.reset()
    assert used.status == new.status
    assert used.process(MUSIC.samples) == new.process(MUSIC.samples)
    assert used.status == new.status


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_carries_on_exactly_as_the_original_does(clone):
    original = Tracker(RATE_HZ)
    original.process(MUSIC.samples[:100_001])
    original.nudge(7), original.tap(4.0), original.tap(4.5)
    twin, results = clone(original), []
    for tracker in original, twin:
        tracker.tap(5.0), tracker.tap(5.5), tracker.configure(tightness=0.8)
        beats = tracker.process(MUSIC.samples[100_001:])
        results.append((beats, tracker.status, tracker.nudge_ms))
    assert results[0] == results[1]
    assert len(beats) > 5
    assert twin.status.count_ins == 1


def test_every_kind_of_block_works_like_float32():
    whole = np.rint(MUSIC.samples * 127)
    floats = (whole / 128).astype(np.float32)
    locked = floats.copy()
    locked.flags.writeable = False
    blocks = [whole.astype(np.int8), (whole + 128).astype(np.uint8), (whole * 256).astype(">i2")]
    blocks += [(whole * 2**24).astype(np.int32), floats.astype(float), floats.astype(">f4")]
    blocks += [np.repeat(floats, 2)[::2], floats[::-1].copy()[::-1], floats[:, None], locked]
    blocks += [np.asfortranarray(np.outer(floats, [1, 0])), floats.tolist()]
    expected = track(floats)
    assert all(track(block) == expected for block in blocks)
    for empty in ([], np.zeros((0, 2)), np.zeros(0, np.float32), np.zeros((0, 0), np.int16)):
        assert track(empty) == []


@pytest.mark.parametrize("shape", [(2, 512), (1, 512), (2, 64), (8, 44100)])
def test_a_transposed_block_is_an_error_that_says_so(shape):
    with pytest.raises(RtcueError, match="transposed"):
        track(np.zeros(shape, np.float32))


@pytest.mark.parametrize(
    "block", [np.zeros((4, 2, 2)), 0.5, ["a"], np.zeros(4, complex), [[1], [1, 2]]]
)
def test_other_bad_blocks_are_refused(block):
    with pytest.raises(RtcueError, match="block"):
        track(block)


@pytest.mark.parametrize(
    ("rate_hz", "settings", "cause"),
    [
        (7999, {}, "8000 to 192000"),
        (48000, {"lead_ms": 501}, "0 to 500"),
        (48000, {"min_bpm": 130, "max_bpm": 120}, "below max_bpm"),
        (48000, {"lead": 5}, "lead_ms"),
        (48000, {"preset": "drumer"}, "drummer"),
        (48000, {"network": "large"}, "small"),
        (48000, {"network": "none", "cues": ()}, "at least one cue"),
    ],
)
def test_a_wrong_setting_names_the_choices(rate_hz, settings, cause):
    with pytest.raises(RtcueError, match=cause):
        Tracker(rate_hz, **settings)


def test_a_damaged_weights_file_is_refused(tmp_path):
    arrays = dict(np.load(SHIPPED_FOLDER / "full.npz"))
    np.savez(tmp_path / "whole.npz", **arrays)
    assert track(MUSIC.samples, network=str(tmp_path / "whole.npz")) == track(MUSIC.samples)
    np.savez(tmp_path / "short.npz", **arrays | {"arr_3": arrays["arr_3"][:-1]})
    np.savez(tmp_path / "far.npz", **arrays | {"dilations": 100 * arrays["dilations"]})
    (tmp_path / "cut.npz").write_bytes((tmp_path / "whole.npz").read_bytes()[:9999])
    for name in ("short", "far", "cut"):
        with pytest.raises(RtcueError, match="damaged"):
            Tracker(RATE_HZ, network=str(tmp_path / f"{name}.npz"))


def test_status_shows_tempo_phase_lock_and_level():
    tracker = Tracker(RATE_HZ)
    tracker.process(silence(0.5))
    assert (tracker.status.lock, tracker.status.bpm, tracker.status.level_db) == (
        "listening",
        0,
        -120,
    )
    tracker.process(MUSIC.samples)
    status = tracker.status
    assert (status.lock, status.clipping, status.time_s) == (Lock.LOCKED, False, 10.5)
    assert status.bpm == pytest.approx(123, abs=0.05)
    assert status.phase == pytest.approx((10 - MUSIC.beats_s[-1]) * 123 / 60, abs=0.01)
    assert -20 < status.level_db <= -6
    tracker.process(np.ones(1024, np.float32))
    assert tracker.status.clipping


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_ranking_finds_the_bands_that_carry_the_beat(preset):
    kick = synthesise(120, 20, RATE_HZ, pattern="kick").samples
    tracker = Tracker(RATE_HZ, preset, cues=("FS5",))
    tracker.process(kick + 0.03 * hiss(20))
    names, weights = zip(*tracker.status.cues, strict=True)
    assert set(names[:2]) <= {"network", *(f"erb_{band}.growth" for band in range(1, 5))}
    assert list(weights) == sorted(weights, reverse=True)
    assert sum(weights) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("part", ["selection", "knn"])
def test_selection_and_the_vote_both_act_on_the_beats(part):
    noisy = MUSIC.samples + 0.1 * hiss(10)
    with_it, without = track(noisy), track(noisy, **{part: False})
    assert [beat.time_s for beat in with_it] != [beat.time_s for beat in without]


def test_nothing_compiles_after_construction():
    tracker = Tracker(RATE_HZ)
    tracker.process(MUSIC.samples.astype(float))
    tracker.set_tempo(100)
    tracker.resync(3)
    assert tracker.status.lock is Lock.LOCKED
    assert [len(k.signatures) for k in (engine.run, engine.control, engine.position)] == [1, 1, 1]
