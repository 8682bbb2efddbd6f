"""Making text from users, files and peers safe to show."""


def excerpt(text: str) -> str:
    """Text from a file, made short and safe enough to quote in a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def printable(text: str) -> str:
    """Text on one line, with nothing that a terminal would obey or an encoder refuse."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
