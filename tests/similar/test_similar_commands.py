"""`rtcue similar index`, `find` and `train`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from rtcue.similar import fingerprint, song
from rtcue.similar.index import Entry, Origin, open_index, write_index
from rtcue.similar.model import SHIPPED, Model, load_model
from rtcue.similar.search import nearest

PATTERNS = ("house", "sixteenths")


@pytest.fixture(scope="module")
def library(tmp_path_factory, save_clip):
    folder = tmp_path_factory.mktemp("library")
    for pattern in PATTERNS:
        for bpm in (110, 126):
            band = pattern == "house"
            path = folder / pattern / f"{bpm}.wav"
            save_clip(path, bpm, 8, 22050, pattern=pattern, bass=band, chords=band, seed=bpm)
    return folder


@pytest.fixture
def similar(run_rtcue, library, tmp_path, monkeypatch):
    """Runs `rtcue similar ...` beside a copy of the library, `music`, with the index `i`."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(library, "music")

    def run(command, *arguments):
        jobs = () if command == "find" else ("--jobs", 1)
        index = () if command == "train" else ("--index", "i")
        return run_rtcue("similar", command, *index, *jobs, *arguments)

    return run


@pytest.fixture
def indexed(similar):
    assert similar("index", "music").status == 0
    return similar


@pytest.fixture
def heard(monkeypatch):
    """The names of the files analysed from here on. `stop.wav` is a Ctrl-C."""
    names, describe = [], song.describe

    def noting(path, model):
        if path.name == "stop.wav":
            raise KeyboardInterrupt
        names.append(path.name)
        return describe(path, model)

    monkeypatch.setattr(song, "describe", noting)
    return names


def listed():
    return sorted(
        path.relative_to(Path.cwd()).as_posix() for path, _ in open_index(Path("i")).entries()
    )


def other_model(path):
    networks = load_model().networks
    Model(
        networks | {"bar": networks["bar"]._replace(hidden=-networks["bar"].hidden)}, frozenset()
    ).save(Path(path))


@pytest.mark.parametrize("by", ["timbre", "rhythm", "both"])
def test_the_nearest_is_of_the_same_kind_and_never_the_query(indexed, heard, by):
    found = json.loads(indexed("find", "music/house/110.wav", "--by", by, "--json").out)
    matches = found["matches"]
    assert (len(matches), heard) == (3, [])
    assert matches[0]["path"] == str(Path("music/house/126.wav").resolve())
    assert [found["bpm"], matches[0]["bpm"]] == pytest.approx([110, 126], abs=1)
    wanted = [m[by] if by != "both" else (m["timbre"] + m["rhythm"]) / 2 for m in matches]
    assert [m["similarity"] for m in matches] == pytest.approx(sorted(wanted)[::-1], abs=2e-4)


def test_a_copy_outside_the_index_finds_its_original(indexed):
    shutil.copy2("music/house/126.wav", "copy.wav")
    _, _, row = indexed("find", "copy.wav", "-n", 1).out.splitlines()
    assert row.split()[:3] == ["1", "1.00", "1.00"]
    assert row.endswith(str(Path("house/126.wav")))


@pytest.mark.skipif(sys.platform != "linux", reason="needs any bytes in a name")
def test_odd_names_stay_one_entry_in_every_format(similar):
    names = ["#é, 'a'.WAV", "two\nlines\x1b[2J.wav", os.fsdecode(b"caf\xe9.wav")]
    for name in names:
        shutil.copy("music/house/126.wav", Path("music", name))
    similar("index", "music")
    query = ("find", "music/house/126.wav", "-n", 3)
    assert {
        Path(m["path"]).name for m in json.loads(similar(*query, "--json").out)["matches"]
    } == set(names)
    table = similar(*query).out
    assert len(table.splitlines()) == 5 and "\x1b" not in table
    assert similar(*query, "--out", "list.M3U8").status == 0
    playlist = Path("list.M3U8").read_text(encoding="utf-8")
    assert playlist == similar(*query, "--format", "m3u").out
    head, *lines = playlist.splitlines()
    paths = [Path("music", name).resolve() for name in names]
    assert head == "#EXTM3U" and all(line.startswith("#EXTINF:-1,") for line in lines[::2])
    assert set(lines[1::2]) == {str(paths[0]), paths[1].as_uri(), paths[2].as_uri()}


