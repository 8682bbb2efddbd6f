"""The lines that have accounted for every step up to one, and how like lines merge there."""

from collections.abc import Hashable
from math import inf

from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.decoder.rivals import merged
from piecetrack.decoder.steps import Step

BEAM = 24
"""The most lines extended over one step."""


class Frame:
    __slots__ = ("before", "board", "floor", "lines", "number", "slack", "step")

    def __init__(self, number: int, step: Step, before: bytes) -> None:
        self.number = number
        self.step = step
        self.lines: dict[Hashable, Hypothesis] = {}
        self.floor = inf
        """The cost of the cheapest line."""
        self.slack = 0.0
        """What the true line paid here on top of that, and got back when its piece moved on."""
        self.before = self.board = before
        """The position that led before the step, and after it."""

    def admit(self, line: Hypothesis) -> Hypothesis | None:
        """Add a line, or merge it with its like. Returns the line to extend, if there is anything new."""
        key = line.ply.node.key, line.wrong, line.overdue, line.excused, line.suspect, line.mode
        known = self.lines.setdefault(key, line)
        if known is not line:
            line = merged(known, line)
            if line is known:
                return None
            self.lines[key] = line
        if line.cost < self.floor:
            self.floor = line.cost
        return line
