"""An engine that plays one side or both: which position it must answer, and giving the table its reply."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from piecetrack.core.errors import PiecetrackError
from piecetrack.games import CHESS
from piecetrack.plugins.engine.uci import EngineFailure, UciEngine
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.session import Session
from piecetrack.server.update import Update
from piecetrack.table.commands.for_plugins import ExpectMove, SetAutomaticTags
from piecetrack.table.mode import Mode
from piecetrack.table.state import TableState

_log = logging.getLogger(__name__)

_LONGEST_RETRY_SECONDS = 30
_MOST_REPLIES = 100
"""How many of its latest replies are kept. Only the last two plies of a game are compared with them."""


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
        self._named: dict[str, int] = {}
        """For each side, the last game in whose tags the engine was named."""
        self._wanted_changed = asyncio.Event()
        self._dismissed = asyncio.Event()

    def on_update(self, update: Update) -> None:
        stored_game, plies = update.stored_game, len(update.stored_game.game.moves)
        if stored_game.number != self._first_ply[0] or plies < self._first_ply[1]:
            self._first_ply = stored_game.number, plies
        due = self._position_to_answer(update)
        wanted = due and (due, _so_far(stored_game, plies))
        if wanted != self._wanted or self._unnamed_sides(update):
            self._wanted = wanted
            self._wanted_changed.set()

    def plays(self, game: str) -> bool:
        return game in CHESS and (game != "chess960" or self.engine.plays_chess960)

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
            await self._name_in_tags()
            try:
                if self._wanted:
                    await self._answer(self._wanted[0])
                    failures = 0
            except EngineFailure as error:
                _log.warning("%r failed", self.engine.name, exc_info=True)
                self._session.notify(f"{self.engine.name} failed, and is being started again: {error}")
                await asyncio.sleep(min(2**failures - 1, _LONGEST_RETRY_SECONDS))
                failures += 1
                self._wanted_changed.set()

    def _unnamed_sides(self, update: Update) -> list[str]:
        """The sides for which the engine has just made its first move of the game."""
        stored_game, moves = update.stored_game, update.stored_game.game.moves
        if update.storage_error or update.view.mode not in (Mode.PLAY, Mode.OVER, Mode.MATCHING):
            return []
        return [
            side
            for ply in range(max(len(moves) - 2, 0), len(moves))
            if self._replies.get(_so_far(stored_game, ply)) == moves[ply].move
            and (side := update.view.history.side_to_move(ply))
            and self._named.get(side) != stored_game.number
        ]

    async def _name_in_tags(self) -> None:
        """Once for each game and side, and never in place of a name that the players gave."""
        number, sides = self._session.update.stored_game.number, self._unnamed_sides(self._session.update)

        def name(state: TableState) -> None:
            self._named |= dict.fromkeys(sides, number)
            stored_game = state.recorder.stored_game
            tags = [side.title() for side in sides if stored_game.tags.get(side.title(), "?") == "?"]
            if tags and stored_game.number == number:
                SetAutomaticTags(tags=dict.fromkeys(tags, self.engine.player)).execute(state)

        if sides:
            with suppress(PiecetrackError):  # the table has stopped, or the game has too many tags
                await self._session.change(name)

    def _position_to_answer(self, update: Update) -> _GameSoFar | None:
        """Before the first of the last plies that is the engine's, and is not as the engine would have it."""
        stored_game, moves = update.stored_game, update.stored_game.game.moves
        playing = update.view.mode in (Mode.PLAY, Mode.OVER) and not stored_game.closed
        if not (playing and self.plays(stored_game.game.game)) or update.storage_error:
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
            self._replies = dict([*self._replies.items(), (position, move)][-_MOST_REPLIES:])
        ply = len(position.moves)

        def expect_if_still_wanted(state: TableState) -> None:
            if _so_far(state.recorder.stored_game, ply) == position and not self._dismissed.is_set():
                ExpectMove(ply=ply, move=self._replies[position], player=self.engine.name).execute(state)

        with suppress(PiecetrackError):  # the table has stopped, or can store nothing just now
            await self._session.change(expect_if_still_wanted)
