"""What an engine thinks of a game's positions, and the moves on which the game turned.

An analysis keeps the moves that it was made for. `Analysis.of` drops each evaluation that the game as it now
stands does not lead to, so no edit, takeback or reuse of a game's number can leave a wrong one on show.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from math import tanh
from typing import Literal, NamedTuple, Self

from piecetrack.record.game import Game

DEPTHS = range(1, 41)
USUAL_DEPTH = 16

Judgement = Literal["blunder", "mistake", "inaccuracy"]
LEAST_LOSS: dict[Judgement, float] = {"blunder": 15, "mistake": 10, "inaccuracy": 5}
"""In percentage points of the mover's chances, the worst first."""
_SLOPE = 0.00368208
"""Of the logistic curve from centipawns to chances. It is the one that Lichess uses."""


@dataclass(frozen=True)
class Evaluation:
    """An engine's view of one position."""

    engine: str
    depth: int
    """The depth that was asked for."""
    centipawns: int
    """White's advantage. With a mate it is 1 or -1, and only says who gives it."""
    mate: int | None = None
    """In how many moves. 0 is checkmate on the board."""
    best: str | None = None
    """The best move, as `Move.move` would have it. None if the game is over."""
    line: tuple[str, ...] = ()
    """That move and the play that is expected to follow, as `Move.text` would have them."""
    cut_short: bool = False
    """Whether the engine's time ran out before it reached the depth."""

    @property
    def chances(self) -> float:
        """White's, from 0 to 100. A pawn counts for more in a level game than in a won one."""
        return 50 + 50 * (tanh(_SLOPE * self.centipawns / 2) if self.mate is None else self.centipawns)


class TurningPoint(NamedTuple):
    """A move that gave away much of its side's chances."""

    ply: int
    judgement: Judgement
    before: Evaluation
    after: Evaluation


@dataclass(frozen=True)
class Analysis:
    """The evaluations of a main line, as far as they go."""

    game: str
    start: str | None
    moves: tuple[str, ...]
    evaluations: tuple[Evaluation, ...] = ()
    """Of the start, and then of the position after each move."""

    @classmethod
    def of(cls, game: Game, earlier: "Analysis | None" = None) -> Self:
        """For a game as it stands, with those of the `earlier` evaluations that still hold."""
        moves = tuple(move.move for move in game.moves)
        if earlier is None or (earlier.game, earlier.start) != (game.game, game.start):
            return cls(game.game, game.start, moves)
        pairs = list(zip(moves, earlier.moves, strict=False))
        shared = next((ply for ply, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))
        return cls(game.game, game.start, moves, earlier.evaluations[: shared + 1])

    @property
    def positions(self) -> int:
        return len(self.moves) + 1

    def begins(self, game: Game) -> bool:
        """Whether the game has all these moves, whatever may follow them."""
        now = Analysis.of(game)
        return (now.game, now.start, now.moves[: len(self.moves)]) == (self.game, self.start, self.moves)

    def lacking(self, depth: int) -> list[int]:
        """The positions, as numbers of plies, that have not been searched so deeply."""
        shallow = [plies for plies, each in enumerate(self.evaluations) if each.depth < depth]
        return [*shallow, *range(len(self.evaluations), self.positions)]

    def searched(self, depth: int) -> int:
        """How many positions have been searched at least so deeply."""
        return sum(each.depth >= depth for each in self.evaluations)

    def with_evaluation(self, plies: int, evaluation: Evaluation) -> Self:
        """All the positions before it must have one."""
        known = self.evaluations
        return replace(self, evaluations=(*known[:plies], evaluation, *known[plies + 1 :]))

    def turning_points(self) -> Iterator[TurningPoint]:
        """The engine's own choice is never one, even if a position later it thinks less of that move."""
        black_starts = self.start is not None and self.start.split()[1:2] == ["b"]
        for ply, (before, after) in enumerate(pairwise(self.evaluations)):
            loss = (before.chances - after.chances) * (-1 if (ply + black_starts) % 2 else 1)
            judgement = next((name for name, least in LEAST_LOSS.items() if loss >= least), None)
            if judgement and before.line and before.best != self.moves[ply]:
                yield TurningPoint(ply, judgement, before, after)
