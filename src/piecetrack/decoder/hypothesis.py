"""A hypothesis and its plies. Once in a frame they never change, so hypotheses can share their past.

A set of cells is a bit mask, numbered as in `core/layout.py`.
"""

from copy import copy
from typing import Final, NamedTuple

from piecetrack.decoder.costs import MISPLACED, MISPLACED_DIAGONALLY, Cost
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
_NO_DOUBTS: Doubts = frozenset()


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
        "after_end",
        "anomalies",
        "costs",
        "done_ms",
        "ending",
        "history",
        "index",
        "lifted",
        "lines",
        "misplaced",
        "node",
        "parent",
        "tried",
        "undone",
        "undone_doubts",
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
        self.undone_doubts: Doubts = _NO_DOUBTS
        """The doubts as they were then. They come back if the takebacks turn out to be tidying."""
        self.tried: Ply | None = None
        """The move that was just undone, if it seems never to have been let go."""
        self._surprise = None if parent else 0.0
        same_game = parent if node.action else None
        self.lines: tuple[Ply, ...] = same_game.lines if same_game else ()
        """The last ply of each line that was played in this game, and then left."""
        self.after_end: bool = same_game.after_end if same_game else False
        """Whether the game's result is final, so that this is analysis."""
        self.misplaced: tuple[tuple[Action, int], ...] = same_game.misplaced if same_game else ()
        """The game's moves whose piece was read beside its square, each with when it landed."""
        if costs and node.action and (MISPLACED in costs or MISPLACED_DIAGONALLY in costs):
            self.misplaced += ((node.action, done_ms),)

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

    def taken_back(self, ms: int, doubts: Doubts, *, was_let_go: bool) -> "Ply":
        """Where the game stands once this move has been undone. One that was never let go leaves no line."""
        parent, action = self.parent, self.node.action
        assert parent and action
        earlier = parent.parent if parent.node.action is PASS and parent.parent else parent
        if self.after_end and not earlier.node.action:  # the pieces stand ready for the next game
            start = Ply(self.undone or self, earlier.node, ms, ms)
            start.ending = Ending((), 0, 0)
            return start
        if not (was_let_go or self.undone or self.tried or action.taken or len(action.changes) > 2):
            duplicate = earlier.with_lines_of(self)
            duplicate.tried = self
            return duplicate
        return self.left_for(earlier, doubts)

    def left_for(self, earlier: "Ply", doubts: Doubts) -> "Ply":
        """An earlier ply that the players have gone back to. It keeps the line that they left."""
        duplicate = earlier.with_lines_of(self)
        duplicate.undone, duplicate.tried = self.undone or self.tried or self, None
        duplicate.undone_doubts = self.undone_doubts if self.undone else doubts
        if not self.undone:
            duplicate.lines += (duplicate.undone,)
        return duplicate

    def with_lines_of(self, later: "Ply") -> "Ply":
        """This ply, with what a later one knows of the game's other lines and of its end."""
        duplicate = copy(self)
        duplicate.lines, duplicate.after_end = later.lines, later.after_end
        return duplicate

    def with_lines(self, lines: tuple["Ply", ...]) -> "Ply":
        """This ply, with those of these lines that it lacks. It is the same object if there are none."""
        if lines is self.lines or lines == self.lines[: len(lines)]:
            return self
        known = {line.history for line in self.lines}
        if not (added := tuple(line for line in lines if line.history not in known)):
            return self
        duplicate = copy(self)
        duplicate.lines += added
        return duplicate

    def made_final(self, lines: tuple["Ply", ...]) -> "Ply":
        duplicate = copy(self)
        duplicate.lines, duplicate.after_end, duplicate.undone, duplicate.tried = lines, True, None, None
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

    def with_ply(self, ply: Ply) -> "Hypothesis":
        duplicate = self.with_doubts(self.doubts)
        duplicate.ply = ply
        return duplicate

    def with_doubts(self, doubts: Doubts) -> "Hypothesis":
        masks = self.wrong, self.overdue, self.excused, self.suspect
        return Hypothesis(self.ply, self.cost, doubts, *masks, self.mode, self.note, self.anomaly)
