"""What every kind of sensor shares: how a line is extended, and what happens between games.

An evidence model offers each way in which a line could account for a step. Ways that cost more than the
search will pay are not worked out; the model only says what the cheapest of them would cost, so that the
search can come back for them.
"""

from abc import ABC, abstractmethod
from math import inf

from piecetrack.core.layout import Layout, cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost, ramp
from piecetrack.decoder.hypothesis import CLEARING, LOST, PLAYING, Anomaly, Doubts, Ending, Hypothesis, Ply
from piecetrack.decoder.start_positions import StartPositions, differences, states_by_kind
from piecetrack.decoder.steps import Step
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY, Action, Rules
from piecetrack.record.game import UnexplainedKind

MOST_OVERDUE = 6
"""For so many plies, victims may still be being taken off."""


class Evidence(ABC):
    sees_position: bool

    def __init__(self, rules: Rules, layout: Layout, sensor: Sensor) -> None:
        self.rules = rules
        self.layout = layout
        self.look = states_by_kind(rules, sensor)
        self.starts = StartPositions(rules, layout, sensor)
        self.start_nodes = self.starts.nodes
        self.homes = {root.rotation: occupied(root.board) for root in self.start_nodes}
        self._starts = {root.rotation: root.board for root in self.start_nodes}
        self.limit = inf
        self.next_cost = inf
        self.effort = 0
        """Roughly how many positions the last extension looked at."""
        self.at_stake = 0
        """Cells where the continuations that were not worked out would put a piece."""
        self.offers: list[Hypothesis] = []

    def extend(self, line: Hypothesis, step: Step, limit: float) -> list[Hypothesis]:
        """The line's continuations that cost no more than `limit`. Sets `next_cost` for the rest."""
        self.limit = limit
        self.next_cost = inf
        self.at_stake = self.effort = 0
        self.offers = []
        if step.last:
            cost = line.cost + self.debt(line, step)
            if self.affords(cost):
                self.offers.append(line.doubting(line.doubts))
                self.offers[0].cost, self.offers[0].note = cost, None
        elif line.mode >= CLEARING:
            self._drift(line, step)
        else:
            self._follow(line, step)
            if step.changed:
                self._give_up(line, step)
        return self.offers

    def affords(self, cost: float) -> bool:
        if cost <= self.limit:
            return True
        if cost < self.next_cost:
            self.next_cost = cost
        return False

    @abstractmethod
    def first_lines(self, state: bytes, ms: int) -> list[Hypothesis]: ...

    @abstractmethod
    def disagreement(self, line: Hypothesis, step: Step) -> int:
        """The cells on which board and line differ."""

    @abstractmethod
    def blamed(self, line: Hypothesis) -> int:
        """The cells whose sensors the line takes to be wrong."""

    @abstractmethod
    def debt(self, line: Hypothesis, step: Step) -> float:
        """What the line would owe if nothing more were ever read."""

    @abstractmethod
    def loose_ends(self, line: Hypothesis, step: Step) -> int:
        """The cells whose readings the line has neither explained nor laid at a sensor's door."""

    @abstractmethod
    def _follow(self, line: Hypothesis, step: Step) -> None:
        """Offer the ways to go on with the game."""

    @abstractmethod
    def _drift(self, line: Hypothesis, step: Step) -> None:
        """Offer the ways to stay adrift, to rejoin the game, and to begin a new one."""

    @abstractmethod
    def _drifted(
        self, line: Hypothesis, step: Step, cost: float, mode: int, since: Anomaly | None
    ) -> Hypothesis:
        """The line after a step spent adrift."""

    def ending(self, line: Hypothesis, step: Step) -> Ending:
        """What there is to report if the game ends here."""
        troubles: tuple[Anomaly, ...] = ()
        if line.mode == LOST and line.since and not line.ply.node.shown:
            troubles = (line.since,)
        elif line.mode == CLEARING and line.since and self._is_not_tidying(line.ply.node, step):
            troubles = (line.since._replace(reason=costs.LOST.reason, kind="lost-track"),)
        elif line.mode < CLEARING and (cells := self.loose_ends(line, step)):
            troubles = (
                self._misplacement(line.ply, cells, step)
                or self.trouble(cells, step, costs.NEVER_SEEN, "board-differs"),
            )
        return Ending(troubles, line.suspect & ~step.filled, line.suspect & step.filled)

    def _is_not_tidying(self, node: Node, step: Step) -> bool:
        """Whether pieces have gone to cells where neither the game nor the start has any, as in play."""
        elsewhere = step.filled & ~occupied(node.board) & ~self.homes[node.rotation]
        going_on = bool(node.action) and not node.shown and node.position.result() == "*"
        return self.sees_position and going_on and elsewhere.bit_count() > 2

    @staticmethod
    def _misplacement(last: Ply, cells: int, step: Step) -> Anomaly | None:
        """The move, if any, that left its piece read beside its square on these cells."""
        ply: Ply | None = last
        while ply and (action := ply.node.action):
            if action.targets & cells and {costs.MISPLACED, costs.MISPLACED_DIAGONALLY} & {*ply.costs}:
                return Anomaly(
                    ply.done,
                    action.origins | cells & step.filled,
                    costs.UNCONFIRMED.reason,
                    "misplaced-piece",
                )
            ply = ply.parent
        return None

    def _give_up(self, line: Hypothesis, step: Step) -> None:
        """The end of the game, and losing track of it, each compete as one more line."""
        node = line.ply.node
        entry: float = costs.CLEARING_AFTER_RESULT if node.shown else costs.CLEARING
        if not self.affords(line.cost + entry):
            return
        # The first piece to go home often makes a legal move. What gives it away is the pause before it.
        if node.shown:  # the other king may still be on its way
            entry += ramp(costs.HASTE, step.gap, 2500, 1500) / 2
        elif step.gap < 2.2 * step.patience and node.position.result() == "*":
            entry += ramp(costs.HASTE, step.gap / step.patience, 2.2, 1.0)
        entry += costs.HOMING if self._is_homing(node) else 0.0
        cells = self.loose_ends(line, step) | step.changed
        for mode, price, cost in (CLEARING, costs.CLEARING, entry), (LOST, costs.LOST, costs.LOST):
            if not self.affords(line.cost + cost):
                continue
            adrift = self._drifted(
                line, step, line.cost + cost, mode, self.trouble(cells, step, price, "lost-track")
            )
            adrift.note = price
            if self.affords(adrift.cost):
                self.offers.append(adrift)

    def _is_homing(self, node: Node) -> bool:
        """Whether the last move did nothing but take pieces to starting squares of their kind."""
        action, start = node.action, self._starts[node.rotation]
        if action is None or action.taken or action.result:
            return False
        return all(start[target] == kind != start[origin] for origin, target, kind in action.carries)

    def _before_tidying(self, ply: Ply) -> Ply:
        while ply.parent and self._is_homing(ply.node):
            ply = ply.parent
        return ply

    def _homing_price(self, node: Node, origin: int | None, target: int) -> float:
        """What it costs to clear a piece to this cell. Once several have moved, its origin tells nothing."""
        kind = self._starts[node.rotation][target]
        if kind == EMPTY:
            return costs.CLEARED_ODDLY
        return (
            costs.CLEARED if origin is None or node.board[origin] in (kind, EMPTY) else costs.CLEARED_WRONGLY
        )

    def _stay_adrift(self, line: Hypothesis, step: Step) -> Hypothesis:
        cost, since = line.cost, line.since
        if step.changed and line.mode == CLEARING and line.ply.node.action:
            share = 0.3 if line.overdue or line.ply.node.shown else 1.0
            cost += share * ramp(costs.DAWDLING, step.gap / step.patience, 1.2, 2.6)
        if since and step.ms - since.ms < 2000:  # the rest of the gesture that went wrong
            since = since._replace(cells=since.cells | step.changed & ~step.brief)
        adrift = self._drifted(line, step, cost, line.mode, since)
        adrift.overdue = int(
            line.overdue or cost > line.cost + 2
        )  # whoever dawdles once may well do so again
        if self.affords(adrift.cost):
            self.offers.append(adrift)
        return adrift

    def _begin(self, line: Hypothesis, step: Step, root: Node, cost: float, wrong: int = 0) -> None:
        """Offer a new game. The last one is kept as it stood before the tidying, unless it had no move."""
        if turn := (root.rotation.degrees - line.ply.node.rotation.degrees) % 360:
            cost += costs.ENDS_CHANGED if turn == 180 and line.ply.index else costs.TURNED
        if not self.affords(cost):
            return
        last = self._before_tidying(line.ply) if line.mode < CLEARING else line.ply
        last = last.undone or last  # undoing that ends like this was tidying too
        began = self.homecoming(step)
        if last.node.action:
            start = Ply(last, root, began, began)
            start.ending = self.ending(line, step) if line.mode >= CLEARING else Ending((), 0, 0)
        else:
            start = Ply(last.parent, root, began, began)
            start.ending = last.ending
        doubts = before(line.doubts, min(start.index, line.ply.index + 1))
        self.offers.append(Hypothesis(start, cost, doubts, wrong, 0, wrong, line.suspect | wrong, PLAYING))

    @staticmethod
    def homecoming(step: Step) -> int:
        return step.ms if step.changed else step.ms - step.gap

    @staticmethod
    def trouble(cells: int, step: Step, price: Cost, kind: UnexplainedKind) -> Anomaly:
        times = [step.when[cell] for cell in cells_in(cells) if step.when[cell] >= 0]
        return Anomaly(min(times, default=step.ms), cells, price.reason, kind)

    def illegal_moves(self, node: Node, origins: int, target: int, cost: float) -> list[tuple[Action, float]]:
        """Those that put one of these pieces on `target`, each with its price."""
        overlooked = costs.ILLEGAL_AGAIN if node.lawless else costs.IN_CHECK
        moves: list[tuple[Action, float]] = []
        for origin in cells_in(origins if origins and self.affords(cost + overlooked) else 0):
            extra = 0.0 if node.movers >> origin & 1 else costs.OUT_OF_TURN
            for action in node.position.forced(origin, target):
                moves.append((action, (overlooked if action.oversight else costs.ILLEGAL) + extra))
        return moves

    @staticmethod
    def signal_price(ply: Ply, action: Action, lifted: int) -> float:
        """A king that had just reached the centre, or a piece just taken out of its way, made no move."""
        last = ply.node.action
        if last and (
            any(origin == target == last.carries[0][1] for origin, target, _ in action.carries)
            or (last.origins & action.targets and costs.PUSHED_OFF in ply.costs)
        ):
            return costs.SIGNAL + ramp(costs.SAME_GESTURE, lifted - ply.done, 15_000, 5000)
        return costs.SIGNAL


def occupied(board: bytes) -> int:
    return differences(board, bytes([EMPTY]) * len(board))


def turned_price(root: Node) -> float:
    return costs.TURNED if root.rotation.degrees else 0.0


def before(doubts: Doubts, index: int) -> Doubts:
    """The doubts that remain when the record is cut back to before this ply."""
    return frozenset(doubt for doubt in doubts if doubt[0] < index)
