"""A hypothesis and its plies. Once in a frame they never change, so hypotheses can share their past.

A set of cells is a bit mask, numbered as in `core/layout.py`.
"""

from copy import copy
from typing import Final, NamedTuple

from piecetrack.decoder.costs import Cost
from piecetrack.games.positions import Node
from piecetrack.games.protocol import PASS, Action
from piecetrack.record.game import UnexplainedKind

# The modes: what the players are doing. Plain ints, because an enum's members are slow to reach.
PLAYING: Final = 0
UNDERWAY: Final = 1
"""In the middle of a move of several pieces."""
UNDOING: Final = 2
"""Taking moves back."""
CLEARING: Final = 3
"""Setting up or putting away. In this mode and the next a hypothesis is out of play: it records no moves."""
LOST: Final = 4
"""No legal game fits the readings."""

Doubts = frozenset[tuple[int, Action | None]]
"""What merged rivals played instead, by `Ply.index`. An action of None means no move at all."""


class Anomaly(NamedTuple):
    """Readings that a hypothesis leaves unexplained. It becomes an `Unexplained` in the record."""

    ms: int
    cells: int
    reason: str
    kind: UnexplainedKind


class Ply:
    """A move as one hypothesis saw it, or the start of a game. Its parents run back through earlier games."""

    __slots__ = (
        "_surprise",
        "anomalies",
        "costs",
        "done_ms",
        "ending",
        "history",
        "index",
        "lifted",
        "node",
        "parent",
        "undone",
    )

    def __init__(
        self, parent: "Ply | None", node: Node, lifted: int, done_ms: int, costs: tuple[Cost, ...] = ()
    ) -> None:
        self.parent = parent
        self.node = node
        self.lifted = lifted
        """When the piece was picked up."""
        self.done_ms = done_ms
        """When it landed."""
        self.costs = costs
        """What had to be assumed about hands and sensors."""
        self.index: int = parent.index + 1 if parent else 0
        what = node.action.name if node.action else node.rotation.degrees
        self.history: int = hash((parent.history if parent else 0, what))
        """A hash that is equal for hypotheses that have recorded the same moves."""
        self.anomalies: tuple[Anomaly, ...] = ()
        """What went unexplained after this ply, before play went on."""
        self.ending: Ending | None = None
        """At the start of a game: how the one before it ended."""
        self.undone: Ply | None = None
        """After takebacks: the furthest that the game had gone."""
        self._surprise = None if parent else 0.0

    @property
    def surprise(self) -> float:
        """How unlikely all the moves so far are as play. It is worked out only when hypotheses compete."""
        plies = []
        ply = self
        while ply._surprise is None and ply.parent:  # a game is too long to recurse over
            plies.append(ply)
            ply = ply.parent
        total = ply._surprise or 0.0
        for ply in reversed(plies):
            total = ply._surprise = total + ply.node.surprise
        return total

    def back_to(self, index: int) -> "Ply":
        ply = self
        while ply.index > index and ply.parent:
            ply = ply.parent
        return ply

    def taken_back(self) -> "Ply":
        assert self.parent
        parent = self.parent
        duplicate = copy(parent.parent if parent.node.action is PASS and parent.parent else parent)
        duplicate.undone = self.undone or self
        return duplicate

    def with_anomaly(self, anomaly: Anomaly) -> "Ply":
        duplicate = copy(self)
        duplicate.anomalies = (*self.anomalies[-3:], anomaly)  # bounded, whatever the noise
        return duplicate


class Ending(NamedTuple):
    """What was left unexplained at the end of a game, and the sensors then taken to be dead or stuck."""

    anomalies: tuple[Anomaly, ...]
    dead: int
    stuck: int


class Hypothesis:
    """One explanation of the readings so far: the last ply, and how the board differs from its position."""

    __slots__ = ("anomaly", "cost", "doubts", "excused", "mode", "note", "overdue", "ply", "suspect", "wrong")

    def __init__(
        self,
        ply: Ply,
        cost: float,
        doubts: Doubts,
        wrong: int = 0,
        overdue: int = 0,
        excused: int = 0,
        suspect: int = 0,
        mode: int = PLAYING,
        note: Cost | None = None,
        anomaly: Anomaly | None = None,
    ) -> None:
        self.ply = ply
        self.cost = cost
        self.doubts = doubts
        self.wrong = wrong
        """Cells that disagree with the position. On pads: touched pieces that may yet move."""
        self.overdue = overdue
        """Wrong cells that have lasted through a silence. On pads: every touch since the last move."""
        self.excused = excused
        """Wrong cells whose cost has been paid. On pads: where a hand may still be busy."""
        self.suspect = suspect
        """Sensors that it has blamed, and that have not worked since."""
        self.mode = mode
        self.note = note
        """How it explained the last step, if that was no move."""
        self.anomaly = anomaly
        """When and where it went out of play."""

    def with_doubts(self, doubts: Doubts) -> "Hypothesis":
        masks = self.wrong, self.overdue, self.excused, self.suspect
        return Hypothesis(self.ply, self.cost, doubts, *masks, self.mode, self.note, self.anomaly)
