"""Choosing among the games of one file, and describing each for a list."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import NamedTuple

from piecetrack.core.errors import FileError
from piecetrack.formats.parsed_game import FileGame


class FileListEntry(NamedTuple):
    """One row in the list of a file's games."""

    number: int | None
    tags: dict[str, str]
    result: str
    """As the file spells it, if the game has a `problem`."""
    problem: str | None
    """Why it can't be played through."""
    game: str | None = None
    plies: int | None = None


def numbered(games: Iterable[FileGame], find: str = "") -> Iterator[tuple[int | None, FileGame]]:
    """The games with that text in a tag, in any letter case, each with its number in the file.

    Games are counted from 1. One with no moves is not counted, and has None.
    """
    numbers, wanted = count(1), find.casefold()
    for game in games:
        number = next(numbers) if game.has_moves else None
        if not wanted or any(wanted in value.casefold() for value in game.tags.values()):
            yield number, game


def described(number: int | None, game: FileGame) -> FileListEntry:
    """This checks the game's moves, which takes far longer than finding the game did."""
    problem = "no moves"
    try:
        if game.has_moves:
            parsed = game.read()
            return FileListEntry(number, parsed.tags, parsed.result, None, parsed.game, len(parsed.moves))
    except FileError as error:
        problem = f"line {error.line}: {error.cause}" if error.line else error.cause
    return FileListEntry(number, game.tags, game.stated_result or "*", problem)
