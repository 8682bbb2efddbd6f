"""The lines by which a board keeps its readings until they are stored. docs/wire-format.md has the rules."""

import re
from typing import NamedTuple

_LINE = re.compile(rb"([0-9]{1,18})\s*,\s*(?:backlog\s*=\s*(\w{1,32})|sent)", re.IGNORECASE)


class BacklogLine(NamedTuple):
    """With a `run`, it opens a backlog and `ms` is the present. Without, all up to `ms` has been sent."""

    ms: int
    run: str | None = None


class BoardMoment(NamedTuple):
    """A value of a board's clock. `run` tells one start of the board from another."""

    run: str
    ms: int


class BacklogPlace(NamedTuple):
    """How far a table has followed one run of a board."""

    run: str
    ms: int = 0
    """It has had all that the board read before this value of its clock."""
    offset_ms: int | None = None
    """The table's time minus the board's, at the last reading."""


def parse_backlog_line(line: bytes) -> BacklogLine | None:
    match = _LINE.fullmatch(line)
    return match and BacklogLine(int(match[1]), match[2].decode() if match[2] else None)


def receipt_line(stored: BoardMoment) -> bytes:
    return f"A,{stored.run},{stored.ms}\n".encode()
