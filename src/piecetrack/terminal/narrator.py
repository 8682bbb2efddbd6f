"""Describing a decoder's events in words, one after another."""

from functools import partial

from piecetrack.formats.narration import TimelineEntry, describe
from piecetrack.games import FREE
from piecetrack.record.events import Began, Event, FalseStart, Moved, Withdrawn
from piecetrack.record.game import Move
from piecetrack.record.history import move_number
from piecetrack.record.results import own_sides
from piecetrack.record.setup import Setup


class Narrator:
    """Keeps the moves that the events have announced, since the description of an event may name one."""

    def __init__(self, setup: Setup) -> None:
        self._games: list[list[Move]] = [[]]
        self._rules = None if setup.game == FREE else setup.rules
        self._sides = own_sides(setup)

    @property
    def moves(self) -> list[Move]:
        """The moves of the game in progress, as announced so far."""
        return self._games[-1]

    def describe(self, event: Event) -> TimelineEntry:
        """Describe the next event. All must be passed, in order, except that a `Noted` may be skipped."""
        match event:
            case Began():
                self._games.append([])
            case FalseStart():
                self._games.pop()
            case Moved(move=move):
                self.moves.append(move)
            case Withdrawn():
                self.moves.pop()
        return describe(event, partial(move_number, self._rules), self.moves, self._sides)
