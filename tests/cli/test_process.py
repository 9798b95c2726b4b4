"""What every command does about signals, closed streams, odd names and precious files."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

RTCUE = [sys.executable, "-m", "rtcue"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and names")


@pytest.fixture(autouse=True)
def song(tmp_path, monkeypatch, save_clip):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)
    save_clip(tmp_path / "song.wav", 120, 8, 22050)


@pytest.mark.parametrize("name", ["song.csv", "locked.csv"])
@pytest.mark.parametrize("command", ["features", "replay"])
def test_an_annotation_or_a_read_only_file_needs_force(run_rtcue, command, name):
    Path(name).write_text("0.5\n1.0\n")
    if name == "locked.csv":
        Path(name).chmod(0o444)
    status, _, err = run_rtcue(command, "song.wav", "--out", name)
    assert (status, Path(name).read_text()) == (1, "0.5\n1.0\n") and "--force" in err
    assert run_rtcue(command, "song.wav", "--out", name, "--force").status == 0
    assert Path(name).read_text().startswith("time_s,")


@posix_only
def test_escape_codes_in_names_do_not_reach_the_terminal(run_rtcue):
    odd = "\x1b[2J\x9b\x07"
    for label in (odd, "plain"):
        Path("music", label).mkdir(parents=True)
        shutil.copy("song.wav", f"music/{label}/{odd}.wav")
        Path(f"music/{label}/{odd}bad.wav").write_text(label)
    for command in (
        ["replay", f"{odd}.wav"],
        ["features", f"music/plain/{odd}.wav"],
        ["evaluate", "music", "--jobs", 1],
        ["similar", "index", "music", "--index", odd, "--jobs", 1],
        ["similar", "find", f"music/plain/{odd}.wav", "--index", odd],
    ):
        _, out, err = run_rtcue(*command)
        assert r"\x1b[2J" in out + err and not set("\x1b\x9b\x07") & set(out + err), command


def test_a_name_outside_the_code_page_is_escaped_in_a_pipe(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    command = [*RTCUE, "features", "song.wav", "--out", "東é.npz"]
    done = subprocess.run(command, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout.startswith(b"\\u6771\xe9.npz: ")


@posix_only
@pytest.mark.parametrize("arguments", [["presets"], ["presets", "dj"], ["--version"], ["--help"]])
def test_a_closed_stdout_gives_no_traceback(arguments):
    command = [*RTCUE, *arguments]
    done = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *command], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def interrupt(command, is_ready, number, whole_group=False):
    """Signal a command once it is under way. Its stderr ends only when its children have."""
    with subprocess.Popen([*RTCUE, *command], stderr=subprocess.PIPE, process_group=0) as process:
        while not is_ready(process):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.002)
        (os.killpg if whole_group else os.kill)(process.pid, number)
        _, err = process.communicate(timeout=60)
    assert b"Traceback" not in err and b"Warning" not in err, err.decode()
    assert process.returncode == 128 + number


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_draft(save_clip, name):
    save_clip(Path("song.wav"), 120, 90, 22050)
    command = ["features", "song.wav", "--out", "out.csv"]
    interrupt(command, lambda _: any(Path().glob(".draft-*")), getattr(signal, name))
    assert sorted(path.name for path in Path().iterdir()) == ["song.beats", "song.wav"]


@posix_only
@pytest.mark.parametrize(("name", "whole_group"), [("SIGTERM", False), ("SIGHUP", True)])
def test_a_signal_ends_the_workers_and_keeps_an_indexs_progress(name, whole_group):
    from rtcue.similar.index import open_index

    Path("music").mkdir()
    Path("music/0020.wav").write_text("The message about this file shows that work is under way.")
    for number in range(21, 2000):
        Path(f"music/{number if number > 25 else number - 10:04}.wav").hardlink_to("song.wav")
    command = ["similar", "index", "music", "--index", "i", "--jobs", "2"]
    interrupt(command, lambda p: b"0020" in p.stderr.readline(), getattr(signal, name), whole_group)
    assert len(open_index(Path("i.unfinished"))) >= 5
    assert not list(Path().glob(".draft-*"))
