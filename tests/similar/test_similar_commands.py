"""`rtcue similar index`, `find` and `train`."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from rtcue.errors import RtcueError
from rtcue.similar import analysis, song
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


def nearest_names(similar, query):
    matches = json.loads(similar("find", query, "--json").out)["matches"]
    return sorted(Path(match["path"]).relative_to(Path.cwd()).as_posix() for match in matches)


@pytest.fixture
def two_folders(similar):
    for pattern in PATTERNS:
        assert similar("index", f"music/{pattern}").status == 0
    return similar


def test_another_model_is_refused_until_a_rebuild(two_folders):
    similar = two_folders
    other_model("other.npz")
    before = Path("i").read_bytes()
    for command in (("index", "music"), ("find", "music/house/110.wav")):
        status, _, err = similar(*command, "--model", "other.npz")
        assert status == 1 and "another model" in err
    assert Path("i").read_bytes() == before
    assert "Read 4" in similar("index", "music/house", "--model", "other.npz", "--rebuild").out
    shutil.copy("music/house/110.wav", "query.wav")
    assert len(nearest_names(similar, "query.wav")) == 4
    shutil.copy(SHIPPED, "other.npz")
    assert "another model" in similar("find", "query.wav").err
    assert len(nearest_names(similar, "music/house/110.wav")) == 3


@pytest.mark.parametrize("change", ["tracker", "rebuild", "model"])
def test_a_folder_out_of_reach_is_read_again_when_it_is_back(
    two_folders, heard, monkeypatch, change
):
    similar, before = two_folders, listed()
    other_model("other.npz")
    flags = {"rebuild": ["--rebuild"], "model": ["--rebuild", "--model", "other.npz"]}
    if change == "tracker":
        monkeypatch.setattr("rtcue.similar.update.current_analysis", lambda: 77)
    Path("music/sixteenths").rename("unplugged")
    assert similar("index", "music/house", *flags.get(change, [])).status == 0
    assert (listed(), len(heard)) == (before, 2)
    Path("unplugged").rename("music/sixteenths")
    assert len(nearest_names(similar, "music/house/110.wav")) == (1 if change == "model" else 3)
    assert ("Not yet read" in similar("find", "music/house/110.wav").err) == (change == "model")
    assert "Read 2, unchanged 2, removed 0" in similar("index", "music/house").out
    assert len(nearest_names(similar, "music/house/110.wav")) == 3


def test_an_outdated_entry_stays_if_its_file_cannot_be_read_again(indexed, monkeypatch):
    def fail(path, model):
        raise RtcueError("Input/output error")

    monkeypatch.setattr(song, "describe", fail)
    assert indexed("index", "--rebuild").status == 4
    assert len(nearest_names(indexed, "music/house/110.wav")) == 3


def test_the_analysis_follows_the_trackers_weights(tmp_path, monkeypatch):
    number, before = analysis.current_analysis.__wrapped__, analysis.current_analysis()
    moved = Path(shutil.copy(analysis.TRACKER_WEIGHTS, tmp_path))
    monkeypatch.setattr(analysis, "TRACKER_WEIGHTS", moved)
    assert number() == before
    moved.write_bytes(b"other weights")
    assert number() != before


def test_with_no_folder_every_remembered_one_is_scanned(two_folders):
    shutil.copytree("music/house", "music/sixteenths/new")
    shutil.copytree("music/house", "music/never")
    assert "Read 2, unchanged 4" in two_folders("index").out
    assert "removed 4" in two_folders("index", "music/sixteenths", "--forget").out
    assert "Read 0, unchanged 2" in two_folders("index").out
    assert "Entries in i: 0" in two_folders("index", "music", "--forget").out
    assert "remembers no folder" in two_folders("index").err
    assert "is empty" in two_folders("find", "music/house/110.wav").err


@pytest.mark.parametrize("copied", [False, True])
def test_moved_music_leaves_no_dead_entries(indexed, heard, copied):
    shutil.copytree("music", "moved", copy_function=shutil.copy if copied else shutil.copy2)
    shutil.rmtree("music")
    assert nearest_names(indexed, "moved/house/110.wav") == []
    heard.clear()
    indexed("index", "moved")
    assert len(heard) == 4 * copied
    assert [name.split("/")[0] for name in listed()] == ["moved"] * 4
    assert indexed("index").err == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
@pytest.mark.parametrize("leaves", ["a dead link", "an empty mount point"])
def test_a_drive_linked_inside_the_library_may_be_unplugged(similar, heard, leaves):
    Path("music/house").rename("drive")
    Path("music/house").symlink_to("../drive")
    Path("music/linked.wav").symlink_to("../drive/110.wav")
    similar("index", "music")
    before = listed()
    Path("drive").rename("unplugged")
    if leaves == "an empty mount point":
        Path("drive").mkdir()
    assert "removed 0, skipped 0" in similar("index", "music").out
    assert listed() == before
    Path("unplugged").replace("drive")
    assert "Read 0, unchanged 5" in similar("index", "music").out
    Path("music/house").unlink()
    assert "removed 2" in similar("index", "music").out


def test_a_damaged_index_is_refused_and_can_be_rebuilt(two_folders):
    whole = Path("i").read_bytes()
    damaged = [whole[:700] + b"\xff" * 400 + whole[1100:]]
    damaged += [whole[:length] for length in (23, 40, 300, 1000, len(whole) - 1)]
    shutil.copy("music/house/110.wav", "query.wav")
    for content in damaged:
        Path("i").unlink()
        Path("i").write_bytes(content)
        assert "damaged" in two_folders("find", "query.wav").err
    assert two_folders("index", "music/house", "--rebuild").status == 0
    assert Path("i").read_bytes() == whole


def test_an_index_of_a_later_format_is_left_alone(indexed):
    later = Path("i").read_bytes().replace(b" 2\n", b" 99\n", 1)
    Path("i").write_bytes(later)
    for command in (("find", "music/house/110.wav"), ("index", "music", "--rebuild")):
        assert "format 99 needs a newer rtcue" in indexed(*command).err
    assert Path("i").read_bytes() == later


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
    entries = {tmp_path / str(row): Entry((1, 2), 120, each, 7) for row, each in enumerate(rest)}
    write_index(tmp_path / "i", Origin("", ""), entries)
    present = np.flatnonzero(rng.random(size) < (0.2, 1)[seed % 2])
    for row in present:
        (tmp_path / str(row)).touch()
    matches, _ = nearest(open_index(tmp_path / "i"), query, "both", count, tmp_path)
    order = np.argsort(-np.sum(vectors[1:] * vectors[0], axis=(1, 2)))
    assert [int(match.path.name) for match in matches] == order[np.isin(order, present)][
        :count
    ].tolist()


@pytest.mark.rig
def test_a_cluster_gives_the_same_index(indexed, dask_address):
    indexed("index", "music", "--index", "j", "--scheduler", dask_address)
    here, there = (open_index(Path(name)).vectors for name in "ij")
    for aspect in here:
        assert there[aspect] == pytest.approx(here[aspect], abs=1e-4)
