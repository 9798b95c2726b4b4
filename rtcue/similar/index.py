"""An index and its file: a line that names the format, a line of JSON, then plain arrays.

The arrays are mapped into memory, not read, so that opening a large index takes no time.
"""

import json
import mmap
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from rtcue.errors import RtcueError
from rtcue.files.writing import whole_file
from rtcue.similar.analysis import OUTDATED
from rtcue.similar.model import SEARCHED, Model, load_model

FORMAT_VERSION = 2
_TITLE = b"rtcue similarity index "
_ALIGNMENT_BYTES = 64
_FORMAT_1_FIELDS = [("size", "<i8"), ("modified_ns", "<i8"), ("bpm", "<f8"), ("path_end", "<i8")]
_ROW_TYPES = {
    1: np.dtype(_FORMAT_1_FIELDS),
    2: np.dtype([*_FORMAT_1_FIELDS, ("analysis", "<i8")]),
}
_PARSE_ERRORS = (ValueError, TypeError, KeyError, OverflowError)


class DamagedIndex(RtcueError):
    def __init__(self, file: Path) -> None:
        super().__init__(
            f"{file}: damaged or truncated; `rtcue similar index FOLDER --rebuild` makes it again"
        )


def default_path() -> Path:
    return platformdirs.user_data_path("rtcue") / "similar.index"


def stamp(path: Path) -> tuple[int, int] | None:
    """A file's size and time, which show when it has changed. None if it cannot be reached."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Entry(NamedTuple):
    stamp: tuple[int, int]
    bpm: float
    vectors: dict[str, np.ndarray]
    analysis: int
    """See `rtcue.similar.analysis`."""


class Origin(NamedTuple):
    """The model that made an index's vectors. Vectors of different models do not compare."""

    model_digest: str
    model_path: str
    """Empty for the shipped model."""

    @classmethod
    def of(cls, model: Model, model_path: Path | None) -> "Origin":
        return cls(model.digest, str(model_path.resolve()) if model_path else "")


@dataclass(frozen=True)
class Index:
    """An open index file."""

    file: Path
    origin: Origin
    vectors: dict[str, np.ndarray]
    """(entry, dimension) for each aspect."""
    analyses: np.ndarray
    _rows: np.ndarray
    _paths: np.ndarray

    def __len__(self) -> int:
        return len(self._rows)

    def path(self, row: int) -> Path:
        start = self._rows["path_end"][row - 1] if row else 0
        return Path(os.fsdecode(self._paths[start : self._rows["path_end"][row]].tobytes()))

    def entry(self, row: int) -> Entry:
        size, modified_ns, bpm, *_ = self._rows[row].item()
        vectors = {aspect: matrix[row].copy() for aspect, matrix in self.vectors.items()}
        return Entry((size, modified_ns), bpm, vectors, int(self.analyses[row]))

    def entries(self) -> Iterator[tuple[Path, Entry]]:
        return ((self.path(row), self.entry(row)) for row in range(len(self)))

    def row_of(self, path: Path) -> int | None:
        """The row that lists this very file, unless the file has changed since."""
        size, modified_ns = stamp(path) or (-1, -1)
        alike = (self._rows["size"] == size) & (self._rows["modified_ns"] == modified_ns)
        return next(
            (r for r in np.flatnonzero(alike).tolist() if same_file(self.path(r), path)), None
        )

    def model(self, model_path: Path | None) -> tuple[Model, Origin]:
        """The given model, or else the one that the index names. It must be what made the index."""
        if not model_path and self.origin.model_path:
            model_path = Path(self.origin.model_path)
            if not model_path.exists():
                raise RtcueError(f"{self.file}: its model {model_path} is gone; give --model FILE")
        model = load_model(model_path)
        if model.digest != self.origin.model_digest:
            flag = f" --model {model_path}" if model_path else ""
            raise RtcueError(
                f"{self.file}: was made with another model; "
                f"`rtcue similar index --rebuild{flag}` reads its folders again with this one"
            )
        return model, Origin.of(model, model_path)


