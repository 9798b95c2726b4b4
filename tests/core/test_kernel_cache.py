import ast
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from rtcue.config import tracker
from rtcue.core import kernel, kernel_cache

SOURCE = """
from rtcue.core.kernel import kernel

@kernel
def triple(number):
    return 3 * number
"""


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.py"
    path.write_text(SOURCE)
    return path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel, "CACHE_FOLDER", tmp_path / "cache" / "kernels")
    return kernel.CACHE_FOLDER


@pytest.fixture
def start(script, folder):
    """Run the kernel as a new process would. Gives its result, and whether it had to compile."""

    def start(number=7):
        triple = runpy.run_path(str(script), run_name=__name__)["triple"]
        return triple(number), bool(triple.stats.cache_misses)

    return start


def test_each_signature_compiles_once(start):
    assert [start(7), start(0.5), start(7), start(0.5)] == [
        (21, True),
        (1.5, True),
        (21, False),
        (1.5, False),
    ]


DAMAGE = {
    "empty": lambda stored: b"",
    "cut short": lambda stored: stored[: len(stored) // 2],
    "zeros after a power cut": lambda stored: stored[:512] + bytes(512) + stored[1024:],
    "one bit": lambda stored: stored[:700] + bytes([stored[700] ^ 1]) + stored[701:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt(start, folder, damage):
    start()
    (path,) = folder.iterdir()
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [start(), start()] == [(21, True), (21, False)]


def test_a_folder_that_cannot_be_made_costs_only_time(start, folder):
    folder.parent.write_text("a file in its way")
    assert [start(), start()] == [(21, True), (21, True)]


def test_a_changed_kernel_is_compiled_again(start, script):
    start()
    script.write_text(SOURCE.replace("3 *", "4 *"))
    assert start() == (28, True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_costs_only_time_and_is_left_no_fuller(script, folder, monkeypatch):
    monkeypatch.setenv("RTCUE_CACHE_DIR", str(folder.parent))
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    script.write_text(f"{SOURCE}\n{limit}\nprint(triple(7))")
    run = subprocess.run([sys.executable, "-B", script], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("21\n", "")
    assert [list(each.iterdir()) for each in folder.iterdir()] == [[]]


@pytest.mark.parametrize("library", ["numba", "llvmlite", "numpy", "rocket-fft"])
def test_an_upgrade_of_a_compiled_in_library_starts_afresh(monkeypatch, library):
    before, version = kernel_cache.cache_folder(), kernel_cache.version
    monkeypatch.setattr(
        kernel_cache, "version", lambda name: version(name) * (1 + (name == library))
    )
    assert kernel_cache.cache_folder() != before


def test_other_tempo_limits_start_afresh(monkeypatch):
    before = kernel_cache.cache_folder()
    monkeypatch.setattr(tracker, "TEMPO_LIMITS_BPM", (30, 300))
    assert kernel_cache.cache_folder() != before


def test_the_kernels_take_no_constant_that_the_folder_is_not_named_by():
    outside = {
        node.module
        for path in Path(kernel.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and any(each.name.isupper() for each in node.names)
        if node.module.startswith("rtcue.") and not node.module.startswith("rtcue.core")
    }
    assert outside == {"rtcue.config.tracker"}
