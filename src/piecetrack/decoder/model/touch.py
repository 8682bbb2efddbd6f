"""Evidence from touch pads: nothing shows where pieces stand, only the order in which hands visit cells.

A touch on a piece is free while it may yet begin a move, and is paid for as an adjustment once it can't.
"""

from piecetrack.core.layout import cells_in
from piecetrack.decoder import costs
from piecetrack.decoder.hypothesis import CLEARING, LOST, Anomaly, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence, occupied, turned_price
from piecetrack.decoder.model.touch_moves import Contact
from piecetrack.decoder.start_positions import differences
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import EMPTY

_HALF_SET_UP = 24
"""A trace may begin with some pieces standing, so this many starting squares may go untouched."""


class TouchEvidence(Evidence):
    sees_position = False

    def first_lines(self, state: bytes, ms: int) -> list[Hypothesis]:
        playing = [
            Hypothesis(Ply(None, root, ms, ms), turned_price(root), frozenset()) for root in self.start_nodes
        ]
        setting_up = [
            Hypothesis(line.ply, line.cost + costs.CLEARING, frozenset(), home, mode=CLEARING)
            for line, home in zip(playing, self.homes.values(), strict=True)
        ]
        return playing + setting_up

    def disagreement(self, line: Hypothesis, step: Step) -> int:
        return line.since.cells if line.since else self.loose_ends(line, step)

    def blamed(self, line: Hypothesis) -> int:
        return line.suspect

    def loose_ends(self, line: Hypothesis, step: Step) -> int:
        """A piece that was last put on an empty cell, and where it came from."""
        board = line.ply.node.board
        touches = sorted(cells_in(line.overdue & ~step.flickering), key=step.when.__getitem__)
        pieces = [cell for cell in touches if board[cell] != EMPTY]
        return 1 << pieces[-1] | 1 << touches[-1] if pieces and pieces[-1] != touches[-1] else 0

    def debt(self, line: Hypothesis, step: Step) -> float:
        if line.mode >= CLEARING:
            return costs.NEVER_SEEN if line.wrong and not line.ply.node.shown else 0.0
        if not line.overdue:
            return 0.0
        return costs.NEVER_SEEN * self.loose_ends(line, step).bit_count()

    def _follow(self, line: Hypothesis, step: Step) -> None:
        if step.changed:
            Contact(self, line, step).touch(step.edges[0].cell)
        elif line.wrong or line.excused or step.stored:
            Contact(self, line, step).pause()
        elif self.affords(line.cost):
            self.offers.append(line)

    def _drifted(
        self, line: Hypothesis, step: Step, cost: float, mode: int, since: Anomaly | None
    ) -> Hypothesis:
        """Its `wrong` cells are those that setting up again must still touch, and `excused` those it may."""
        node = line.ply.node
        untouched, standing = line.wrong, line.excused
        if line.mode < CLEARING:
            untouched = differences(node.board, self._starts[node.rotation]) & ~line.overdue
            standing = occupied(node.board)
        if step.changed & ~step.brief & ~step.flickering:
            if mode == LOST:
                cost += costs.STILL_LOST
            elif step.changed & untouched:
                cost += costs.PICKED_UP
            elif step.changed & standing:
                cost += costs.CLEARED
            elif step.changed & self.homes[node.rotation] or node.board[step.edges[0].cell] != EMPTY:
                cost += costs.CLEARED_BY_TOUCH
            else:
                cost += costs.CLEARED_ODDLY
        keep = ~step.changed
        return Hypothesis(
            line.ply,
            cost,
            line.doubts,
            untouched & keep,
            0,
            standing & keep,
            line.suspect & keep,
            mode,
            None,
            since,
        )

    def _drift(self, line: Hypothesis, step: Step) -> None:
        """Pads can't confirm a position, so after each pause the moves that follow must."""
        completes = line.wrong and not line.wrong & ~step.changed
        line = self._stay_adrift(line, step)
        if step.silent or completes:
            half_set_up = not line.ply.node.action and line.wrong.bit_count() <= _HALF_SET_UP
            most = 1 if half_set_up else 8
            cost = line.cost + costs.NOT_CLEARED * min(line.wrong.bit_count(), most)
            for root in self.start_nodes:
                self._begin(line, step, root, cost)
        cost = line.cost + costs.REJOINED_BLIND
        if step.silent and line.mode == LOST and line.since and self.affords(cost):
            ply = line.ply.troubled(line.since)
            self.offers.append(
                Hypothesis(ply, cost, line.doubts, suspect=line.suspect, note=costs.REJOINED_BLIND)
            )
