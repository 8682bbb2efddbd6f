"""Commands that need a stored game, or one in a file. The reading is done off the loop."""

import asyncio
from collections.abc import Callable
from typing import Protocol, TypeVar

from piecetrack.core.errors import CommandError
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.stored_edits import correction
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.file_requests import ImportGame
from piecetrack.server.plugin import Handlers
from piecetrack.storage.game_store import GameStore
from piecetrack.table import edits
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

_Result = TypeVar("_Result")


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