def test_an_update_reads_only_what_is_new_or_changed(indexed, heard):
    shutil.copy("music/house/110.wav", "music/new.wav")
    shutil.copy("music/house/110.wav", "music/house/126.wav")
    Path("music/sixteenths/110.wav").unlink()
    assert "Missing since" in indexed("find", "music/house/110.wav").err
    assert "Read 2, unchanged 2, removed 1" in indexed("index", "music").out
    assert "Read 0, unchanged 4, removed 0" in indexed("index", "music/house/..").out
    assert heard == ["126.wav", "new.wav"]


def test_other_folders_stay_and_a_missing_drive_loses_nothing(indexed):
    before = listed()
    shutil.copytree("music/house", "mus")
    indexed("index", "mus")
    shutil.rmtree("music")
    Path("music").mkdir()
    assert indexed("index", "music").status == 1
    assert listed() == ["mus/110.wav", "mus/126.wav", *before]


def test_bad_files_are_named_and_skipped(similar):
    soundfile.write("music/quiet.wav", np.full(80000, 0.1), 16000)
    soundfile.write("music/brief.wav", np.sin(np.arange(16000)), 16000)
    soundfile.write("music/none.wav", np.zeros(0), 16000)
    Path("music/text.mp3").write_text("hello")
    status, _, err = similar("index", "music")
    assert status == 4 == len(listed())
    for cause in ("quiet.wav: silent", "brief.wav: too short", "none.wav: too", "text.mp3: not"):
        assert cause in err
    assert "quiet.wav: silent" in similar("find", "music/quiet.wav").err


def test_an_interrupted_run_leaves_the_index_and_is_resumed(indexed, heard):
    before = Path("i").read_bytes()
    for name in ("new.wav", "stop.wav"):
        shutil.copy("music/house/110.wav", f"music/{name}")
    assert indexed("index", "music").status == 130
    assert Path("i").read_bytes() == before
    Path("music/stop.wav").unlink()
    indexed("index", "music")
    assert heard == ["new.wav"] and "music/new.wav" in listed()
    assert sorted(path.name for path in Path().iterdir()) == ["i", "music"]


def test_another_model_is_refused_until_a_rebuild(indexed):
    other_model("other.npz")
    before = Path("i").read_bytes()
    for command in (("index", "music"), ("find", "music/house/110.wav")):
        status, _, err = indexed(*command, "--model", "other.npz")
        assert status == 1 and "another model" in err
    assert Path("i").read_bytes() == before
    assert "Read 4" in indexed("index", "music", "--model", "other.npz", "--rebuild").out
    assert indexed("find", "music/house/110.wav").status == 0
    shutil.copy(SHIPPED, "other.npz")
    assert "another model" in indexed("find", "music/house/110.wav").err


def test_another_analysis_is_refused(indexed, monkeypatch):
    monkeypatch.setattr("rtcue.similar.index.analysis_digest", lambda: "later")
    assert "another version" in indexed("index", "music").err
    assert "another version" in indexed("find", "music/house/110.wav").err


@pytest.mark.parametrize("name", ["weights/full.npz", "core/cues/erb.py", "similar/onsets.py"])
def test_the_fingerprint_follows_code_and_weights(tmp_path, name):
    copy = shutil.copytree(
        fingerprint.PACKAGE, tmp_path / "a", ignore=shutil.ignore_patterns("__pycache__")
    )
    digest = fingerprint.analysis_digest.__wrapped__
    assert digest(copy) == fingerprint.analysis_digest()
    with (copy / name).open("ab") as file:
        file.write(b"\n")
    assert digest(copy) != fingerprint.analysis_digest()


