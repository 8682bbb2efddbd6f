"""Evidence from presence, colour and piece sensors: the board can be compared with a position at any time."""

from piecetrack.core.layout import Layout, cells_in
from piecetrack.core.readings import Sensor
from piecetrack.decoder import costs
from piecetrack.decoder.hypothesis import CLEARING, LOST, PLAYING, Anomaly, Hypothesis, Ply
from piecetrack.decoder.model.evidence import (
    MAX_CLEANUP_PLIES,
    MIN_EMPTIED,
    Evidence,
    doubts_before,
    turned_cost,
)
from piecetrack.decoder.model.missed_plies import MAX_UNSEEN, MIN_GAP_CELLS, find_missed_plies
from piecetrack.decoder.model.occupancy_moves import OccupancyAttempt
from piecetrack.decoder.start_positions import differences
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY, Rules

_MAX_RESTORED = 8
"""Further back than this many plies, a match with an earlier position is a stage in setting up again."""
_MAX_FAULTY_AT_START = 3


class OccupancyEvidence(Evidence):
    """The evidence model for sensors that read a standing piece."""

    sees_position = True

    def __init__(self, rules: Rules, layout: Layout, sensor: Sensor) -> None:
        super().__init__(rules, layout, sensor)
        self._start_masks = frozenset(self.start_cells.values())

    def differences(self, board: bytes, state: bytes) -> int:
        return differences(board.translate(self.state_of_kind), state)

    def first_hypotheses(self, state: bytes, ms: int) -> list[Hypothesis]:
        hypotheses = []
        ready = dict(self.starts.ready(state, _MAX_FAULTY_AT_START))
        for root in self.start_nodes:
            wrong = self.differences(root.board, state)
            cost = turned_cost(root) + costs.WRONG_AT_START * wrong.bit_count()
            start = Ply(None, root, ms, ms)
            if root in ready:
                hypotheses.append(Hypothesis(start, cost, frozenset(), wrong, 0, wrong, wrong))
            start_cells = self.start_cells[root.rotation]
            left = wrong & start_cells or not start_cells
            if left and wrong & ~start_cells and wrong.bit_count() <= 2 * MAX_UNSEEN:  # play has begun
                hypotheses.append(
                    Hypothesis(start, turned_cost(root) + costs.WRONG_AT_START, frozenset(), wrong)
                )
        upright = self.start_nodes[0]
        wrong = self.differences(upright.board, state)
        cost = costs.CLEARING + min((hypothesis.cost for hypothesis in hypotheses), default=0.0)
        return [*hypotheses, Hypothesis(Ply(None, upright, ms, ms), cost, frozenset(), wrong, mode=CLEARING)]

    def disagreement(self, hypothesis: Hypothesis, step: Step) -> int:
        return hypothesis.wrong

    def blamed(self, hypothesis: Hypothesis) -> int:
        """Victims that have yet to be taken off, and pieces yet to be turned, are no sensor's fault."""
        blamed, ply = hypothesis.excused, hypothesis.ply
        for _ in range(MAX_CLEANUP_PLIES if blamed else 0):
            if not (ply.node.action and ply.parent):
                break
            blamed &= ~ply.node.action.uncarried_cells
            ply = ply.parent
        return blamed | hypothesis.excused & hypothesis.suspect

    def unexplained_cells(self, hypothesis: Hypothesis, step: Step) -> int:
        board = hypothesis.ply.node.board  # a promoted pawn may stand in for its queen
        stand_ins = sum((board[cell] != EMPTY) << cell for cell in cells_in(hypothesis.excused & step.filled))
        return hypothesis.wrong & ~hypothesis.suspect & ~stand_ins

    def is_undisturbed(self, hypothesis: Hypothesis, cells: int, step: Step) -> bool:
        return not cells & hypothesis.wrong & ~hypothesis.excused

    def final_cost(self, hypothesis: Hypothesis, step: Step) -> float:
        if hypothesis.mode >= CLEARING:  # whoever clears a board moves more than one piece
            return (
                costs.NEVER_SEEN
                if hypothesis.wrong.bit_count() <= 3 and not hypothesis.ply.node.shown_result
                else 0.0
            )
        if not hypothesis.wrong:
            return 0.0
        # A piece said to be misread, and never seen again, was more likely put there.
        unconfirmed = hypothesis.excused & ~hypothesis.suspect
        cost = costs.NEVER_SEEN * (hypothesis.wrong & ~hypothesis.excused).bit_count()
        return cost + (costs.UNCONFIRMED if unconfirmed & step.filled and unconfirmed & ~step.filled else 0.0)

    def _extend_in_play(self, hypothesis: Hypothesis, step: Step) -> None:
        if not (hypothesis.wrong or step.changed or step.stored):
            if self.within_limit(hypothesis.cost):
                self.successors.append(hypothesis)
            return
        attempt = OccupancyAttempt(self, hypothesis, step)
        attempt.run()
        if attempt.unexcused:
            start = attempt.start
            if len(step.edges) > 1:
                self._infer_missed_plies(hypothesis, step, start.cost, start.wrong, start.excused)
            if step.filled in self._start_masks and step.changed & step.filled:
                if (
                    hypothesis.ply.node.after_illegal_move
                    and not self.before_tidying(hypothesis.ply).node.after_illegal_move
                ):
                    # What looked illegal was tidying, which is cheaper.
                    self._begin_if_ready(hypothesis, step, start.cost - costs.STRAY, 0)
                elif not attempt.explained:
                    self._begin_if_ready(hypothesis, step, start.cost + costs.NEW_GAME, 0)

    def _infer_missed_plies(
        self, hypothesis: Hypothesis, step: Step, cost: float, wrong: int, excused: int
    ) -> None:
        """Add a successor for each series of unseen plies that makes the board agree."""
        suspect = hypothesis.suspect & ~step.changed
        for plies in range(1 if hypothesis.mode >= CLEARING else 2, MAX_UNSEEN + 1):
            total = cost + costs.GAP + plies * costs.GAP_PLY
            if not self.within_limit(total):
                return
            found, positions = find_missed_plies(
                hypothesis.ply.node, wrong, excused, plies, step.state, self.state_of_kind
            )
            self.effort += positions
            for nodes, left in found:
                ply = hypothesis.ply
                for node in nodes:
                    ply = Ply(ply, node, step.ms, step.ms, (costs.GAP_PLY,))
                doubts = hypothesis.doubts
                if excused & ~hypothesis.suspect:  # a longer gap may fit with no misread square
                    doubts |= {(hypothesis.ply.index + 1, None)}
                self.successors.append(Hypothesis(ply, total, doubts, left, 0, left, suspect))

    def _out_of_play(
        self, hypothesis: Hypothesis, step: Step, cost: float, mode: int, anomaly: Anomaly | None
    ) -> Hypothesis:
        node = hypothesis.ply.node
        wrong = hypothesis.wrong & ~step.changed
        for edge in step.edges:
            wrong |= (self.state_of_kind[node.board[edge.cell]] != edge.value) << edge.cell
        lasting = step.changed & ~step.brief & ~step.crossed
        if mode == CLEARING:
            origin = step.last_origin if (hypothesis.wrong & ~hypothesis.excused).bit_count() == 1 else None
            cost += costs.PICKED_UP * (lasting & ~step.filled).bit_count()
            cost += sum(self._clearing_cost(node, origin, cell) for cell in cells_in(lasting & step.filled))
            cost += self._emptying_cost(hypothesis, step, wrong & ~hypothesis.excused, lasting)
            if (
                lasting.bit_count() >= MIN_GAP_CELLS
                and lasting & step.filled & ~self.start_cells[node.rotation]
            ):
                cost += costs.CLEARED_UNSEEN
        elif hypothesis.mode == LOST or lasting.bit_count() < MIN_GAP_CELLS:
            cost += costs.STILL_LOST * lasting.bit_count()
        if step.stored:
            cost += costs.STILL_LOST
        keep = ~step.changed
        return Hypothesis(
            hypothesis.ply,
            cost,
            hypothesis.doubts,
            wrong,
            0,
            hypothesis.excused & keep,
            hypothesis.suspect & keep,
            mode,
            None,
            anomaly,
        )

    def _emptying_cost(self, hypothesis: Hypothesis, step: Step, differing: int, lasting: int) -> float:
        """What it costs to take for a part of clearing what looks like the game's last move."""
        node, before = hypothesis.ply.node, hypothesis.wrong & ~hypothesis.excused
        lifted, put_down = differing & ~step.filled, differing & step.filled
        cost = 0.0
        if hypothesis.mode < CLEARING and (earlier := before & put_down & ~step.changed):
            cost = self._overlooked_move_cost(node, lifted & ~step.changed, earlier)
        elif not put_down & ~step.changed:
            cost = self._overlooked_move_cost(node, lifted, lasting & step.filled)
        put_down |= before & step.changed & ~differing & ~step.filled
        put_down &= ~node.action.origins if node.action else -1  # undoing the last move is no new one
        if put_down.bit_count() == 1 and (before & ~put_down).bit_count() <= MIN_EMPTIED < lifted.bit_count():
            cost += costs.EMPTIED_AFTER_TIDYING
        return cost

    def _is_being_emptied(self, hypothesis: Hypothesis, step: Step) -> bool:
        ply = hypothesis.ply
        handled = (hypothesis.wrong | step.changed) & ~hypothesis.excused
        if handled & step.filled or handled.bit_count() < MIN_EMPTIED:
            return False
        return all(cost < costs.MARGIN and cost is not costs.PUSHED_OFF for cost in ply.costs)

    def _extend_out_of_play(self, hypothesis: Hypothesis, step: Step) -> None:
        hypothesis = self._stay_out_of_play(hypothesis, step)
        if hypothesis.cost > self.limit:
            return
        if step.silent or step.filled in self._start_masks:
            self._begin_if_ready(
                hypothesis, step, hypothesis.cost + 0.1, _MAX_FAULTY_AT_START if step.silent else 0
            )
        unexcused = hypothesis.wrong & ~hypothesis.excused
        if not unexcused:
            masks = hypothesis.wrong, 0, hypothesis.excused, hypothesis.suspect
            self.successors.append(
                Hypothesis(
                    hypothesis.ply, hypothesis.cost, hypothesis.doubts, *masks, PLAYING, costs.REJOINED
                )
            )
        elif step.silent and unexcused.bit_count() <= 2 * MAX_UNSEEN + 2:
            if hypothesis.mode != CLEARING:
                self._infer_missed_plies(
                    hypothesis,
                    step,
                    hypothesis.cost + costs.REJOINED_BLIND,
                    hypothesis.wrong,
                    hypothesis.excused,
                )
            self._restore(hypothesis, step)

    def _restore(self, hypothesis: Hypothesis, step: Step) -> None:
        """Add a position of a few plies ago, put back in any order. The start is a new game instead."""
        if not self.within_limit(hypothesis.cost + costs.RESTORED):
            return
        ply = hypothesis.ply
        for _ in range(_MAX_RESTORED):
            if not (ply.node.action and ply.parent and ply.parent.node.action):
                return
            ply = ply.parent
            wrong = self.differences(ply.node.board, step.state)
            if not wrong & ~hypothesis.suspect:
                doubts = doubts_before(hypothesis.doubts, ply.index + 1)
                cost, ply = hypothesis.cost + costs.RESTORED, hypothesis.ply.left_for(ply, hypothesis.doubts)
                self.successors.append(
                    Hypothesis(ply, cost, doubts, wrong, 0, wrong, hypothesis.suspect, note=costs.RESTORED)
                )
                return

    def _begin_if_ready(self, hypothesis: Hypothesis, step: Step, cost: float, tolerance: int) -> None:
        for root, wrong in self.starts.ready(step.state, tolerance):
            blamed = costs.LAPSED * (wrong & ~hypothesis.suspect).bit_count()
            self._begin(hypothesis, step, root, cost + blamed, wrong)
