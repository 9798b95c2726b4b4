"""Keeping compiled kernels on disk. Whatever goes wrong with the files costs only time.

Numba's own cache will not do. It misses a change in anything that a kernel calls, runs damaged
machine code, and raises when a file is cut short or the disk is full.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs
from numba.core import config, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from rtcue.config import tracker

_COMPILED_IN = ("numba", "llvmlite", "numpy", "rocket-fft")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _name(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def cache_folder() -> Path:
    """A folder named by all that goes into the machine code. It need not exist."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    # The limits set the sizes of arrays, and are all that `core/` compiles in from outside.
    limits = {name: value for name, value in vars(tracker).items() if name.isupper()}
    libraries = [sys.implementation.cache_tag, *map(version, _COMPILED_IN)]
    switches = [vars(config).get(name) for name in ("BOUNDSCHECK", "OPT")]
    root = Path(os.environ.get("RTCUE_CACHE_DIR") or platformdirs.user_cache_dir("rtcue"))
    return root / "kernels" / _name(sources, limits, libraries, switches)


class KernelCache(NullCache):
    """One kernel's files: one for each signature and processor, which starts with its checksum.

    A file that another process is still writing fails its checksum too, so no lock is needed.
    """

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._function = folder, function

    def _path(self, signature: object, codegen: Any) -> Path:
        """Raises OSError for a function that has no source file."""
        code = self._function.__code__
        source = Path(code.co_filename)
        captured = [cell.cell_contents for cell in self._function.__closure__ or ()]
        name = _name(
            self._function.__module__,
            source.read_bytes(),
            code.co_firstlineno,
            serialize.dumps(captured),
            str(signature),
            codegen.magic_tuple(),
        )
        return self._folder / f"{source.stem}.{code.co_name}-{name}.nbc"

    def load_overload(self, signature: object, context: Any) -> Any:
        """None makes numba compile."""
        context.refresh()
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(payload).digest():
            return None
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: object, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return  # It holds addresses that are good only in this process.
        payload = serialize.dumps(compiled._reduce())
        with suppress(OSError):
            path = self._path(signature, compiled.codegen)
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                path.write_bytes(hashlib.sha256(payload).digest() + payload)
            except OSError:
                path.unlink()  # A part of a file would only fill the disk further.
