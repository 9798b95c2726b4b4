"""Bringing an index up to date, reading only the files that are new, changed or outdated."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rtcue.errors import RtcueError
from rtcue.evaluation.folder_map import FolderMap, Skipped
from rtcue.files.clips import find_audio
from rtcue.files.writing import check_output
from rtcue.similar.analysis import OUTDATED, UNREAD, current_analysis
from rtcue.similar.index import (
    DamagedIndex,
    Entry,
    Origin,
    is_index,
    open_index,
    remembered_folders,
    stamp,
    write_index,
)
from rtcue.similar.model import Model, load_model
from rtcue.text import printable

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
    file: Path, folder: Path | None, model_path: Path | None, rebuild: bool, folder_map: FolderMap
) -> Update:
    """Scan the folder, or every remembered one, and read outdated entries again wherever they are.

    `rebuild` makes every entry outdated, and allows another model.
    """
    check_output(file)
    if file.exists() and not is_index(file):
        raise RtcueError(f"{file}: not an index, so it is left as it is; choose another name")
    if file.exists() and not rebuild:
        model, origin = open_index(file).model(model_path)
    else:
        model = load_model(model_path)
        origin = Origin.of(model, model_path)
    loaded_stamp, old = stamp(file), _stored_entries(file, origin, rebuild)
    scanned = _scan(file, folder, everything=rebuild or not folder)
    found = [path for paths in scanned.values() for path in paths]

    # What an interrupted run had read waits here, apart from the index.
    unfinished = file.with_name(f"{file.name}.unfinished")
    if unfinished.exists() and not is_index(unfinished):
        raise RtcueError(f"{unfinished}: is in the way; move it, or choose another --index")
    resumed: Entries = {}
    with suppress(RtcueError):
        resumed = {p: e for p, e in _stored_entries(unfinished, origin).items() if _is_current(e)}

    moves = _moves([path for path in found if path not in old], old)
    known = old | {path: old[source] for path, source in moves.items()} | resumed
    outdated = [path for path, entry in old.items() if not _is_current(entry)]
    stamps = {path: stamp(path) for path in [*found, *outdated]}
    # An entry stays while its file is the same, even if the file cannot be read again this time.
    intact = {p: known[p] for p in stamps if p in known and known[p].stamp == stamps[p]}
    unchanged = {path for path, entry in intact.items() if _is_current(entry)}
    wanted = [p for p in stamps if p not in unchanged and (stamps[p] or p not in old)]
    fresh = _read(wanted, model, folder_map, partial(_save, unfinished, origin, resumed))
    usable = fresh.keys() | {path for path, entry in intact.items() if entry.vectors}
    if usable.isdisjoint(scanned[folder.resolve()] if folder else found):
        place = folder or "the remembered folders"
        raise RtcueError(f"no usable audio in {place}, so the index is left as it was")

    if stamp(file) != loaded_stamp:
        # Another run has written the index meanwhile, and its entries must stay too.
        old = _stored_entries(file, origin, rebuild)
    gone = {*moves.values(), *wanted, *_originals(fresh, old), *_deleted(old, scanned)}
    entries = {path: entry for path, entry in old.items() if path not in gone} | intact | fresh
    entries = dict(sorted(entries.items(), key=lambda pair: str(pair[0])))
    _write(file, origin, entries, remembered_folders(file) | scanned.keys())
    unfinished.unlink(missing_ok=True)
    removed = len(old.keys() - entries.keys() - set(moves.values()))
    skipped = folder_map.skipped if wanted else []
    return Update(len(entries), len(fresh), len(unchanged), removed, skipped)


def forget_folder(file: Path, folder: Path) -> Update:
    """Drop the entries below a folder, which need not exist any more."""
    check_output(file)
    index, folder = open_index(file), folder.resolve()
    origin, old = index.origin, dict(index.entries())
    # Windows cannot replace a file that is mapped into memory.
    del index
    entries = {path: entry for path, entry in old.items() if not path.is_relative_to(folder)}
    if len(entries) == len(old):
        raise RtcueError(f"{file}: lists nothing in {folder}")
    _write(file, origin, entries, remembered_folders(file))
    return Update(len(entries), 0, 0, len(old) - len(entries), [])


def _is_current(entry: Entry) -> bool:
    return entry.analysis == current_analysis()


def _stored_entries(file: Path, origin: Origin, rebuild: bool = False) -> Entries:
    """An index's entries. Those of another model keep their paths, and lose their vectors."""
    if not file.exists():
        return {}
    try:
        index = open_index(file)
    except DamagedIndex:
        if rebuild:
            return {}
        raise
    if index.origin.model_digest != origin.model_digest:
        return {path: e._replace(vectors={}, analysis=UNREAD) for path, e in index.entries()}
    if rebuild:
        return {path: e._replace(analysis=min(e.analysis, OUTDATED)) for path, e in index.entries()}
    return dict(index.entries())


