"""Tells the table what a pawn became, for a board on which the player chooses that."""

import asyncio
from contextlib import suppress

from piecetrack.core.errors import PiecetrackError
from piecetrack.hardware.protocols.base import Message, Promotion
from piecetrack.server.session import Session
from piecetrack.server.update import Listener, Update
from piecetrack.table.commands.moves import Answer, Correct

_RECENT_PLIES = 3


class BoardPromotions(Listener):
    """The choice may come before the move is on the record, so it waits for the move."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._chosen: list[str] = []
        self._update: Update | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    def take(self, message: Message) -> None:
        if isinstance(message, Promotion):
            self._chosen = [*self._chosen[-_RECENT_PLIES:], message.move]
            if self._update:
                self.on_update(self._update)

    def on_update(self, update: Update) -> None:
        if self._update and update.stored_game.number != self._update.stored_game.number:
            self._chosen.clear()
        self._update = update
        if not self._chosen:
            return
        moves = update.stored_game.game.moves
        for ply in reversed(range(len(moves))):
            recorded = moves[ply].move
            fitting = [each for each in self._chosen if len(recorded) == 5 and each[:4] == recorded[:4]]
            if not fitting or (ply < len(moves) - _RECENT_PLIES and not moves[ply].promotion_assumed):
                continue
            self._chosen = [each for each in self._chosen if each not in fitting]
            if any(question.ply == ply for question in update.view.questions):
                self._start(Answer(move=fitting[-1], ply=ply))
            elif fitting[-1] != recorded:
                self._start(Correct(ply=ply, move=fitting[-1], replaces=recorded))

    def _start(self, command: Answer | Correct) -> None:
        task = asyncio.create_task(self._execute(command))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _execute(self, command: Answer | Correct) -> None:
        with suppress(PiecetrackError):  # a player has been quicker; the session logs the refusal
            await self._session.execute(command)
