"""Evidence from touch pads: nothing shows where pieces stand, only the order in which hands visit cells.

A touch on a piece is free while it may yet begin a move, and is paid for as an adjustment once it can't.
"""

from piecetrack.core.layout import cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.hypothesis import CLEARING, LOST, Anomaly, Hypothesis, Ply
from piecetrack.decoder.model.evidence import MIN_EMPTIED, Evidence, occupied, turned_cost
from piecetrack.decoder.model.touch_moves import TouchAttempt
from piecetrack.decoder.start_positions import differences
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY

_HALF_SET_UP = 24
"""A trace may begin with some pieces standing, so this many starting squares may go untouched."""


class TouchEvidence(Evidence):
    """The evidence model for touch pads."""

    sees_position = False

    def first_hypotheses(self, state: bytes, ms: int) -> list[Hypothesis]:
        playing = [
            Hypothesis(Ply(None, root, ms, ms), turned_cost(root), frozenset()) for root in self.start_nodes
        ]
        setting_up = [
            Hypothesis(
                hypothesis.ply, hypothesis.cost + costs.CLEARING, frozenset(), start_cells, mode=CLEARING
            )
            for hypothesis, start_cells in zip(playing, self.start_cells.values(), strict=True)
        ]
        return playing + setting_up

    def disagreement(self, hypothesis: Hypothesis, step: Step) -> int:
        return hypothesis.anomaly.cells if hypothesis.anomaly else self.unexplained_cells(hypothesis, step)

    def blamed(self, hypothesis: Hypothesis) -> int:
        return hypothesis.suspect

    def unexplained_cells(self, hypothesis: Hypothesis, step: Step) -> int:
        """A piece that was last put on an empty cell, and where it came from."""
        board = hypothesis.ply.node.board
        touches = sorted(cells_in(hypothesis.overdue & ~step.noisy), key=step.changed_ms.__getitem__)
        pieces = [cell for cell in touches if board[cell] != EMPTY]
        return 1 << pieces[-1] | 1 << touches[-1] if pieces and pieces[-1] != touches[-1] else 0

    def is_undisturbed(self, hypothesis: Hypothesis, cells: int, step: Step) -> bool:
        if hypothesis.mode >= CLEARING:
            return not cells & ~hypothesis.excused
        return not cells & (hypothesis.wrong | self.unexplained_cells(hypothesis, step))

    def final_cost(self, hypothesis: Hypothesis, step: Step) -> float:
        if hypothesis.mode >= CLEARING:
            return costs.NEVER_SEEN if hypothesis.wrong and not hypothesis.ply.node.shown_result else 0.0
        if not hypothesis.overdue:
            return 0.0
        return costs.NEVER_SEEN * self.unexplained_cells(hypothesis, step).bit_count()

    def _extend_in_play(self, hypothesis: Hypothesis, step: Step) -> None:
        if step.changed:
            TouchAttempt(self, hypothesis, step).touch(step.edges[0].cell)
        elif hypothesis.wrong or hypothesis.excused or step.stored:
            TouchAttempt(self, hypothesis, step).pause()
        elif self.within_limit(hypothesis.cost):
            self.successors.append(hypothesis)

    def _out_of_play(
        self, hypothesis: Hypothesis, step: Step, cost: float, mode: int, anomaly: Anomaly | None
    ) -> Hypothesis:
        """Here `wrong` holds the cells that setting up must still touch, and `excused` those that it may."""
        node = hypothesis.ply.node
        untouched, standing = hypothesis.wrong, hypothesis.excused
        if hypothesis.mode < CLEARING:
            untouched = differences(node.board, self._start_boards[node.rotation]) & ~hypothesis.overdue
            standing = occupied(node.board) & ~hypothesis.wrong
        if step.changed & ~step.brief & ~step.noisy:
            if mode == LOST:
                cost += costs.STILL_LOST
            elif step.changed & untouched:
                cost += costs.PICKED_UP
            elif step.changed & standing:
                cost += costs.CLEARED
            elif step.changed & self.start_cells[node.rotation] or node.board[step.edges[0].cell] != EMPTY:
                cost += costs.CLEARED_BY_TOUCH
            else:
                cost += costs.CLEARED_ODDLY
            if mode == CLEARING and node.action and hypothesis.mode < CLEARING:
                touched, pieces = hypothesis.overdue, occupied(node.board)
                landed = (touched | step.changed) & ~pieces | touched & step.changed
                cost += self._overlooked_move_cost(node, touched & pieces, landed)
            elif mode == CLEARING and node.action and not step.changed & standing:
                cost += self._overlooked_move_cost(node, occupied(node.board) & ~standing, step.changed)
        keep = ~step.changed
        return Hypothesis(
            hypothesis.ply,
            cost,
            hypothesis.doubts,
            untouched & keep,
            0,
            standing & keep,
            hypothesis.suspect & keep,
            mode,
            None,
            anomaly,
        )

    def _is_being_emptied(self, hypothesis: Hypothesis, step: Step) -> bool:
        """To take two pieces away looks just like a capture, so that is no move seen to land."""
        ply, touched = hypothesis.ply, hypothesis.overdue | step.changed
        action = ply.node.action
        if touched.bit_count() < MIN_EMPTIED or not action or action.taken or ply.costs:
            return False
        node = ply.node
        moves = (action for origin in cells_in(touched & node.movers) for action in node.actions_from(origin))
        return not touched & ~occupied(node.board) and not any(move.targets & touched for move in moves)

    def _extend_out_of_play(self, hypothesis: Hypothesis, step: Step) -> None:
        """Pads can't confirm a position, so after each pause the moves that follow must."""
        completes = hypothesis.wrong and not hypothesis.wrong & ~step.changed
        hypothesis = self._stay_out_of_play(hypothesis, step)
        if step.silent or completes:
            half_set_up = not hypothesis.ply.node.action and hypothesis.wrong.bit_count() <= _HALF_SET_UP
            most = 1 if half_set_up else 8
            cost = hypothesis.cost + costs.NOT_CLEARED * min(hypothesis.wrong.bit_count(), most)
            for root in self.start_nodes:
                self._begin(hypothesis, step, root, cost)
        cost = hypothesis.cost + costs.REJOINED_BLIND
        if step.silent and hypothesis.mode == LOST and hypothesis.anomaly and self.within_limit(cost):
            ply = hypothesis.ply.with_anomaly(hypothesis.anomaly)
            self.successors.append(
                Hypothesis(
                    ply, cost, hypothesis.doubts, suspect=hypothesis.suspect, note=costs.REJOINED_BLIND
                )
            )
