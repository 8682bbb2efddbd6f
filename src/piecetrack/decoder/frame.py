"""A frame of the search: the hypotheses that explain every step up to a given one."""

from collections.abc import Hashable
from math import inf

from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.decoder.rivals import merged
from piecetrack.decoder.steps import Step

BEAM = 24
"""The most rival hypotheses that are extended over one step."""


class Frame:
    """The hypotheses after one step, of which no two are in the same state."""

    __slots__ = ("best_cost", "board_after", "board_before", "hypotheses", "number", "slack", "step")

    def __init__(self, number: int, step: Step, board: bytes) -> None:
        self.number = number
        self.step = step
        self.hypotheses: dict[Hashable, Hypothesis] = {}
        self.best_cost = inf
        self.slack = 0.0
        """A cost that hypotheses paid at this step, and that was refunded when the piece moved on."""
        self.board_before = self.board_after = board
        """The leader's position before the step, and after it."""

    def add(self, hypothesis: Hypothesis) -> Hypothesis | None:
        """Add a hypothesis, or merge it with one in the same state. Returns the result, if it is new."""
        key = (
            hypothesis.ply.node.key,
            hypothesis.wrong,
            hypothesis.overdue,
            hypothesis.excused,
            hypothesis.suspect,
            hypothesis.mode,
        )
        known = self.hypotheses.setdefault(key, hypothesis)
        if known is not hypothesis:
            hypothesis = merged(known, hypothesis)
            if hypothesis is known:
                return None
            self.hypotheses[key] = hypothesis
        if hypothesis.cost < self.best_cost:
            self.best_cost = hypothesis.cost
        return hypothesis
