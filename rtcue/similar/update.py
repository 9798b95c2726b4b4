"""Bringing an index up to date with a folder, reading only new and changed files."""

import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap, Skipped
from rtcue.files.clips import find_audio
from rtcue.files.writing import check_output
from rtcue.similar.index import Entry, Origin, is_index, open_index, stamp, write_index
from rtcue.similar.model import Model, load_model

_SAVE_EVERY_S = 60

Entries = dict[Path, Entry]


class Update(NamedTuple):
    """Counts of files."""

    total: int
    read: int
    unchanged: int
    removed: int
    skipped: list[Skipped]


def update_index(
    file: Path, folder: Path, model_path: Path | None, rebuild: bool, folder_map: FolderMap
) -> Update:
    """Entries from other folders stay, unless `rebuild` asks for a fresh start."""
    paths = find_audio(folder.resolve())
    check_output(file)
    if file.exists() and not is_index(file):
        raise RtcueError(f"{file}: not an index, so it is left as it is; choose another name")
    extends = file.exists() and not rebuild
    if extends:
        model, origin = open_index(file).model(model_path)
    else:
        model = load_model(model_path)
        origin = Origin.of(model, model_path)

    loaded_stamp, old = stamp(file), _entries(file, origin) if extends else {}
    # What an interrupted run had read waits here, apart from the index.
    unfinished = file.with_name(f"{file.name}.unfinished")
    resumed = _entries(unfinished, origin)
    if unfinished.exists() and not is_index(unfinished):
        raise RtcueError(f"{unfinished}: is in the way; move it, or choose another --index")
    known = old | resumed
    current = {p: known[p] for p in paths if p in known and known[p].stamp == stamp(p)}
    unchanged = len(current)
    wanted = [path for path in paths if path not in current]
    if wanted:
        current |= _read(wanted, model, folder_map, partial(_keep, unfinished, origin, resumed))
    if not current:
        raise RtcueError(f"{folder}: holds no usable audio, so the index is left as it was")

    if not rebuild and stamp(file) != loaded_stamp:
        # Another run has written it meanwhile.
        open_index(file).model(model_path)
        old = _entries(file, origin)
    inside = folder.resolve().parts
    entries = {p: e for p, e in old.items() if p.parts[: len(inside)] != inside} | current
    write_index(file, origin, entries)
    unfinished.unlink(missing_ok=True)
    removed, skipped = len(old.keys() - entries.keys()), folder_map.skipped if wanted else []
    return Update(len(entries), len(current) - unchanged, unchanged, removed, skipped)


def _entries(file: Path, origin: Origin) -> Entries:
    """None from a file that is missing, damaged or of another origin."""
    with suppress(RtcueError):
        index = open_index(file)
        if not origin.difference(index.origin):
            return dict(index.entries())
    return {}


def _keep(file: Path, origin: Origin, earlier: Entries, fresh: Entries) -> None:
    if fresh:
        write_index(file, origin, earlier | fresh)


def _read(paths: list[Path], model: Model, folder_map: FolderMap, keep: partial[None]) -> Entries:
    from rtcue.similar.passages import load_tracker

    fresh: Entries = {}
    saved_s = time.monotonic()
    try:
        for path, entry in folder_map.each(
            partial(_entry, model=model), paths, "Indexing", load_tracker
        ):
            fresh[path] = entry
            if time.monotonic() - saved_s > _SAVE_EVERY_S:
                keep(fresh)
                saved_s = time.monotonic()
    except KeyboardInterrupt:
        keep(fresh)
        raise
    return fresh


def _entry(path: Path, model: Model) -> Entry:
    from rtcue.similar.song import describe

    # Taken first, so that a file which changes while it is read is read again next time.
    before = stamp(path) or (-1, -1)
    vectors, bpm = describe(path, model)
    return Entry(before, bpm, vectors)
