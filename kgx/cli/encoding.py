"""Printing to a console whose encoding lacks some letters. Files that kgx writes are always UTF-8."""

import codecs
import io
import sys
import unicodedata

_NEAREST = "kgx-nearest"
# Each is as wide as what it stands for, so that tables and bars stay in line.
_LOOKALIKES = dict(zip("−–—‘’′“”·×†…→←█▓▒░│øØłŁđı", "---'''\"\".x+~><#%=:|oOlLdi", strict=True))
_WORDS = {
    "±": "+/-",
    "α": "alpha",
    "≈": "~",
    "≤": "<=",
    "≥": ">=",
    "√": "sqrt ",
    "⌊": "floor(",
    "⌋": ")",
    "ß": "ss",
}


def suit_the_console() -> None:
    """Let a terminal keep its encoding, and print the nearest letters that it has.

    Redirected output becomes UTF-8, because Windows would choose a code page that lacks most letters.
    """
    codecs.register_error(_NEAREST, _nearest)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors=_NEAREST)


def _nearest(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    letter = error.object[error.start]
    bare = unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    unknown = "" if unicodedata.combining(letter) else "?"
    return _LOOKALIKES.get(letter) or _WORDS.get(letter) or bare or unknown, error.start + 1
