"""What stands in for the rules in a game that has none: which carries are likely, and what else players do.

These rates are assumed, not fitted. Durations and sensors cost what they do in any game: see `costs.py`.
"""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from math import log

from piecetrack.core.layout import Layout
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.games.free import FreePosition

_REMEMBERED_ORIGINS = 128
_USUAL_DISTANCE = 3.0
_FAR_SHARE = 0.1
"""This share of moves goes to any cell at all, and the rest mostly no further than `_USUAL_DISTANCE`."""
_CAPTURE_SHARE, _NO_VICTIM_NEAR = 0.2, 0.15
"""This share of moves captures, or less if the victims' weights are small beside the second number."""
_OUT_OF_TURN, _HABIT_MOVES = 0.004, 20
"""How often a side moves out of turn, which counts as much as so many moves of these players."""


def _cost(name: str, rate: float, reason: str = "", *, trouble: bool = False) -> Cost:
    cost = Cost(-log(rate))
    cost.name, cost.reason, cost.assumed_rate, cost.per = name, reason, rate, ()
    cost.trouble, cost.is_guess = cost * trouble, False
    return cost


def one_of(cost: Cost, choices: int) -> Cost:
    """The cost of doing that with one of so many pieces or cells."""
    return cost.at(cost + log(max(choices, 1)))


class FreeCosts:
    """The costs for one board and set of pieces. Rates are for each move."""

    def __init__(self, layout: Layout, *, turns: bool) -> None:
        self._layout = layout
        self._nearness: dict[int, float] = {}
        self._weights = lru_cache(maxsize=_REMEMBERED_ORIGINS)(self._weights_from)
        self.chosen = _cost("chosen", 1)
        self.out_of_turn = _cost("out_of_turn", _OUT_OF_TURN, "it was another side's turn", trouble=True)
        adjusted = "a piece was adjusted, or lifted and put back"
        self.adjusted = _cost("adjusted", 0.1, adjusted)
        self.adjusted_last = _cost("adjusted_last", 0.02, adjusted)
        self.adjusted_again = _cost("adjusted_again", 0.3, adjusted)
        self.knocked = _cost("knocked", 0.002, "a piece was knocked over")
        """A falling piece fires the next cell."""
        self.turned_over = _cost("turned_over", 0.02, "a piece was turned over, or swapped for another kind")
        self.pushed_off = _cost("pushed_off", 0.3, "the victim was pushed off its cell")
        self.pushed_unseen = _cost("pushed_unseen", 1 if turns else 0.15)
        """Players who have no turns to vouch for a push take care that the board sees their captures."""
        self.victim_lifted = _cost("victim_lifted", 0.35)
        self.may_count = turns or not layout.is_rectangle
        """Whether a move may be counted out, by touching the piece to each cell on its way."""
        self.counted_on = _cost("counted_on", 0.7)
        self.counted_past = _cost("counted_past", 0.15)
        """One cell of the count is left out."""
        self.rested = _cost("rested", 0.3)
        """A piece that is lifted again within an instant of landing was still on its way."""
        self.lingered = _cost("lingered", 1 if turns else 0.15)
        """A piece that was only tried on a cell stood there for as long as one that is let go."""
        self.let_go_late = _cost("let_go_late", 0.08)
        """On pads: a piece is put down, and yet the next pad fires as it is let go."""
        self.hovered = _cost("hovered", 0.05)
        """On pads: a piece that was slid or counted along then stays in hand through a silence."""
        self.not_lifted = _cost("not_lifted", 0.1, "the piece that was handled last is taken to have moved")
        self.not_lifted_late = _cost("not_lifted_late", 0.005, self.not_lifted.reason)
        """The same after a silence, while some piece is off and might have come back instead."""
        self.removed = _cost("removed", 0.03 if turns else 0.06, "a piece was taken off the board")
        self.removed_again = _cost("removed_again", 0.3, self.removed.reason)
        self.held_over = _cost("held_over", 0.001)
        """A piece stays in hand through the whole of another's move."""
        self.gone_unread = _cost("gone_unread", 0.01)
        """A piece is taken off just after it was tried, or on pads with nothing to show it but one touch."""
        self.emptied = _cost("emptied", 0.001)
        """Play takes the last few pieces off the board, one straight after another."""
        self.ended_early = _cost("ended_early", 0.1)
        """The board is cleared after only a few moves."""
        self.taken_or_set_up = _cost("taken_or_set_up", 0.75)
        """In clearing, a touch mostly does as the last did: it takes a piece away, or sets one up."""
        self.cleared_unread = _cost("cleared_unread", 0.3)
        """On pads: a piece is set up where the last game left one, which was not read to go."""
        self.unstored = _cost("unstored", 0.12)
        self.returned = _cost("returned", 0.015, "a piece came back onto the board")
        self.sent_back = _cost("sent_back", 0.015, self.returned.reason)
        """A piece that has just been captured or taken off is put on another cell."""
        self.set_up_again = _cost("set_up_again", 0.05)
        self.began_early = _cost("began_early", 0.005, "play began before every piece was set up")
        self.went_unseen = _cost("went_unseen", 1e-4, "pieces have left this cell unseen", trouble=True)

    def piece(self, hypothesis: Hypothesis, position: FreePosition, piece: str) -> tuple[Cost, ...]:
        """The cost of this piece being the one to move."""
        if not position.rules.turns:
            return (one_of(self.chosen, sum(position.counts)),)
        chosen = one_of(self.chosen, position.counts[position.rules.sides[piece]])
        if position.is_to_move(piece):
            return (chosen,)
        rate = (hypothesis.habits.out_of_turn + _OUT_OF_TURN * _HABIT_MOVES) / (position.ply + _HABIT_MOVES)
        skipped = self.out_of_turn.at(-log(max(rate, _OUT_OF_TURN)))
        return chosen, skipped

    def counted(self, hypothesis: Hypothesis) -> Cost:
        """The cost of beginning to count a move out. Some players always do, and others never."""
        return self.chosen.at(-log(min((hypothesis.habits.counted + 0.2) / (hypothesis.ply.moves + 3), 1)))

    def target(self, origin: int, target: int) -> Cost:
        """The cost of a move going to this cell."""
        cells = self._layout.grid_size
        if origin not in self._nearness:
            self._nearness[origin] = sum(self._weights(origin)) - 1
        near = self._weight(origin, target) / self._nearness[origin]
        return self.chosen.at(-log((1 - _FAR_SHARE) * near + _FAR_SHARE / cells))

    def capture(self, position: FreePosition, piece: str, target: int) -> Cost:
        """The cost of a move going to this full cell. Players seek captures, and the nearest most."""
        origin, sides = position.cells[piece], position.rules.sides
        opposed = (cell for cell, stack in position.stacks.items() if sides[stack[-1]] != sides[piece])
        weights = sum(self._weight(origin, cell) for cell in opposed) + _NO_VICTIM_NEAR
        sought = _CAPTURE_SHARE * self._weight(origin, target) / weights
        return self.chosen.at(min(-log(sought), self.target(origin, target)))

    def _weight(self, origin: int, cell: int) -> float:
        return self._weights(origin)[cell]

    def _weights_from(self, origin: int) -> Sequence[float]:
        distances = (self._layout.distance(origin, cell) for cell in range(self._layout.grid_size))
        return array("d", ((1 + (each / _USUAL_DISTANCE) ** 2) ** -1.5 for each in distances))
