"""A line: one possible account of the readings so far. Lines never change, and share their past."""

from copy import copy
from typing import Final, NamedTuple

from piecetrack.decoder.costs import Cost
from piecetrack.games.positions import Node
from piecetrack.games.protocol import PASS, Action
from piecetrack.record.game import UnexplainedKind

# What the players are doing. Plain ints, because an enum's members are slow to reach.
PLAYING: Final = 0
UNDERWAY: Final = 1
"""In the middle of a move of several pieces."""
UNDOING: Final = 2
CLEARING: Final = 3
"""Setting up or putting away. From here on a line is adrift: it records no moves."""
LOST: Final = 4

Doubts = frozenset[tuple[int, Action | None]]
"""What rivals that have since merged with a line played instead, by `Ply.index`. None: no move at all."""


class Anomaly(NamedTuple):
    """Readings that a line leaves unexplained."""

    ms: int
    cells: int
    reason: str
    kind: UnexplainedKind


class Ply:
    """A move as one line saw it, or the start of a game. The chain runs back through earlier games."""

    __slots__ = (
        "_surprise",
        "costs",
        "done",
        "ending",
        "history",
        "index",
        "lifted",
        "node",
        "parent",
        "troubles",
        "undone",
    )

    def __init__(
        self, parent: "Ply | None", node: Node, lifted: int, done: int, costs: tuple[Cost, ...] = ()
    ) -> None:
        self.parent = parent
        self.node = node
        self.lifted = lifted
        self.done = done
        self.costs = costs
        self.index: int = parent.index + 1 if parent else 0
        what = node.action.name if node.action else node.rotation.degrees
        self.history: int = hash((parent.history if parent else 0, what))
        """Equal for lines that have recorded the same moves."""
        self.troubles: tuple[Anomaly, ...] = ()
        """What went unexplained after this ply, and was then left behind."""
        self.ending: Ending | None = None
        """At the start of a game: how the one before it ended."""
        self.undone: Ply | None = None
        """After takebacks: the furthest that the game had gone."""
        self._surprise = None if parent else 0.0

    @property
    def surprise(self) -> float:
        """How oddly everything so far was played. Only asked for when lines compete."""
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
        twin = copy(parent.parent if parent.node.action is PASS and parent.parent else parent)
        twin.undone = self.undone or self
        return twin

    def troubled(self, trouble: Anomaly) -> "Ply":
        twin = copy(self)
        twin.troubles = (*self.troubles[-3:], trouble)  # bounded, whatever the noise
        return twin


class Ending(NamedTuple):
    troubles: tuple[Anomaly, ...]
    dead: int
    stuck: int


class Hypothesis:
    __slots__ = ("cost", "doubts", "excused", "mode", "note", "overdue", "ply", "since", "suspect", "wrong")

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
        since: Anomaly | None = None,
    ) -> None:
        self.ply = ply
        self.cost = cost
        self.doubts = doubts
        self.wrong = wrong
        """Cells that disagree with the position; on touch pads, touches not yet accounted for."""
        self.overdue = overdue
        """Those that have lasted through a silence; on touch pads, every touch since the last move."""
        self.excused = excused
        """Those that the line has paid to overlook; on touch pads, where a hand may still be busy."""
        self.suspect = suspect
        """Sensors that the line has blamed, and that have not worked since."""
        self.mode = mode
        self.note = note
        """What the line made of the last step, if that was no move."""
        self.since = since
        """When and where it went adrift."""

    def doubting(self, doubts: Doubts) -> "Hypothesis":
        masks = self.wrong, self.overdue, self.excused, self.suspect
        return Hypothesis(self.ply, self.cost, doubts, *masks, self.mode, self.note, self.since)
