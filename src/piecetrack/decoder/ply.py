"""A game as one hypothesis saw it: a chain of plies, which hypotheses share as far as they agree."""

from collections.abc import Mapping
from copy import copy
from typing import NamedTuple

from piecetrack.decoder.cost import Cost
from piecetrack.games.positions import Node
from piecetrack.games.protocol import PASS, Action
from piecetrack.record.game import UnexplainedKind

Doubts = Mapping[tuple[int, Action | None], float]
"""The odds of rival games, by the `Ply.index` at which each first differs and what it plays there.

An action of None means that the rival has no move there, or an unknown one.
"""
NO_DOUBTS: Doubts = {}


class Anomaly(NamedTuple):
    """Readings that a hypothesis leaves unexplained. It becomes an `Unexplained` in the record."""

    ms: int
    cells: int
    reason: str
    kind: UnexplainedKind


class Ply:
    """A move as one hypothesis saw it, or the start of a game. Its parents run back through earlier games."""

    __slots__ = (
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
        "missed",
        "moves",
        "node",
        "parent",
        "slack",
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
        self.moves: int = parent.moves + (not node.action.is_aside) if parent and node.action else 0
        """How many plies its game has had by now, apart from asides."""
        what = node.action.identity if node.action else node.rotation.degrees
        self.history: int = hash((parent.history if parent else 0, what))
        """A hash that is equal for hypotheses that have recorded the same moves."""
        self.anomalies: tuple[Anomaly, ...] = ()
        """What went unexplained after this ply, before play went on."""
        self.ending: Ending | None = None
        """At the start of a game: how the one before it ended."""
        self.undone: Ply | None = None
        """After takebacks: the furthest that the game had gone."""
        self.undone_doubts: Doubts = NO_DOUBTS
        """The doubts as they were then. They come back if the takebacks turn out to be tidying."""
        self.tried: Ply | None = None
        """The move that was just undone, if it seems never to have been let go."""
        same_game = parent if node.action else None
        self.lines: tuple[Ply, ...] = same_game.lines if same_game else ()
        """The last ply of each line that was played in this game, and then left."""
        self.after_end: bool = same_game.after_end if same_game else False
        """Whether the game's result is final, so that this is analysis."""
        self.misplaced: tuple[Anomaly, ...] = same_game.misplaced if same_game else ()
        """The game's moves whose piece was read beside its square, and the pieces left on a wrong one."""
        self.missed: tuple[int, ...] = same_game.missed if same_game else ()
        """The cell of each of the game's landings that went unread."""
        self.slack: float = same_game.slack if same_game else 0.0
        """What unusual promotions have cost. Pruning ignores it, as only later play can settle them."""

    @property
    def was_guessed(self) -> bool:
        """Whether something had to be assumed in place of a reading, such as a landing that none showed."""
        return any(cost.is_guess and cost.reason for cost in self.costs)

    def line(self) -> list["Ply"]:
        """Every ply from the first to this one."""
        plies = [self]
        while parent := plies[-1].parent:
            plies.append(parent)
        return plies[::-1]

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

    def with_misplaced(self, misplaced: tuple[Anomaly, ...]) -> "Ply":
        duplicate = copy(self)
        duplicate.misplaced = misplaced
        return duplicate

    def without_stray(self, cells: int) -> "Ply":
        """This ply, once a piece that had been left on the wrong one of two cells is back on its own."""
        return self.with_misplaced(tuple(each for each in self.misplaced if each.cells != cells))

    def with_anomaly(self, anomaly: Anomaly) -> "Ply":
        duplicate = copy(self)
        duplicate.anomalies = (*self.anomalies[-3:], anomaly)  # bounded, whatever the noise
        return duplicate


class Ending(NamedTuple):
    """What was left unexplained at the end of a game, and the sensors then taken to be dead or stuck."""

    anomalies: tuple[Anomaly, ...]
    dead: int
    stuck: int