def test_the_fingerprint_covers_every_module_that_the_analysis_loads():
    code = "import sys, rtcue.similar.song; print(*(m for m in sys.modules if m[:6] == 'rtcue.'))"
    root = fingerprint.PACKAGE
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=root.parent, capture_output=True, text=True, check=True
    )
    loaded = {root.parent / f"{name.replace('.', '/')}.py" for name in run.stdout.split()}
    covered = {path for pattern in fingerprint.SOURCES for path in root.glob(pattern)}
    left = {path.relative_to(root).as_posix() for path in loaded - covered if path.exists()}
    # No preset is read.
    harmless = {"files/writing.py", "evaluation/progress.py", "version.py"}
    assert {name for name in left - harmless if not name.startswith("config/")} == set()


def test_a_damaged_or_later_index_is_refused_and_can_be_rebuilt(indexed):
    whole = Path("i").read_bytes()
    damaged = [whole[:length] for length in (23, 40, 300, 1000, len(whole) - 1)]
    damaged.append(whole[:700] + b"\xff" * 400 + whole[1100:])
    cases = dict.fromkeys(damaged, "damaged") | {whole.replace(b" 1\n", b" 2\n", 1): "format 2"}
    shutil.copy("music/house/110.wav", "query.wav")
    for content, cause in cases.items():
        Path("i").unlink()
        Path("i").write_bytes(content)
        assert cause in indexed("find", "query.wav").err
    assert indexed("index", "music", "--rebuild").status == 0
    assert Path("i").read_bytes() == whole


def test_no_command_overwrites_a_song(indexed):
    target = Path("music/house/110.wav")
    before = target.read_bytes()
    assert indexed("index", "music", "--rebuild", "--index", target).status == 1
    assert indexed("find", "music/house/126.wav", "--out", target).status == 1
    assert indexed("train", "music", "--out", target).status == 1
    assert target.read_bytes() == before


def test_a_wrong_model_file_is_refused(similar):
    with np.load(SHIPPED) as file:
        arrays = dict(file)
    np.savez("later.npz", **arrays | {"similarity_model": 2})
    np.savez("pickled.npz", **arrays | {"bar.hidden": np.array([{}])})
    Path("cut.npz").write_bytes(SHIPPED.read_bytes()[:5000])
    causes = {"later": "format 2", "pickled": "not a model", "cut": "not a model", "no": "No such"}
    for name, cause in causes.items():
        assert cause in similar("index", "music", "--model", f"{name}.npz").err
    assert "no index there" in similar("find", "music/house/110.wav").err


def test_a_trained_model_repeats_and_finds_its_labels(similar):
    Path("music/extra").mkdir()
    shutil.copy("music/house/110.wav", "music/extra/again.wav")
    for name in ("a.npz", "b"):
        out = similar("train", "music", "--out", name).out
        assert "4 songs, labelled extra, house, sixteenths" in out
    assert load_model(Path("a.npz")).digest == load_model(Path("b")).digest != load_model().digest
    similar("index", "music", "--model", "b")
    best = similar("find", "music/sixteenths/110.wav", "-n", 1).out
    assert best.strip().endswith(str(Path("sixteenths/126.wav")))
    assert "two or more subfolders" in similar("train", "music/house").err


@pytest.mark.parametrize("seed", range(4))
def test_a_search_agrees_with_sorting_everything(tmp_path, seed):
    rng = np.random.default_rng(seed)
    size, count = rng.integers(1, 300), rng.integers(1, 100)
    vectors = rng.normal(size=(size + 1, 2, 8)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
    query, *rest = ({"timbre": timbre, "rhythm": rhythm} for timbre, rhythm in vectors)
    entries = {Path(str(row)): Entry((1, 2), 120, each) for row, each in enumerate(rest)}
    write_index(tmp_path / "i", Origin("", "", ""), entries)
    matches = nearest(open_index(tmp_path / "i"), query, "both", count, tmp_path)
    order = np.argsort(-np.sum(vectors[1:] * vectors[0], axis=(1, 2)))
    assert [int(match.path.name) for match in matches] == order[:count].tolist()


@pytest.mark.rig
def test_a_cluster_gives_the_same_index(indexed, dask_address):
    indexed("index", "music", "--index", "j", "--scheduler", dask_address)
    here, there = (open_index(Path(name)).vectors for name in "ij")
    for aspect in here:
        assert there[aspect] == pytest.approx(here[aspect], abs=1e-4)
