"""Writing files whole or not at all."""

import csv
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rtcue.errors import RtcueError
from rtcue.files.annotations import ANNOTATION_SUFFIXES
from rtcue.files.clips import is_annotation_of

Inputs = Iterable[Path | str]

_ANY_WRITE_BIT = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def check_output(path: Path | str, inputs: Inputs = (), force: bool | None = None) -> None:
    """Refuse a path that cannot be written, or whose file the user would be sorry to lose.

    An input is never replaced. A read-only file, or an input's annotation, needs `force`, which is
    None for a command that has no such flag. A command calls this before it starts its work.
    """
    inputs = list(inputs)
    _check_writable(path, inputs)
    if force or not (target := Path(os.path.realpath(path))).exists():
        return
    advice = "choose another name" + ("" if force is None else ", or replace it with --force")
    # The mode is read as well, because root may write to any file.
    if not os.access(target, os.W_OK) or not target.stat().st_mode & _ANY_WRITE_BIT:
        raise RtcueError(f"{path}: is read-only; {advice}")
    for audio in map(Path, inputs):
        is_audio = audio.suffix.lower() not in (*ANNOTATION_SUFFIXES, ".toml")
        pairs = ((Path(path), audio), (target, audio.resolve())) if is_audio else ()
        if any(is_annotation_of(*pair) for pair in pairs):
            raise RtcueError(f"{path}: would be read as the annotation of {audio}; {advice}")


def _check_writable(path: Path | str, inputs: Inputs) -> None:
    target = Path(os.path.realpath(path))
    folder = next(parent for parent in target.parents or [target] if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise RtcueError(f"{path}: cannot be written, since {folder} is not a writable folder")
    if not target.exists():
        return
    if not target.is_file():
        raise RtcueError(f"{path}: not an ordinary file, so it cannot be an output")
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise RtcueError(f"{path}: is an input and would be overwritten; choose another name")


@contextmanager
def whole_file(path: Path | str, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield a draft to write, with the same suffix. It becomes `path` if the block ends well.

    Missing folders are made. On any error or Ctrl-C the old file stays as it was.
    """
    _check_writable(path, inputs)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".draft-{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(exist_ok=False)
    except OSError as error:
        raise RtcueError(f"{path}: cannot be written ({error.strerror})") from None
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
            if sys.platform == "win32":
                # Windows refuses to replace a read-only file, which `--force` asks for.
                target.chmod(stat.S_IWRITE)
        draft.replace(target)
    except OSError as error:
        if error.filename not in (None, str(draft)):
            raise
        raise RtcueError(f"{path}: cannot be written ({error.strerror or error})") from None
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path | str, text: str, inputs: Inputs = (), force: bool | None = None) -> None:
    """Write UTF-8, whole or not at all."""
    check_output(path, inputs, force)
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def _inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_csv(
    path: Path | str, header: Sequence[str], rows: Iterable[Iterable[object]], inputs: Inputs = ()
) -> None:
    """Write a table, whole or not at all. Pass numbers as numbers: text is kept as text."""
    check_output(path, inputs)
    with (
        whole_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)
