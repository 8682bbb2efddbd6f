"""Evidence from presence, colour and piece sensors: the board can be compared with a position at any time."""

from piecetrack.core.layout import Layout, cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder import costs
from piecetrack.decoder.hypothesis import CLEARING, PLAYING, Anomaly, Hypothesis, Ply
from piecetrack.decoder.model.evidence import MOST_OVERDUE, Evidence, before, turned_price
from piecetrack.decoder.model.missed_plies import MAX_UNSEEN, bridges
from piecetrack.decoder.model.occupancy_moves import Attempt
from piecetrack.decoder.start_positions import differences
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY, Rules

_MAX_RESTORED = 8
"""Further back than this many plies, a match with an earlier position is a stage in setting up again."""
_MAX_FAULTY_AT_START = 3


class OccupancyEvidence(Evidence):
    sees_position = True

    def __init__(self, rules: Rules, layout: Layout, sensor: Sensor) -> None:
        super().__init__(rules, layout, sensor)
        self._home_masks = frozenset(self.homes.values())

    def differences(self, board: bytes, state: bytes) -> int:
        return differences(board.translate(self.look), state)

    def first_lines(self, state: bytes, ms: int) -> list[Hypothesis]:
        lines = []
        ready = dict(self.starts.ready(state, _MAX_FAULTY_AT_START))
        for root in self.start_nodes:
            wrong = self.differences(root.board, state)
            cost = turned_price(root) + costs.WRONG_AT_START * wrong.bit_count()
            start = Ply(None, root, ms, ms)
            if root in ready:
                lines.append(Hypothesis(start, cost, frozenset(), wrong, 0, wrong, wrong))
            home = self.homes[root.rotation]
            left = wrong & home or not home
            if left and wrong & ~home and wrong.bit_count() <= 2 * MAX_UNSEEN:  # play has begun
                lines.append(Hypothesis(start, turned_price(root) + costs.WRONG_AT_START, frozenset(), wrong))
        upright = self.start_nodes[0]
        wrong = self.differences(upright.board, state)
        cost = costs.CLEARING + min((line.cost for line in lines), default=0.0)
        return [*lines, Hypothesis(Ply(None, upright, ms, ms), cost, frozenset(), wrong, mode=CLEARING)]

    def disagreement(self, line: Hypothesis, step: Step) -> int:
        return line.wrong

    def blamed(self, line: Hypothesis) -> int:
        """Victims that have yet to be taken off, and pieces yet to be turned, are no sensor's fault."""
        blamed, ply = line.excused, line.ply
        for _ in range(MOST_OVERDUE if blamed else 0):
            if not (ply.node.action and ply.parent):
                break
            blamed &= ~ply.node.action.bystanders
            ply = ply.parent
        return blamed | line.excused & line.suspect

    def loose_ends(self, line: Hypothesis, step: Step) -> int:
        board = line.ply.node.board  # a promoted pawn may stand in for its queen
        stand_ins = sum((board[cell] != EMPTY) << cell for cell in cells_in(line.excused & step.filled))
        return line.wrong & ~line.suspect & ~stand_ins

    def debt(self, line: Hypothesis, step: Step) -> float:
        if line.mode >= CLEARING:  # whoever clears a board moves more than one piece
            return costs.NEVER_SEEN if line.wrong.bit_count() <= 3 and not line.ply.node.shown else 0.0
        if not line.wrong:
            return 0.0
        # A piece said to be misread, and never seen again, was more likely put there.
        unconfirmed = line.excused & ~line.suspect
        cost = costs.NEVER_SEEN * (line.wrong & ~line.excused).bit_count()
        return cost + (costs.UNCONFIRMED if unconfirmed & step.filled and unconfirmed & ~step.filled else 0.0)

    def _follow(self, line: Hypothesis, step: Step) -> None:
        if not (line.wrong or step.changed or step.stored):
            if self.affords(line.cost):
                self.offers.append(line)
            return
        attempt = Attempt(self, line, step)
        attempt.run()
        if attempt.fresh:
            start = attempt.start
            if len(step.edges) > 1:
                self._bridge(line, step, start.cost, start.wrong, start.excused)
            if step.filled in self._home_masks and step.changed & step.filled:
                if line.ply.node.lawless and not self._before_tidying(line.ply).node.lawless:
                    # What looked illegal was tidying, which is cheaper.
                    self._begin_if_ready(line, step, start.cost - costs.STRAY, 0)
                elif not attempt.accounted:
                    self._begin_if_ready(line, step, start.cost + costs.NEW_GAME, 0)

    def _bridge(self, line: Hypothesis, step: Step, cost: float, wrong: int, excused: int) -> None:
        """Offer the series of unseen plies that make the board agree."""
        suspect = line.suspect & ~step.changed
        for plies in range(1 if line.mode >= CLEARING else 2, MAX_UNSEEN + 1):
            total = cost + costs.GAP + plies * costs.GAP_PLY
            if not self.affords(total):
                return
            found, positions = bridges(line.ply.node, wrong, excused, plies, step.state, self.look)
            self.effort += positions
            for nodes, left in found:
                ply = line.ply
                for node in nodes:
                    ply = Ply(ply, node, step.ms, step.ms, (costs.GAP_PLY,))
                self.offers.append(Hypothesis(ply, total, line.doubts, left, 0, left, suspect))

    def _drifted(
        self, line: Hypothesis, step: Step, cost: float, mode: int, since: Anomaly | None
    ) -> Hypothesis:
        node = line.ply.node
        wrong = line.wrong & ~step.changed
        for edge in step.edges:
            wrong |= (self.look[node.board[edge.cell]] != edge.value) << edge.cell
        lasting = step.changed & ~step.brief & ~step.crossed
        if mode == CLEARING:
            origin = step.lifted if (line.wrong & ~line.excused).bit_count() == 1 else None
            cost += costs.PICKED_UP * (lasting & ~step.filled).bit_count()
            cost += sum(self._homing_price(node, origin, cell) for cell in cells_in(lasting & step.filled))
        else:
            cost += costs.STILL_LOST * lasting.bit_count()
        if step.stored:
            cost += costs.STILL_LOST
        keep = ~step.changed
        return Hypothesis(
            line.ply, cost, line.doubts, wrong, 0, line.excused & keep, line.suspect & keep, mode, None, since
        )

    def _drift(self, line: Hypothesis, step: Step) -> None:
        line = self._stay_adrift(line, step)
        if line.cost > self.limit:
            return
        if step.silent or step.filled in self._home_masks:
            self._begin_if_ready(line, step, line.cost + 0.1, _MAX_FAULTY_AT_START if step.silent else 0)
        fresh = line.wrong & ~line.excused
        if not fresh:
            masks = line.wrong, 0, line.excused, line.suspect
            self.offers.append(Hypothesis(line.ply, line.cost, line.doubts, *masks, PLAYING, costs.REJOINED))
        elif step.silent and fresh.bit_count() <= 2 * MAX_UNSEEN + 2:
            if line.mode != CLEARING:
                self._bridge(line, step, line.cost + costs.REJOINED_BLIND, line.wrong, line.excused)
            self._restore(line, step)

    def _restore(self, line: Hypothesis, step: Step) -> None:
        """Offer a position of a few plies ago, put back in any order. The start is a new game instead."""
        if not self.affords(line.cost + costs.RESTORED):
            return
        ply = line.ply
        for _ in range(_MAX_RESTORED):
            if not (ply.node.action and ply.parent and ply.parent.node.action):
                return
            ply = ply.parent
            wrong = self.differences(ply.node.board, step.state)
            if not wrong & ~line.suspect:
                doubts = before(line.doubts, ply.index + 1)
                cost = line.cost + costs.RESTORED
                self.offers.append(
                    Hypothesis(ply, cost, doubts, wrong, 0, wrong, line.suspect, note=costs.RESTORED)
                )
                return

    def _begin_if_ready(self, line: Hypothesis, step: Step, cost: float, tolerance: int) -> None:
        for root, wrong in self.starts.ready(step.state, tolerance):
            blamed = costs.LAPSED * (wrong & ~line.suspect).bit_count()
            self._begin(line, step, root, cost + blamed, wrong)
