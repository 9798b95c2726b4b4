"""Text on its way in from a user's file, and on its way out to a terminal."""

import codecs
import re

# Control codes, line separators, and the marks that reverse the direction of writing.
_UNSAFE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def decode_text(data: bytes) -> str:
    """The text of a file as editors and spreadsheets save it, with Unix line ends."""
    from charset_normalizer import from_bytes

    # A short name is too little to guess a language from, so the sample is kept too small to
    # count. The first of these that decodes the whole file then wins, and the last always does.
    encodings = ["utf_8", "utf_16", "cp1252", "latin_1"]
    matches = from_bytes(
        data.removeprefix(codecs.BOM_UTF8),
        steps=1,
        chunk_size=1,
        threshold=99,
        cp_isolation=encodings,
        preemptive_behaviour=False,
    )
    return str(matches.best()).replace("\r\n", "\n").replace("\r", "\n")


def printable(text: object) -> str:
    """One line, with whatever a terminal would act on spelt out as an escape."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))
