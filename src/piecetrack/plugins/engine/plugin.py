"""An engine at the table. It thinks on a thread of its own, and tells the table what to expect."""

import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from queue import SimpleQueue
from typing import NamedTuple

from piecetrack.core.errors import PiecetrackError
from piecetrack.games import CHESS
from piecetrack.plugins.engine.uci import Failure, Uci
from piecetrack.record.events import Event
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.session import Session, Update
from piecetrack.table.mode import Mode
from piecetrack.table.table import Table

_LONGEST_RETRY_SECONDS = 30
_LAST_THOUGHT_SECONDS = 1.5
"""An engine that is killed while it thinks makes python-chess print a traceback."""


class _Moment(NamedTuple):
    """A position to answer, by the moves that led to it."""

    number: int
    game: str
    start: str | None
    moves: tuple[str, ...]


def _moment(stored_game: StoredGame, plies: int) -> _Moment:
    return _Moment(
        stored_game.number,
        stored_game.game.game,
        stored_game.game.start,
        tuple(m.move for m in stored_game.game.moves[:plies]),
    )


class Engine:
    def __init__(
        self, uci: Uci, sides: Collection[str], session: Session, say: Callable[[str], None]
    ) -> None:
        self.name = uci.name
        self.sides = sides
        self._uci = uci
        self._session = session
        self._say = say
        self._replies: dict[_Moment, str] = {}
        self._since = (0, 0)
        """The game, and the first ply of it that is the engine's to choose."""
        self._asked: tuple[_Moment, _Moment] | None = None
        self._wanted: SimpleQueue[_Moment | None] = SimpleQueue()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="piecetrack engine", daemon=True)
        self._thread.start()

    def __call__(self, update: Update) -> None:
        stored_game, plies = update.stored_game, len(update.stored_game.game.moves)
        if stored_game.number != self._since[0] or plies < self._since[1]:
            self._since = stored_game.number, plies
        due = self._due(update)
        asked = due and (due, _moment(stored_game, plies))
        if asked != self._asked:
            self._asked = asked
            self._wanted.put(due)

    def close(self) -> None:
        self._closed.set()
        self._wanted.put(None)
        self._thread.join(_LAST_THOUGHT_SECONDS)
        self._uci.close()

    def _due(self, update: Update) -> _Moment | None:
        """The first of the last plies that is the engine's, and is not as the engine would have it."""
        stored_game, history = update.stored_game, update.view.history
        playing = update.view.mode in (Mode.PLAY, Mode.OVER) and not stored_game.closed
        if not (playing and stored_game.game.game in CHESS and history.rules):
            return None
        moves = stored_game.game.moves
        for ply in range(max(len(moves) - 2, self._since[1]), len(moves) + (stored_game.game.result == "*")):
            if history.rules.sides[history.nodes[ply].position.turn] in self.sides:
                placement = _moment(stored_game, ply)
                if ply == len(moves) or self._replies.get(placement) != moves[ply].move:
                    return placement
        return None

    def _work(self) -> None:
        failures = 0
        while not self._closed.is_set():
            placement = self._wanted.get()
            while placement and self._wanted.empty() and not self._closed.is_set():
                try:
                    self._offer(placement)
                except Failure as error:
                    if not self._closed.is_set():
                        self._say(
                            f"{self.name} failed, and is being started again: {error or 'it timed out'}"
                        )
                    self._closed.wait(min(2**failures - 1, _LONGEST_RETRY_SECONDS))
                    failures += 1
                else:
                    failures, placement = 0, None
        self._uci.close()

    def _offer(self, placement: _Moment) -> None:
        if placement not in self._replies:
            move = self._uci.best(placement.start, placement.game == "chess960", placement.moves)
            kept = {
                other: reply for other, reply in self._replies.items() if other.number == placement.number
            }
            self._replies = kept | {placement: move}

        def expect(table: Table) -> list[Event]:
            current = (
                _moment(table.state.recorder.stored_game, len(placement.moves)) == placement
                and not self._closed.is_set()
            )
            return table.expect(len(placement.moves), self._replies[placement], self.name) if current else []

        with suppress(PiecetrackError):  # the table has stopped, or can store nothing just now
            self._session.order(expect).result()
