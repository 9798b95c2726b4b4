"""A preset as TOML, with every setting spelt out, to read or to copy and edit."""

from dataclasses import asdict
from typing import Any

import tomli_w

from rtcue.config import Preset

# A copy takes its name from its own file, and needs no parent.
_LEFT_OUT = ("name", "extends")


def preset_toml(preset: Preset) -> str:
    """Loading it gives the same settings, and `[[output]]` and the like can be added at its end."""
    scalars, tables = {}, []
    for key, value in asdict(preset).items():
        if isinstance(value, dict):
            tables.append(_table(f"[{key}]", key, value))
        elif isinstance(value, tuple):
            tables += [_table(f"[[{key}]]", key, each) for each in value]
        elif key not in _LEFT_OUT:
            scalars[key] = value
    return "\n".join([tomli_w.dumps(scalars), *tables])


def _table(header: str, key: str, table: dict[str, Any]) -> str:
    # An output's options stand beside its other keys in the file.
    table |= table.pop("options", {})
    text = tomli_w.dumps({key: {name: each for name, each in table.items() if each is not None}})
    # Left to itself, the library puts a list of short tables on one line, closed to additions.
    return f"{header}\n{text.removeprefix(f'[{key}]').lstrip()}"
