"""Requests that come with a PGN, PDN or SGF file. Reading one is slow, so it is done off the loop."""

import os
import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pydantic import Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError, SetupError
from piecetrack.formats.game_list import described, numbered
from piecetrack.formats.game_records import parse_games, read_games
from piecetrack.formats.parsed_game import FileGame
from piecetrack.record.edits import from_moves
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.table.commands.command import Command, GuardedCommand, Syntax, parse_number
from piecetrack.table.commands.editing import LARGEST_GAME_NUMBER
from piecetrack.table.commands.review import Review

_LONGEST_GAME = 2000
_LISTED_AT_ONCE = 30


class _FileRequest(Command):
    """The file is given as `text`, or as `base64` with perhaps its `encoding`."""

    text: str | None = None
    base64: str | None = None
    encoding: str | None = None
    path: SkipJsonSchema[InstanceOf[Path] | None] = None
    """Only the terminal can give one. JSON has no such type, so a request can't read this machine's files."""

    def _games(self) -> Iterator[FileGame]:
        try:
            if self.path:
                return read_games(str(self.path), self.encoding)
            return parse_games("the game", self._content(), self.encoding)
        except SetupError as error:
            raise CommandError(str(error)) from None

    def _content(self) -> bytes | str:
        if self.base64 is None:
            return self.text or ""
        try:
            return b64decode(self.base64, validate=True)
        except ValueError:
            raise CommandError("that is not base64") from None


def _typed_open(words: str, _: object) -> Command:
    if words.isdecimal():
        return Review(ply=0, game=parse_number(words, 1, LARGEST_GAME_NUMBER))
    # An encoding is known by the number before it, since a path may hold spaces.
    found = re.fullmatch(r"(.+) (\d+)(?: ([A-Za-z][A-Za-z0-9_-]*))?", words)
    path, which, encoding = found.groups() if found else (words, "1", None)
    file = Path(os.path.expanduser(path.strip(" \"'")))
    return ImportGame(path=file, which=parse_number(which, 1, 10**6), encoding=encoding)


class ImportGame(_FileRequest, GuardedCommand):
    """Review a game of a PGN, PDN or SGF file from its start. `which` counts its games with moves from 1."""

    name = "import_game"
    syntax = (Syntax("open NUMBER | FILE [N]", "review a stored game, or one in a file", _typed_open),)

    which: int = 1

    def read(self) -> StoredGame:
        chosen = next((game for number, game in numbered(self._games()) if number == self.which), None)
        if chosen is None:
            raise CommandError(f"the file has no game {self.which}")
        found = chosen.read()
        if len(found.moves) > _LONGEST_GAME:
            raise CommandError(f"the game has more than {_LONGEST_GAME} plies")
        setup = Setup(game=found.game, start=found.start, size=found.size)
        game = replace(from_moves(setup, found.moves).game, result=found.result)
        return StoredGame(0, setup, game, found.tags, begun=True)


class ListFile(_FileRequest):
    """The games of a file that have the text `find` in a tag, a few at a time, after the first `skip`."""

    name = "file-games"

    find: str = ""
    skip: int = Field(default=0, ge=0, lt=10**9)

    def listing(self) -> dict[str, object]:
        found = list(islice(numbered(self._games(), self.find), self.skip, self.skip + _LISTED_AT_ONCE + 1))
        games = [described(*each)._asdict() for each in found[:_LISTED_AT_ONCE]]
        return {"games": games, "more": len(found) > _LISTED_AT_ONCE}
