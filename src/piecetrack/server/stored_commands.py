"""Commands that need a stored game, or one in a file. The reading is done off the loop."""

import asyncio
import os
from base64 import b64decode
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from piecetrack.core.errors import CommandError
from piecetrack.formats.game_records import parse_games, read_games
from piecetrack.record.edits import from_moves
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.setup import Setup
from piecetrack.record.stored_edits import correction
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.plugin import Handlers
from piecetrack.storage.game_store import GameStore
from piecetrack.table import edits
from piecetrack.table.commands.command import Command, GuardedCommand, Syntax, parse_number
from piecetrack.table.commands.editing import (
    LARGEST_GAME_NUMBER,
    EditCommand,
    EditGame,
    UndoEdit,
    game_in_memory,
)
from piecetrack.table.commands.games import SetResult, SetTags
from piecetrack.table.commands.review import Review
from piecetrack.table.state import TableState

_LONGEST_GAME = 2000

_Result = TypeVar("_Result")


def _typed_open(words: str, _: object) -> Command:
    if words.isdecimal():
        return Review(ply=0, game=parse_number(words, 1, LARGEST_GAME_NUMBER))
    path, _, which = words.rpartition(" ")
    path, which = (path, which) if which.isdecimal() else (words, "1")
    return ImportGame(path=Path(os.path.expanduser(path.strip(" \"'"))), which=parse_number(which, 1, 10**6))


class ImportGame(GuardedCommand):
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


class TableChanger(Protocol):
    """The type of `Session.change`."""

    async def __call__(self, action: Callable[[TableState], _Result], *, urgent: bool = False) -> _Result: ...


class StoredGameCommands:
    """The handlers of those commands, for one session.

    `change` returns once the disk has caught up. So a game that the table did not have in memory is then
    up to date in the store, and stays so while `_editing` is held.
    """

    def __init__(self, store: GameStore, change: TableChanger) -> None:
        self._store = store
        self._change = change
        # One at a time, so that they can't take up all the worker threads, which the journal needs too.
        self._reading = asyncio.Lock()
        self._editing = asyncio.Lock()

    def commands(self) -> Handlers:
        editing: Handlers = dict.fromkeys((SetTags, SetResult, EditGame, UndoEdit), self._edit)
        return {Review: self._review, ImportGame: self._import, **editing}

    async def stored_game(self, number: int) -> StoredGame:
        in_memory = await self._change(lambda state: game_in_memory(state, number), urgent=True)
        return in_memory or await self._read(number)

    async def dropped_by_correction(self, number: int, ply: int, move: str) -> tuple[Move, ...]:
        def dropped_if_in_progress(state: TableState) -> tuple[Move, ...] | None:
            if number != state.recorder.stored_game.number:
                return None
            return edits.dropped_by_correction(state, ply, move)

        dropped = await self._change(dropped_if_in_progress, urgent=True)
        if dropped is not None:
            return dropped
        earlier = await self.stored_game(number)
        async with self._reading:
            return await asyncio.to_thread(
                lambda: correction(History(earlier.setup, earlier.game), ply, move).dropped
            )

    async def _edit(self, command: EditCommand) -> None:
        def execute_if_in_memory(state: TableState) -> int | None:
            """Otherwise returns the number of the game to read."""
            command.check_seen(state.recorder.stored_game)
            if not game_in_memory(state, number := command.game_number(state)):
                return number
            command.execute(state)
            return None

        async with self._editing:
            if (number := await self._change(execute_if_in_memory)) is not None:
                await self._change(
                    command.model_copy(update={"from_store": await self._read(number)}).execute
                )

    async def _review(self, command: Review) -> None:
        async with self._editing:
            if isinstance(command.game, int):
                command = command.model_copy(update={"game": await self.stored_game(command.game)})
            await self._change(command.execute)

    async def _import(self, command: ImportGame) -> None:
        async with self._reading:
            game = await asyncio.to_thread(command.read)
        await self._change(
            Review(ply=0, game=game, seen_game=command.seen_game, seen_plies=command.seen_plies).execute
        )

    async def _read(self, number: int) -> StoredGame:
        if not 0 < number <= LARGEST_GAME_NUMBER:
            raise CommandError(f"there is no stored game {number}")
        async with self._reading:
            return await asyncio.to_thread(self._store.game, number)
