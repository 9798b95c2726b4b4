"""The number that tells which analysis made an entry of an index.

It depends on what the analysis does, and not on its source text, so that a comment or a moved
module changes nothing. Vectors of any analysis compare, as long as one model made them: a newer
tracker only places the beats of the rhythm pattern better. So the number never stops a search.
It tells `similar index` which entries are worth reading again.
"""

import hashlib
from functools import cache
from pathlib import Path

VERSION = 1
"""Raise this when a change to the code gives songs better vectors or tempi."""
# The file is read, not loaded, so that a search need not wait for numba.
TRACKER_WEIGHTS = Path(__file__).parents[1] / "weights" / "full.npz"

UNREAD = 0
"""Marks an entry with no vectors, whose file was out of reach when the model changed."""
OUTDATED = 1
"""Marks an entry that can be searched, and is to be read again."""


@cache
def current_analysis() -> int:
    """Changes with `VERSION`, and by itself when the tracker's network is trained again."""
    digest = hashlib.sha256(b"%d " % VERSION + TRACKER_WEIGHTS.read_bytes()).digest()
    return int.from_bytes(digest[:7])
