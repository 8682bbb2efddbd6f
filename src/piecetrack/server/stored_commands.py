"""Commands that bring a stored game, or one in a file, to the table. The reading is done off the loop."""

import asyncio
import os
from base64 import b64decode
from collections.abc import Awaitable, Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.formats.game_records import parse_games, read_games
from piecetrack.record.edits import from_moves
from piecetrack.record.setup import Setup
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.plugin import Handlers
from piecetrack.storage.game_store import GameStore
from piecetrack.table.commands.command import Command, Syntax, parse_number
from piecetrack.table.commands.review import Review

_LONGEST_GAME = 2000


def _typed_open(words: str, _: object) -> Command:
    if words.isdecimal():
        return Review(ply=0, game=parse_number(words, 1, 10**8))
    path, _, which = words.rpartition(" ")
    path, which = (path, which) if which.isdecimal() else (words, "1")
    return ImportGame(path=Path(os.path.expanduser(path.strip(" \"'"))), which=parse_number(which, 1, 10**6))


class ImportGame(Command):
    """Review a game of a PGN, PDN or SGF file from its start. `which` counts the file's games from 1."""

    name = "import_game"
    syntax = (Syntax("open NUMBER | FILE [N]", "review a stored game, or one in a file", _typed_open),)

    text: str | None = None
    base64: str | None = None
    which: int = 1
    path: SkipJsonSchema[InstanceOf[Path] | None] = None
    """Only the terminal can give one. JSON has no such type, so a request can't read this machine's files."""

    def read(self) -> StoredGame:
        games = read_games(str(self.path)) if self.path else parse_games("the game", self._content())
        found = next(islice(games, self.which - 1, None), None) if 0 < self.which < 10**9 else None
        if found is None:
            raise CommandError(f"the file has no game {self.which}")
        if len(found.moves) > _LONGEST_GAME:
            raise CommandError(f"the game has more than {_LONGEST_GAME} plies")
        setup = Setup(game=found.game, start=found.start, size=found.size)
        game = replace(from_moves(setup, found.moves).game, result=found.result)
        return StoredGame(0, setup, game, found.tags, begun=True)

    def _content(self) -> bytes | str:
        if self.base64 is None:
            return self.text or ""
        try:
            return b64decode(self.base64, validate=True)
        except ValueError:
            raise CommandError("that is not base64") from None


class StoredGameCommands:
    """The handlers of those commands, for one session."""

    def __init__(self, store: GameStore, apply: Callable[[Command], Awaitable[None]]) -> None:
        self._store = store
        self._apply = apply
        # One at a time, so that they can't take up all the worker threads, which the journal needs too.
        self._reading = asyncio.Lock()

    def commands(self) -> Handlers:
        return {Review: self._review, ImportGame: self._import}

    async def _review(self, command: Review) -> None:
        if isinstance(command.game, int):
            async with self._reading:
                command = Review(
                    ply=command.ply, game=await asyncio.to_thread(self._store.game, command.game)
                )
        await self._apply(command)

    async def _import(self, command: ImportGame) -> None:
        async with self._reading:
            game = await asyncio.to_thread(command.read)
        await self._apply(Review(ply=0, game=game))
