import ctypes.util
import importlib.util
import shutil

import mido
import numpy as np
import pytest
import soundfile

from rtcue.files.clips import find_clips
from tools.training.music import (
    KINDS,
    RATE_HZ,
    groove_check,
    hydrogen,
    kits,
    make_piece,
    mma,
    soundfonts,
    speech,
)
from tools.training.music import pulse as timing
from tools.training.music.groove import training_grooves
from tools.training.music.parts import drum_part
from tools.training.music.patterns import Form
from tools.training.music.piece import KEY, START, note_table

FONTS = (*soundfonts.GENERAL_MIDI, soundfonts.BLACK_PEARL, soundfonts.HELD_OUT)
needs_synthesisers = pytest.mark.skipif(
    not (
        importlib.util.find_spec("fluidsynth")
        and ctypes.util.find_library("fluidsynth")
        and shutil.which("espeak-ng")
        and all((soundfonts.FOLDER / font).exists() for font in FONTS)
        and all(path.exists() for path in (hydrogen.FOLDER, mma.LIBRARY, speech.ASTERISK))
        and any(speech.FILLETS.glob(speech.DUTCH[1]))
    ),
    reason=f"needs pyfluidsynth, espeak-ng, mma, hydrogen-drumkits, "
    f"{speech.PACKAGES}, {soundfonts.PACKAGES}",
)


def write_midi(path, bpm, key):
    """A note on each of 120 beats."""
    track = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(bpm))])
    for beat in range(120):
        track.append(mido.Message("note_on", note=key, velocity=100, time=380 * (beat > 0)))
        track.append(mido.Message("note_off", note=key, time=100))
    mido.MidiFile(tracks=[track], ticks_per_beat=480).save(path)


@pytest.fixture(scope="module")
def midi_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("midi")
    (folder / "groove").mkdir()
    (folder / "pop909").mkdir()
    write_midi(folder / "groove/a.mid", 100, kits.STICK)
    write_midi(folder / "groove/b.mid", 150, kits.STICK)
    (folder / "groove/info.csv").write_text(
        "file,split,style,bpm,time_signature,duration_s\n"
        "a.mid,train,rock,100,4-4,72\nb.mid,validation,jazz,150,3-4,48\n"
    )
    write_midi(folder / "pop909/001.mid", 100, 60)
    beats = np.arange(120)
    np.savetxt(folder / "pop909/001.txt", np.column_stack([0.6 * beats, beats % 4 == 0]))
    return folder


@needs_synthesisers
@pytest.mark.parametrize("kind", KINDS)
def test_a_seed_gives_one_well_formed_piece(kind, midi_folder):
    first, other, again = (make_piece(kind, seed, midi_folder) for seed in (0, 1, 0))
    assert all(map(np.array_equal, first, again))
    assert not np.array_equal(first.audio, other.audio)
    assert first.audio.dtype == np.float32
    assert first.audio.shape == (45 * RATE_HZ,)
    assert np.abs(first.audio).max() == pytest.approx(0.8)
    assert len(first.positions) == len(first.beats_s)
    assert (len(first.beats_s) > 15) == (kind not in ("talk", "applause", "noise"))
    assert np.all(np.diff(first.beats_s) > 0.15)


@needs_synthesisers
def test_the_check_set_holds_validation_rows_with_attacks_on_the_beats(
    midi_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr("sys.argv", ["groove_check", str(midi_folder), str(tmp_path)])
    groove_check.main()
    (clip,) = find_clips(tmp_path)
    beats_s, positions = clip.read_annotation()
    assert clip.name == "b"
    assert beats_s == pytest.approx(0.4 * np.arange(120), abs=1e-3)
    assert list(positions[:4]) == [1, 2, 3, 1]
    size = np.abs(soundfile.read(clip.audio)[0])
    for at in np.round(beats_s[1:] * RATE_HZ).astype(int):
        assert size[at - 200 : at - 5].max() < 0.02
        assert size[at : at + 66].max() > 0.2


def test_training_leaves_out_what_is_measured(midi_folder):
    assert [groove.path.name for groove in training_grooves(midi_folder)] == ["a.mid"]
    assert soundfonts.HELD_OUT not in {kit.font for kit in kits.TRAINING_KITS}
    assert speech.HELD_OUT_SPEECH not in speech.TRAINING_SPEECH


@pytest.mark.parametrize("seed", range(8))
def test_a_short_bar_loses_its_last_notes_and_their_labels(seed):
    rng = np.random.default_rng(seed)
    pulse = timing.opened(rng, timing.with_short_bars(rng, timing.beat_times_s(120, 4), 4), 4, 0, 0)
    written = note_table([(beat, 1, beat % 4 + 1, 1) for beat in range(4 * pulse.bars)])
    played, piece = pulse.perform(rng, written), pulse.label(np.ones(45 * RATE_HZ))
    assert piece.beats_s == pytest.approx(0.5 * np.arange(90))
    assert played[:90, START] == pytest.approx(piece.beats_s)
    assert list(played[:90, KEY]) == list(piece.positions)
    assert set(np.diff(np.flatnonzero(piece.positions == 1))) - {4} in ({2}, {3}, {2, 3})


def test_half_time_moves_the_snare_to_beat_three():
    lines = (((kits.SNARE,), ".X.X"),)
    hits = drum_part(np.random.default_rng(0), Form(4, 4, 4, half_time=range(1, 3)), lines, 0, 4)
    assert list(hits[:, START]) == [1, 3, 6, 10, 13, 15]


@needs_synthesisers
@pytest.mark.parametrize("kind", ["metronome", "cut_on_one", "odd_bars", "drummer", "mma"])
def test_the_sound_rises_at_the_labelled_beats(kind, midi_folder):
    for seed in range(2):
        piece = make_piece(kind, seed, midi_folder)
        at = np.round(piece.beats_s[1:-1] * RATE_HZ).astype(int)
        power = np.diff(piece.audio) ** 2
        before, after = (power[at[:, None] + np.arange(660) + lag].mean() for lag in (-990, -110))
        assert after > 1.3 * before
        if kind == "cut_on_one":
            assert (piece.beats_s[0], piece.positions[0]) == (0, 1)
