"""Songs labelled by the subfolders that they lie in."""

import hashlib
import os
import re
import sys
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import Skipped
from rtcue.files.clips import find_audio
from rtcue.text import printable

# The Ballroom set keeps its eight styles in ten folders.
_RUMBAS = re.compile(r"^rumba-(american|international|misc)$")


@dataclass(frozen=True)
class Labelled:
    path: Path
    name: str
    """Its path within the folder."""
    labels: frozenset[str]
    key: int
    """A hash of the content, which every copy of the file shares."""

    def __str__(self) -> str:
        return str(self.path)


def content_key(path: Path) -> int:
    with path.open("rb") as file:
        return int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:8])


def _label(folder_name: str) -> str:
    return _RUMBAS.sub("rumba", unicodedata.normalize("NFC", folder_name).casefold().strip("/ "))


def find_labelled(
    folder: Path, exclude: Collection[str] = ()
) -> tuple[list[Labelled], list[Skipped]]:
    """Each distinct file once, with the label of every subfolder that holds a copy or a link."""
    paths = find_audio(folder)
    # An archive often unpacks into one folder that holds the real ones.
    depth = len(Path(os.path.commonpath([path.parent for path in paths])).parts)
    labels = {path: _label(path.parts[depth]) for path in paths if len(path.parts) > depth + 1}
    known, unwanted = set(labels.values()), set(map(_label, exclude))
    if unknown := sorted(unwanted - known):
        raise RtcueError(f"{folder}: has no subfolder of music named {unknown[0]!r} to exclude")
    if len(known - unwanted) < 2:
        raise RtcueError(f"{folder}: needs music in two or more subfolders, one for each label")

    songs: dict[int, Labelled] = {}
    skipped = []
    for path in paths:
        if path not in labels:
            skipped.append(Skipped(path, f"{path}: lies in no subfolder, so it has no label"))
        elif labels[path] not in unwanted:
            try:
                key = content_key(path)
            except OSError as error:
                skipped.append(Skipped(path, f"{path}: {error.strerror}"))
                continue
            name = path.relative_to(folder.absolute()).as_posix()
            first = songs.get(key, Labelled(path, name, frozenset(), key))
            songs[key] = Labelled(first.path, first.name, first.labels | {labels[path]}, key)
    for file in skipped:
        print(f"skipped {printable(file.cause)}", file=sys.stderr)
    return list(songs.values()), skipped


def label_matrix(songs: Collection[Labelled]) -> tuple[list[str], np.ndarray]:
    """The labels in order, and whether each song has each: (song, label)."""
    names = sorted({label for song in songs for label in song.labels})
    if len(names) < 2:
        raise RtcueError("fewer than two labels have a usable song")
    return names, np.array([[name in song.labels for name in names] for song in songs])
