"""The protocol for whatever follows the readings of one board: with rules, or without."""

from typing import Protocol

from piecetrack.core.readings import Scan
from piecetrack.record.events import Event
from piecetrack.record.game import Game


class Follower(Protocol):
    """What follows one board. Its input has been checked, and its time never goes back."""

    def feed(self, ms: int, cell: int, state: str) -> list[Event]:
        """Take one reading, and return what has been concluded before its time."""

    def wait(self, ms: int) -> list[Event]:
        """Nothing else was read before `ms`."""

    def finish(self) -> list[Event]:
        """The readings have ended."""

    def games(self) -> list[Game]:
        """Every game so far that has a move, a variation or a placed piece."""

    def begin(self, ms: int, scan: Scan, *, strict: bool = False, at_once: bool = True) -> None:
        """Start from what each cell reads. This or `resume` comes before the first `feed`.

        If `strict`, play has surely not begun. Unless `at_once`, `Began` may come later, as an event.
        """

    def resume(self, game: Game, ms: int, scan: Scan, *, over: bool = False, still: int = 0) -> None:
        """Go on from this game, or if it is `over` keep it as final and wait for the next.

        `still` are the cells that have long read as they do: their differences from the game are no move.
        """

    @property
    def due(self) -> float:
        """`wait` has nothing to do until after this time."""

    def begun_games(self) -> list[Game]:
        """Like `games`, but with those that have no move yet."""
