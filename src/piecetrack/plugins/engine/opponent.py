"""An engine that plays one side or both: which position it must answer, and giving the table its reply."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from piecetrack.core.errors import PiecetrackError
from piecetrack.games import CHESS
from piecetrack.plugins.engine.uci import ENGINE_ERRORS, UciEngine, describe_error
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table.commands.for_plugins import ExpectMove
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState

_log = logging.getLogger(__name__)

_LONGEST_RETRY_SECONDS = 30


class _GameSoFar(NamedTuple):
    """A position, given by the game and the moves that led to it."""

    number: int
    game: str
    start: str | None
    moves: tuple[str, ...]


def _so_far(stored_game: StoredGame, plies: int) -> _GameSoFar:
    game = stored_game.game
    return _GameSoFar(
        stored_game.number, game.game, game.start, tuple(move.move for move in game.moves[:plies])
    )


class EngineOpponent:
    """Follows a session's updates, and has the table expect the engine's move whenever one is due."""

    def __init__(self, engine: UciEngine, sides: Collection[str], session: Session) -> None:
        self.engine = engine
        self.sides = sides
        self._session = session
        self._replies: dict[_GameSoFar, str] = {}
        self._first_ply = (0, 0)
        """The game's number, and its first ply that is the engine's to choose."""
        self._wanted: tuple[_GameSoFar, _GameSoFar] | None = None
        """The position to answer, and the whole game as it then stood."""
        self._wanted_changed = asyncio.Event()
        self._dismissed = asyncio.Event()

    def on_update(self, update: Update) -> None:
        stored_game, plies = update.stored_game, len(update.stored_game.game.moves)
        if stored_game.number != self._first_ply[0] or plies < self._first_ply[1]:
            self._first_ply = stored_game.number, plies
        due = self._position_to_answer(update)
        wanted = due and (due, _so_far(stored_game, plies))
        if wanted != self._wanted:
            self._wanted = wanted
            self._wanted_changed.set()

    def dismiss(self) -> None:
        self._dismissed.set()

    async def run(self) -> None:
        """Play until it is dismissed or cancelled, and then end the engine's process."""
        try:
            async with asyncio.TaskGroup() as tasks:
                playing = tasks.create_task(self._play())
                await self._dismissed.wait()
                playing.cancel()
        finally:
            await self.engine.close()

    async def _play(self) -> None:
        failures = 0
        while await self._wanted_changed.wait():
            self._wanted_changed.clear()
            try:
                if self._wanted:
                    await self._answer(self._wanted[0])
                    failures = 0
            except ENGINE_ERRORS as error:
                _log.warning("%r failed", self.engine.name, exc_info=True)
                cause = describe_error(error)
                self._session.notify(f"{self.engine.name} failed, and is being started again: {cause}")
                await asyncio.sleep(min(2**failures - 1, _LONGEST_RETRY_SECONDS))
                failures += 1
                self._wanted_changed.set()

    def _position_to_answer(self, update: Update) -> _GameSoFar | None:
        """Before the first of the last plies that is the engine's, and is not as the engine would have it."""
        stored_game, moves = update.stored_game, update.stored_game.game.moves
        playing = update.view.mode in (Mode.PLAY, Mode.OVER) and not stored_game.closed
        if not (playing and stored_game.game.game in CHESS) or update.storage_error:
            return None
        for ply in range(
            max(len(moves) - 2, self._first_ply[1]), len(moves) + (stored_game.game.result == "*")
        ):
            if update.view.history.side_to_move(ply) in self.sides:
                position = _so_far(stored_game, ply)
                if ply == len(moves) or self._replies.get(position) != moves[ply].move:
                    return position
        return None

    async def _answer(self, position: _GameSoFar) -> None:
        if position not in self._replies:
            move = await self.engine.best_move(position.start, position.game == "chess960", position.moves)
            kept = {other: reply for other, reply in self._replies.items() if other.number == position.number}
            self._replies = kept | {position: move}
        ply = len(position.moves)

        def expect_if_still_wanted(state: TableState) -> None:
            if _so_far(state.recorder.stored_game, ply) == position and not self._dismissed.is_set():
                ExpectMove(ply=ply, move=self._replies[position], player=self.engine.name).execute(state)

        with suppress(PiecetrackError):  # the table has stopped, or can store nothing just now
            await self._session.change(expect_if_still_wanted)