def same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


def is_index(file: Path) -> bool:
    """Whether the file is an index of any format, even a damaged one."""
    with file.open("rb") as source:
        return source.read(len(_TITLE)) == _TITLE


def open_index(file: Path) -> Index:
    if not file.is_file():
        raise RtcueError(f"{file}: no index there; make one with `rtcue similar index FOLDER`")
    if not is_index(file):
        raise RtcueError(f"{file}: not an index from `rtcue similar index`")
    with file.open("rb") as source:
        data = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        version = int(data.readline()[len(_TITLE) :])
        if version <= FORMAT_VERSION:
            return _parse(file, data, _ROW_TYPES[version])
    except _PARSE_ERRORS:
        raise DamagedIndex(file) from None
    raise RtcueError(f"{file}: format {version} needs a newer rtcue; this reads {FORMAT_VERSION}")


def _parse(file: Path, data: mmap.mmap, row_type: np.dtype) -> Index:
    header = json.loads(data.readline())
    count, rest = header["entries"], np.frombuffer(data, np.uint8, offset=data.tell())

    def take(dtype: np.dtype, *shape: int) -> np.ndarray:
        nonlocal rest
        part, rest = np.split(rest, [dtype.itemsize * int(np.prod(shape))])
        return part.view(dtype).reshape(shape)

    rows = take(row_type, count)
    vectors = {aspect: take(np.dtype("<f4"), count, header["sizes"][aspect]) for aspect in SEARCHED}
    if rows["path_end"][-1:].sum() != len(rest):
        raise ValueError("the paths are cut short")
    analyses = np.full(count, OUTDATED) if row_type == _ROW_TYPES[1] else rows["analysis"]
    origin = Origin(*(header["origin"][field] for field in Origin._fields))
    return Index(file, origin, vectors, analyses, rows, rest)


def remembered_folders(file: Path) -> set[Path]:
    """The folders that were indexed. They are in the header, which outlasts most damage."""
    with suppress(OSError, *_PARSE_ERRORS), file.open("rb") as source:
        source.readline()
        header = json.loads(source.readline())
        if "folders" in header:
            return set(map(Path, header["folders"]))
        # Format 1 lists only files. All that lies below their folders was indexed with them.
        index = open_index(file)
        return {index.path(row).parent for row in range(len(index))}
    return set()


def write_index(
    file: Path, origin: Origin, entries: Mapping[Path, Entry], folders: Iterable[Path] = ()
) -> None:
    """Write the file whole or not at all. An entry with no vectors gets zeros."""
    paths = [os.fsencode(path) for path in entries]
    ends = np.cumsum([len(path) for path in paths]).tolist()
    rows = [
        (*e.stamp, e.bpm, end, e.analysis) for e, end in zip(entries.values(), ends, strict=True)
    ]
    example = next((entry.vectors for entry in entries.values() if entry.vectors), {})
    zeros = {aspect: np.zeros_like(example.get(aspect, [])) for aspect in SEARCHED}
    header = {
        "entries": len(entries),
        "sizes": {aspect: len(vector) for aspect, vector in zeros.items()},
        "origin": origin._asdict(),
        "folders": sorted(map(str, folders)),
    }
    head = _TITLE + f"{FORMAT_VERSION}\n{json.dumps(header)}".encode()
    with whole_file(file) as draft, draft.open("wb") as out:
        out.write(head + b" " * (-(len(head) + 1) % _ALIGNMENT_BYTES) + b"\n")
        out.write(np.array(rows, _ROW_TYPES[FORMAT_VERSION]).tobytes())
        for aspect in SEARCHED:
            out.write(
                np.array([(e.vectors or zeros)[aspect] for e in entries.values()], "<f4").data
            )
        out.write(b"".join(paths))
