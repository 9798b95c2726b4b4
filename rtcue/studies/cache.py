"""Arrays kept on disk, so that a study resumes where it stopped."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from rtcue.errors import RtcueError

Arrays = dict[str, Any]


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise RtcueError(f"{path}: {error.strerror}") from None


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()


@cache
def _source_digest() -> str:
    return _digest(map(file_digest, sorted(Path(__file__).parents[1].rglob("*.py"))))


def cached(
    folder: Path, name: str, inputs: Iterable[object], compute: Callable[[], Arrays]
) -> Arrays:
    """What `compute` returns, read from the folder if it was stored there under this name.

    It is computed again, and replaces the old, if the `repr` of the inputs or rtcue's own source
    has changed, or the file is damaged.
    """
    path, key = folder / f"{_digest([name])[:24]}.npz", _digest([_source_digest(), *inputs])
    with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile), np.load(path) as stored:
        if stored["_key"] == key:
            return {field: stored[field] for field in stored if field != "_key"}
    arrays = compute()
    # A worker that is killed would leave a draft behind. A half-written file is simply made again.
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(path, _key=key, **arrays)
    return arrays
