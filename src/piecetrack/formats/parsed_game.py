"""A game as read from a file, whichever the format."""

from collections.abc import Callable
from typing import NamedTuple

ROSTER = ("Event", "Site", "Date", "Round", "White", "Black")
"""The tags that say who played, where and when, named as in PGN."""


class ParsedGame(NamedTuple):
    """The main line of one game in a PGN, PDN or SGF file. Its moves have been checked, and are legal."""

    game: str
    start: str | None
    moves: list[str]
    """Each is an `Action.name`."""
    result: str
    """`1-0` if White won, whoever moved first."""
    tags: dict[str, str]
    """Those of `ROSTER` that the file gives."""
    line: int
    """The line of the file that holds its first move."""
    size: tuple[int, int] | None = None
    """The size of the board, for a game that is played on several."""


class FileGame(NamedTuple):
    """One game of a file, found but not yet checked, so that a fault in it harms no other."""

    tags: dict[str, str]
    """Those of `ROSTER` that the file gives."""
    stated_result: str
    """As the file spells it, or empty."""
    has_moves: bool
    """False for a game that was not played, such as a forfeit."""
    read: Callable[[], ParsedGame]
    """Checks a game that has moves. Raises `FileError`."""
