import subprocess
import sys
from pathlib import Path


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "rtcue", "--help"]
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, cwd=Path(__file__).parents[2]
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "rich", "aiohttp", "joblib", "sounddevice"}


def test_an_unknown_command_is_one_line_with_the_right_one(run_rtcue):
    status, out, err = run_rtcue("repaly")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "replay" in err
