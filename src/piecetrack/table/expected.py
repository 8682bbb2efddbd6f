"""A move that the players are asked to copy onto the board, and whether they have."""

from dataclasses import dataclass
from enum import Enum, auto

from piecetrack.record.game import Game, Move
from piecetrack.record.stored_game import shared_plies


class CopyStatus(Enum):
    """How the record compares with the move that was to be copied."""

    AWAITED = auto()
    MADE = auto()
    POSSIBLE = auto()
    """The readings fit it, though they left a doubt or chose a rival."""
    WRONG = auto()
    OBSOLETE = auto()
    """The game before it has changed."""


@dataclass(frozen=True)
class Expected:
    """A move to copy, such as an engine's, with the game and the moves that it follows."""

    number: int
    before: tuple[Move, ...]
    move: Move
    player: str | None
    """None if it is only a suggestion, which any move puts an end to."""

    def status_in(self, number: int, game: Game) -> CopyStatus:
        ply = len(self.before)
        if number != self.number or shared_plies(self.before, game.moves) < ply:
            return CopyStatus.OBSOLETE
        if len(game.moves) == ply:
            return CopyStatus.AWAITED
        made = game.moves[ply]
        if self.player is None or (made.text == self.move.text and made.sure and not made.promotion_assumed):
            return CopyStatus.MADE
        promoted_alike = made.promotion_assumed and made.move[:-1] == self.move.move[:-1]
        fits = made.text == self.move.text or self.move.move in made.alternatives or promoted_alike
        return CopyStatus.POSSIBLE if fits else CopyStatus.WRONG
