"""Presets: TOML files that extend one another and hold a whole rig."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rtcue.config.rig import InputSettings, OutputSettings, Song, TransportMode
from rtcue.config.stage import MidiMapping, StageSettings
from rtcue.config.tables import plain_key, read_table, read_value, unknown
from rtcue.config.tracker import TrackerSettings
from rtcue.errors import RtcueError
from rtcue.text import decode_text

FORMAT = 1
MAX_FILE_BYTES = 1_000_000

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the presets inside the package, a checkout beside it.
PRESET_FOLDER = (_PACKAGE if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent) / "presets"

_FILE_KEYS = (("tracker", "network"), ("input", "source"), ("song", "preset"), ("song", "network"))
"""The tables and keys whose values may be paths."""
_BACKSLASH_HINT = "put a path with backslashes in single quotes"


@dataclass(frozen=True)
class Preset:
    """A preset with all that it extends merged in. Each field is a key or table of the file."""

    name: str = ""
    format: int = FORMAT
    extends: str = ""
    description: str = ""
    transport: TransportMode = TransportMode.AUTO
    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    input: InputSettings = field(default_factory=InputSettings)
    output: tuple[OutputSettings, ...] = ()
    song: tuple[Song, ...] = ()
    stage: StageSettings = field(default_factory=StageSettings)
    midi_map: tuple[MidiMapping, ...] = ()


def preset_names() -> list[str]:
    """The shipped presets, `default` first."""
    names = [path.stem for path in PRESET_FOLDER.glob("*.toml")]
    return sorted(names, key=lambda name: (name != "default", name))


def preset_path(name_or_path: str | os.PathLike[str], folder: Path = Path()) -> Path:
    """The file of a shipped preset's name, or of a path that is relative to the folder."""
    name = os.fspath(name_or_path)
    if name.lower() in preset_names():
        return PRESET_FOLDER / f"{name.lower()}.toml"
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (Path's raises for "~typo")
    for candidate in (path, Path(f"{path}.toml")):
        if os.path.isfile(candidate):  # noqa: PTH113 (Path's raises for an overlong name)
            return candidate
    if path.suffix or len(Path(name).parts) > 1:
        raise RtcueError(f"no preset file {path}; the shipped ones: {', '.join(preset_names())}")
    raise unknown("preset", name, preset_names())


def load_preset(name_or_path: str | os.PathLike[str] = "default") -> Preset:
    """Read and check a shipped preset or a TOML file. One that extends nothing extends default."""
    return _load(preset_path(name_or_path), ())[0]


def _load(path: Path, children: tuple[Path, ...]) -> tuple[Preset, dict[str, Any]]:
    """The preset, and the merged table that it was built from."""
    try:
        if path.resolve() in children:
            raise RtcueError("it extends itself")
        table = _read_file(path)
        inherited: dict[str, Any] = {}
        if path.resolve() != preset_path("default").resolve():
            parent = read_value(str, table.get("extends", "default"), "extends")
            inherited = _load(preset_path(parent, path.parent), (*children, path.resolve()))[1]
        merged = _merge(inherited, {"name": path.stem, "description": ""} | table)
        return read_table(Preset, merged), merged
    except RtcueError as error:
        raise RtcueError(f"preset {path}: {error}") from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise RtcueError(f"it is over {MAX_FILE_BYTES:,} bytes, too large for a preset")
        # The shipped presets are UTF-8, which spares every start the loading of the decoder.
        is_shipped = path.parent == PRESET_FOLDER
        text = path.read_text(encoding="utf-8") if is_shipped else decode_text(path.read_bytes())
        if "\0" in text:
            raise RtcueError("it is not plain text; save it as text, in UTF-8")
        table = _with_plain_keys(tomllib.loads(text))
    except OSError as error:
        raise RtcueError(error.strerror) from None
    except tomllib.TOMLDecodeError as error:
        raise RtcueError(f"it is not valid TOML: {error}{_mend(text, error)}") from None
    except RecursionError:
        raise RtcueError("its tables are nested too deeply") from None
    if not table:
        raise RtcueError("it is empty")
    if read_value(int, table.get("format", FORMAT), "format") > FORMAT:
        raise RtcueError(f"format {table['format']} needs a newer rtcue; this one reads {FORMAT}")
    _check_escapes("extends", table.get("extends"))
    _anchor_paths(table, path.parent)
    return table


def _mend(text: str, error: tomllib.TOMLDecodeError) -> str:
    """The line that TOML refused, and a hint for the slips that editors and habit cause."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1].strip()[:80] if place else ""
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return f": {line}; use straight quotes"
    if "\xa0" in line:
        return f": {line}; it holds a no-break space, so type its spaces again"
    if "\\" in line:
        return f": {line}; {_BACKSLASH_HINT}"
    return f": {line}" if line else ""


def _with_plain_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_plain_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    table = {}
    for key, item in value.items():
        if plain_key(key) in table:
            raise RtcueError(f"{plain_key(key)} is given twice, in different spellings")
        table[plain_key(key)] = _with_plain_keys(item)
    return table


def _check_escapes(key: str, value: object) -> None:
    r"""Between double quotes, TOML reads the `\t` of `D:\takes` as a tab, and sees no fault."""
    if isinstance(value, str) and re.search(r"[\0-\x1f]", value):
        raise RtcueError(f"{key} = {value!r} holds a control character; {_BACKSLASH_HINT}")


def _anchor_paths(table: dict[str, Any], folder: Path) -> None:
    """Make paths absolute, so that a preset means the same from any working folder."""
    for name, key in _FILE_KEYS:
        found = table.get(name)
        for each in found if isinstance(found, list) else [found]:
            if isinstance(each, dict) and isinstance(each.get(key), str):
                _check_escapes(key, each[key])
                path = folder / os.path.expanduser(each[key])  # noqa: PTH111
                # A device's name may hold a dot or a slash too, so there the file has to exist.
                is_file = os.path.isfile(path)  # noqa: PTH113
                if is_file or (name != "input" and Path(each[key]).suffix):
                    each[key] = str(path.absolute())


def _merge(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. Anything else, outputs and songs included, is replaced."""
    merged = parent | child
    for key in (parent.keys() & child.keys()) - {"output", "song", "midi_map"}:
        if isinstance(parent[key], dict) and isinstance(child[key], dict):
            merged[key] = _merge(parent[key], child[key])
    return merged