def _outermost(folders: set[Path]) -> list[Path]:
    return sorted(folder for folder in folders if folders.isdisjoint(folder.parents))


def _scan(file: Path, folder: Path | None, everything: bool) -> dict[Path, list[Path]]:
    """The audio files of each folder. A remembered folder that holds none is named and left."""
    scanned = {folder.resolve(): find_audio(folder.resolve())} if folder else {}
    remembered: set[Path] = set()
    if everything:
        with suppress(DamagedIndex):
            remembered = remembered_folders(file)
    if not remembered and not folder:
        raise RtcueError(f"{file}: remembers no folder; name one, as in `similar index FOLDER`")
    for other in _outermost(remembered | scanned.keys()):
        if other not in scanned:
            try:
                scanned[other] = find_audio(other)
            except RtcueError as error:
                print(f"{printable(error)}; its entries are kept", file=sys.stderr)
    return scanned


def _moves(new_paths: list[Path], old: Entries) -> dict[Path, Path]:
    """For a new path, the one missing file of the same name, size and time, if there is one."""
    listed: dict[object, list[Path]] = defaultdict(list)
    for path, entry in old.items() if new_paths else ():
        listed[path.name, entry.stamp].append(path)
    arrived = defaultdict(list)
    for path in new_paths:
        arrived[path.name, stamp(path)].append(path)
    moves = {}
    for key, paths in arrived.items():
        missing = [source for source in listed.get(key, ()) if not stamp(source)]
        if len(paths) == len(missing) == 1:
            moves[paths[0]] = missing[0]
    return moves


def _originals(fresh: Entries, old: Entries) -> list[Path]:
    """Missing files whose very sound has turned up at a new path, as after a rename or a copy."""
    sounds = {entry.vectors["timbre"].tobytes() for path, entry in fresh.items() if path not in old}
    return [
        path
        for path, entry in old.items()
        if entry.vectors and entry.vectors["timbre"].tobytes() in sounds and not stamp(path)
    ]


def _deleted(old: Entries, scanned: dict[Path, list[Path]]) -> list[Path]:
    """Entries that are missing from a scanned folder, and are not just out of reach."""
    present = {path for paths in scanned.values() for path in paths}
    return [
        path
        for path in old.keys() - present
        if not scanned.keys().isdisjoint(path.parents) and not _is_out_of_reach(path)
    ]


def _is_out_of_reach(path: Path) -> bool:
    """Whether the way to a file ends at a forbidden folder, a dead link or an empty mount point.

    An unplugged drive leaves one of the last two. The file's own folder may simply have been
    emptied, so it counts only if it is a link.
    """
    last = next(folder for folder in path.parents if os.path.lexists(folder))
    try:
        return not any(last.iterdir()) and (last != path.parent or last.is_symlink())
    except OSError:
        return True


def _write(file: Path, origin: Origin, entries: Entries, folders: Iterable[Path]) -> None:
    """A folder is remembered for as long as it has an entry."""
    in_use = {
        above for parent in {p.parent for p in entries} for above in (parent, *parent.parents)
    }
    write_index(file, origin, entries, _outermost(in_use.intersection(folders)))


def _save(file: Path, origin: Origin, earlier: Entries, fresh: Entries) -> None:
    if fresh:
        write_index(file, origin, earlier | fresh)


def _read(
    paths: list[Path], model: Model, folder_map: FolderMap, save: Callable[[Entries], None]
) -> Entries:
    if not paths:
        return {}
    from rtcue.similar.passages import load_tracker

    fresh: Entries = {}
    saved_s = time.monotonic()
    try:
        for path, entry in folder_map.each(
            partial(_entry, model=model), paths, "Indexing", load_tracker
        ):
            fresh[path] = entry
            if time.monotonic() - saved_s > _SAVE_EVERY_S:
                save(fresh)
                saved_s = time.monotonic()
    except BaseException:
        save(fresh)
        raise
    return fresh


def _entry(path: Path, model: Model) -> Entry:
    from rtcue.similar.song import describe

    # The stamp is taken first, so that a file which changes while it is read is read again later.
    before = stamp(path) or (-1, -1)
    vectors, bpm = describe(path, model)
    return Entry(before, bpm, vectors, current_analysis())
