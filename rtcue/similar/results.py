"""What a search found, as a table, JSON or a playlist."""

import json
from collections.abc import Callable

from rtcue.similar.search import Found
from rtcue.text import printable


def _tempo(bpm: float) -> str:
    return f"{bpm:.1f}" if bpm else "-"


def as_table(found: Found) -> str:
    lines = [
        f"Nearest by {found.by} to {printable(found.query)} (BPM {_tempo(found.bpm)})",
        "  #  timbre  rhythm    BPM  file",
    ]
    for rank, (path, _, cosines, bpm) in enumerate(found.matches, 1):
        scores = f"{cosines['timbre']:6.2f}  {cosines['rhythm']:6.2f}"
        lines.append(f"{rank:3}  {scores}  {_tempo(bpm):>5}  {printable(path)}")
    return "\n".join(lines) + "\n"


def as_json(found: Found) -> str:
    matches = [
        {"path": str(path), "similarity": round(similarity, 4)}
        | {aspect: round(cosine, 4) for aspect, cosine in cosines.items()}
        | {"bpm": round(bpm, 2) or None}
        for path, similarity, cosines, bpm in found.matches
    ]
    query = {"query": str(found.query), "bpm": round(found.bpm, 2) or None, "by": found.by}
    return json.dumps(query | {"matches": matches}, indent=1) + "\n"


def as_playlist(found: Found) -> str:
    """Extended M3U. A path that cannot stand on one line of UTF-8 is written as a file URL."""
    lines = ["#EXTM3U"]
    for path, _, _, bpm in found.matches:
        lines.append(f"#EXTINF:-1,{printable(path.stem)}" + (f" ({bpm:.1f} BPM)" if bpm else ""))
        lines.append(str(path) if str(path).isprintable() else path.as_uri())
    return "\n".join(lines) + "\n"


FORMATS: dict[str, Callable[[Found], str]] = {
    "table": as_table,
    "json": as_json,
    "m3u": as_playlist,
}
SUFFIXES = {".txt": "table", ".json": "json", ".m3u": "m3u", ".m3u8": "m3u"}
