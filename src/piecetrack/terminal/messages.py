"""Errors and warnings, printed on standard error."""

import sys

from piecetrack.core.text import printable


def print_error(message: str) -> None:
    """Each line of the message is an error of its own."""
    for line in message.split("\n"):
        print(f"error: {printable(line)}", file=sys.stderr)


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)
