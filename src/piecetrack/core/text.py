"""Making text from users, files and peers safe to show."""

import re
from collections.abc import Sequence

# Spaces, the soft hyphen, joiners and direction marks: part of names, though `str.isprintable` says no.
_HARMLESS = re.compile("[\xa0\xad\u2000-\u200f\u202f\u205f\u3000]")


def excerpt(text: str) -> str:
    """Text from a file, made short and safe enough to quote in a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def printable(text: str) -> str:
    """Text on one line, with nothing that a terminal would obey or an encoder refuse."""
    return "".join(letter if letter.isprintable() or _HARMLESS.match(letter) else "?" for letter in text)


def listed(names: Sequence[object], most: int = 8) -> str:
    """Cells or channels for a message, such as "a1 b1 and 3 more"."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return " ".join(map(str, names[:most])) + more
