"""What all evidence models share: extending a hypothesis, and ending and beginning games.

A model builds a successor for each way in which a hypothesis could explain a step. It skips those that cost
more than the search's limit, and only notes the cost of the cheapest, so that the search can come back later.
"""

from abc import ABC, abstractmethod
from math import inf

from piecetrack.core.layout import Layout, cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost, ramp
from piecetrack.decoder.hypothesis import (
    CLEARING,
    LOST,
    PLAYING,
    UNDOING,
    Anomaly,
    Doubts,
    Ending,
    Hypothesis,
    Ply,
)
from piecetrack.decoder.start_positions import StartPositions, differences, states_by_kind
from piecetrack.decoder.steps import Step
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY, Action, Rules
from piecetrack.record.game import UnexplainedKind

MAX_CLEANUP_PLIES = 6
"""For this many plies after a capture, its victims may still be being taken off."""
MIN_EMPTIED = 4
"""Once this many pieces have been lifted and none put down, the board is being emptied, however soon."""
_MAX_LIFTED_FOR_MOVE = 2
"""A capturer and its victim."""


class Evidence(ABC):
    """The evidence model for one kind of sensor. `extend` is its entry point."""

    sees_position: bool
    """Whether the sensors show where pieces stand, which pads do not."""

    def __init__(self, rules: Rules, layout: Layout, sensor: Sensor) -> None:
        self.rules = rules
        self.layout = layout
        self.state_of_kind = states_by_kind(rules, sensor)
        """What a sensor reads for each kind of piece."""
        self.starts = StartPositions(rules, layout, sensor)
        self.start_nodes = self.starts.nodes
        self.start_cells = {root.rotation: occupied(root.board) for root in self.start_nodes}
        self._start_boards = {root.rotation: root.board for root in self.start_nodes}
        self.limit = inf
        self.next_cost = inf
        self.effort = 0
        """Roughly how many positions the last extension examined."""
        self.deferred_cells = 0
        """Cells where the successors that were not built would put a piece."""
        self.successors: list[Hypothesis] = []

    def extend(self, hypothesis: Hypothesis, step: Step, limit: float) -> list[Hypothesis]:
        """The successors that cost no more than `limit`. Sets `next_cost` to the cheapest of the rest."""
        self.limit = limit
        self.next_cost = inf
        self.deferred_cells = self.effort = 0
        self.successors = []
        if step.is_final:
            cost = hypothesis.cost + self.final_cost(hypothesis, step)
            if self.within_limit(cost):
                self.successors.append(hypothesis.with_doubts(hypothesis.doubts))
                self.successors[0].cost, self.successors[0].note = cost, None
        elif hypothesis.mode >= CLEARING:
            self._extend_out_of_play(hypothesis, step)
        else:
            self._extend_in_play(hypothesis, step)
            if step.changed:
                self._leave_play(hypothesis, step)
        return self.successors

    def within_limit(self, cost: float) -> bool:
        """Whether a successor of this cost should be built now. If not, it counts for `next_cost`."""
        if cost <= self.limit:
            return True
        if cost < self.next_cost:
            self.next_cost = cost
        return False

    @abstractmethod
    def first_hypotheses(self, state: bytes, ms: int) -> list[Hypothesis]:
        """The ways to explain the board's first state."""

    @abstractmethod
    def disagreement(self, hypothesis: Hypothesis, step: Step) -> int:
        """The cells on which the board and the hypothesis differ."""

    @abstractmethod
    def blamed(self, hypothesis: Hypothesis) -> int:
        """The cells whose sensors the hypothesis takes to be wrong."""

    @abstractmethod
    def final_cost(self, hypothesis: Hypothesis, step: Step) -> float:
        """What the hypothesis would still have to pay if the readings ended here."""

    @abstractmethod
    def unexplained_cells(self, hypothesis: Hypothesis, step: Step) -> int:
        """The cells whose readings the hypothesis has neither explained nor blamed on a sensor."""

    @abstractmethod
    def is_undisturbed(self, hypothesis: Hypothesis, cells: int, step: Step) -> bool:
        """Whether the pieces that the hypothesis has on these cells still stand there, out of any hand."""

    @abstractmethod
    def _is_being_emptied(self, hypothesis: Hypothesis, step: Step) -> bool:
        """Whether the last move was seen to land, and `MIN_EMPTIED` pieces have since been taken away."""

    @abstractmethod
    def _extend_in_play(self, hypothesis: Hypothesis, step: Step) -> None:
        """Add the successors that go on with the game."""

    @abstractmethod
    def _extend_out_of_play(self, hypothesis: Hypothesis, step: Step) -> None:
        """Add the successors that stay out of play, rejoin the game, or begin a new one."""

    @abstractmethod
    def _out_of_play(
        self, hypothesis: Hypothesis, step: Step, cost: float, mode: int, anomaly: Anomaly | None
    ) -> Hypothesis:
        """The successor for a step spent out of play."""

    def ending(self, hypothesis: Hypothesis, step: Step) -> Ending:
        """What there is to report if the game ends here."""
        anomalies: tuple[Anomaly, ...] = ()
        if hypothesis.mode == LOST and hypothesis.anomaly and not hypothesis.ply.node.shown_result:
            anomalies = (hypothesis.anomaly,)
        elif (
            hypothesis.mode == CLEARING
            and hypothesis.anomaly
            and self._is_not_tidying(hypothesis.ply.node, step)
        ):
            anomalies = (hypothesis.anomaly._replace(reason=costs.LOST.reason, kind="lost-track"),)
        elif hypothesis.mode < CLEARING and (cells := self.unexplained_cells(hypothesis, step)):
            anomalies = (
                self._misplacement(hypothesis.ply, cells, step)
                or self.anomaly(cells, step, costs.NEVER_SEEN, "board-differs"),
            )
        return Ending(anomalies, hypothesis.suspect & ~step.filled, hypothesis.suspect & step.filled)

    def _is_not_tidying(self, node: Node, step: Step) -> bool:
        """Whether pieces have gone to cells where neither the game nor the start has any, as in play."""
        elsewhere = step.filled & ~occupied(node.board) & ~self.start_cells[node.rotation]
        going_on = bool(node.action) and not node.shown_result and node.position.result() == "*"
        return self.sees_position and going_on and elsewhere.bit_count() > 2

    @staticmethod
    def _misplacement(last: Ply, cells: int, step: Step) -> Anomaly | None:
        """The move, if any, that left its piece read beside its square on these cells."""
        for action, done_ms in reversed(last.misplaced):
            if action.targets & cells:
                read = action.origins | cells & step.filled
                return Anomaly(done_ms, read, costs.UNCONFIRMED.reason, "misplaced-piece")
        return None

    def _leave_play(self, hypothesis: Hypothesis, step: Step) -> None:
        """Add the successors in which the board is being cleared, and in which the game is lost track of."""
        node = hypothesis.ply.node
        entry: float = costs.CLEARING_AFTER_RESULT if node.shown_result else costs.CLEARING
        if not self.within_limit(hypothesis.cost + entry):
            return
        if node.shown_result:  # the other king may still be on its way
            entry += ramp(costs.CLEARING_AT_ONCE, step.gap, 2500, 1500) / 2
        elif hypothesis.mode == UNDOING or not self._is_being_emptied(hypothesis, step):
            # The first piece put back at the start often makes a legal move. Only the pause differs.
            was_adjusted = hypothesis.note in (costs.ADJUSTED, costs.PUT_BACK) and not hypothesis.wrong
            pause = step.ms - hypothesis.ply.done_ms if was_adjusted else step.gap
            if pause < 2.2 * step.silence_ms and node.position.result() == "*":
                entry += ramp(costs.CLEARING_AT_ONCE, pause / step.silence_ms, 2.2, 1.0)
            entry += costs.BACK_TO_START if self._returns_to_start(node) else 0.0
        cells = self.unexplained_cells(hypothesis, step) | step.changed
        for mode, penalty, cost in (CLEARING, costs.CLEARING, entry), (LOST, costs.LOST, costs.LOST):
            if not self.within_limit(hypothesis.cost + cost):
                continue
            successor = self._out_of_play(
                hypothesis,
                step,
                hypothesis.cost + cost,
                mode,
                self.anomaly(cells, step, penalty, "lost-track"),
            )
            successor.note = penalty
            if self.within_limit(successor.cost):
                self.successors.append(successor)

    def _returns_to_start(self, node: Node) -> bool:
        """Whether the last move did nothing but take pieces to starting squares of their kind."""
        action, start = node.action, self._start_boards[node.rotation]
        if action is None or action.taken or action.result:
            return False
        return all(start[target] == kind != start[origin] for origin, target, kind in action.carries)

    def before_tidying(self, ply: Ply) -> Ply:
        """The last ply that did more than take pieces to their starting squares."""
        while ply.parent and self._returns_to_start(ply.node):
            ply = ply.parent
        return ply

    def _clearing_cost(self, node: Node, origin: int | None, target: int) -> float:
        """What it costs to clear a piece to this cell. Once several have moved, its origin tells nothing."""
        kind = self._start_boards[node.rotation][target]
        if kind == EMPTY:
            return costs.CLEARED_ODDLY
        return (
            costs.CLEARED if origin is None or node.board[origin] in (kind, EMPTY) else costs.CLEARED_WRONGLY
        )

    def _overlooked_move_cost(self, node: Node, lifted: int, landed: int) -> float:
        """What it costs to take for clearing the first pieces to be handled, if they made a legal move."""
        if not landed or lifted.bit_count() > _MAX_LIFTED_FOR_MOVE:
            return 0.0
        start = self._start_boards[node.rotation]
        moves = (action for origin in cells_in(lifted & node.movers) for action in node.actions_from(origin))
        for action in (*moves, *node.entries(landed)):
            if action.targets & landed and any(start[target] != kind for _, target, kind in action.carries):
                return costs.CLEARED_BY_MOVE
        return 0.0

    def _stay_out_of_play(self, hypothesis: Hypothesis, step: Step) -> Hypothesis:
        cost, anomaly = hypothesis.cost, hypothesis.anomaly
        if step.changed and hypothesis.mode == CLEARING and hypothesis.ply.node.action:
            share = 0.3 if hypothesis.overdue or hypothesis.ply.node.shown_result else 1.0
            cost += share * ramp(costs.CLEARING_INTERRUPTED, step.gap / step.silence_ms, 1.2, 2.6)
        if anomaly and step.ms - anomaly.ms < 2000:  # the rest of the gesture that went wrong
            anomaly = anomaly._replace(cells=anomaly.cells | step.changed & ~step.brief)
        successor = self._out_of_play(hypothesis, step, cost, hypothesis.mode, anomaly)
        # Whoever interrupts the clearing once may well do so again.
        successor.overdue = int(hypothesis.overdue or cost > hypothesis.cost + 2)
        if self.within_limit(successor.cost):
            self.successors.append(successor)
        return successor

    def _begin(self, hypothesis: Hypothesis, step: Step, root: Node, cost: float, wrong: int = 0) -> None:
        """Add a successor that begins a new game. The last, if it has moves, ends before the tidying."""
        if turn := (root.rotation.degrees - hypothesis.ply.node.rotation.degrees) % 360:
            cost += costs.ENDS_CHANGED if turn == 180 and hypothesis.ply.index else costs.TURNED
        if not self.within_limit(cost):
            return
        last = self.before_tidying(hypothesis.ply) if hypothesis.mode < CLEARING else hypothesis.ply
        restored = last.undone_doubts if last.undone else frozenset()
        last = last.undone or last  # undoing that ends like this was tidying too
        began = self.ready_ms(step)
        if last.node.action:
            start = Ply(last.with_lines_of(hypothesis.ply), root, began, began)
            start.ending = self.ending(hypothesis, step) if hypothesis.mode >= CLEARING else Ending((), 0, 0)
        else:
            start = Ply(last.parent, root, began, began)
            start.ending = last.ending
        doubts = doubts_before(hypothesis.doubts, min(start.index, hypothesis.ply.index + 1)) | restored
        self.successors.append(
            Hypothesis(start, cost, doubts, wrong, 0, wrong, hypothesis.suspect | wrong, PLAYING)
        )

    @staticmethod
    def ready_ms(step: Step) -> int:
        """When the last piece reached its starting square."""
        return step.ms if step.changed else step.ms - step.gap

    @staticmethod
    def anomaly(cells: int, step: Step, penalty: Cost, kind: UnexplainedKind) -> Anomaly:
        times = [step.changed_ms[cell] for cell in cells_in(cells) if step.changed_ms[cell] >= 0]
        return Anomaly(min(times, default=step.ms), cells, penalty.reason, kind)

    def illegal_moves(self, node: Node, origins: int, target: int, cost: float) -> list[tuple[Action, float]]:
        """The illegal moves that put one of these pieces on `target`, each with its cost."""
        overlooked = costs.ILLEGAL_AGAIN if node.after_illegal_move else costs.IN_CHECK
        moves: list[tuple[Action, float]] = []
        for origin in cells_in(origins if origins and self.within_limit(cost + overlooked) else 0):
            extra = 0.0 if node.movers >> origin & 1 else costs.OUT_OF_TURN
            for action in node.position.illegal_actions(origin, target):
                moves.append((action, (overlooked if action.oversight else costs.ILLEGAL) + extra))
        return moves

    @staticmethod
    def signal_cost(ply: Ply, action: Action, lifted: int) -> float:
        """The cost of showing the result. It is higher if the last move may be part of that gesture."""
        last = ply.node.action
        if last and (
            any(origin == target == last.carries[0][1] for origin, target, _ in action.carries)
            or (last.origins & action.targets and costs.PUSHED_OFF in ply.costs)
        ):
            return costs.SIGNAL + ramp(costs.SAME_GESTURE, lifted - ply.done_ms, 15_000, 5000)
        return costs.SIGNAL


def occupied(board: bytes) -> int:
    """The cells that hold a piece."""
    return differences(board, bytes([EMPTY]) * len(board))


def turned_cost(root: Node) -> float:
    return costs.TURNED if root.rotation.degrees else 0.0


def doubts_before(doubts: Doubts, index: int) -> Doubts:
    """The doubts that remain when the record is cut back to before this ply."""
    return frozenset(doubt for doubt in doubts if doubt[0] < index)
