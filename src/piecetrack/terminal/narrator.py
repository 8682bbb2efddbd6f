"""Follows a decoder's events, and tells each in words."""

from functools import partial

from piecetrack.formats.narration import Entry, describe
from piecetrack.games import FREE
from piecetrack.record.events import Began, Event, FalseStart, Moved, Withdrawn
from piecetrack.record.game import Move
from piecetrack.record.history import move_number
from piecetrack.record.setup import Setup


class Narrator:
    def __init__(self, setup: Setup) -> None:
        self._games: list[list[Move]] = [[]]
        self._rules = None if setup.game == FREE else setup.rules

    @property
    def moves(self) -> list[Move]:
        """The game in progress, as told so far."""
        return self._games[-1]

    def tell(self, event: Event) -> Entry:
        """Put the next event into words. Only a `Noted` may be left untold."""
        match event:
            case Began():
                self._games.append([])
            case FalseStart():
                self._games.pop()
            case Moved(move=move):
                self.moves.append(move)
            case Withdrawn():
                self.moves.pop()
        return describe(event, partial(move_number, self._rules), self.moves)
