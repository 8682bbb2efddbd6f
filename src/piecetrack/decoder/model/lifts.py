"""What it may mean, for any sensor, that a hand lifts a piece."""

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.hypothesis import STRAYED, TURNING, UNDECIDED, Hand, Hypothesis, Successors
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.landings import Landings
from piecetrack.decoder.model.moves import Moves, share_a_move
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.model.takebacks import Takebacks
from piecetrack.decoder.steps import LONGEST_REST_MS, TOUCH, Step
from piecetrack.games.protocol import EMPTY

_MAX_HELD = 4
"""A capturer and its victim, for each player. On pads, where any touch may be a lift, it is one fewer."""


class Lifts:
    """Adds to `out` the successors in which a piece is lifted from the step's cell."""

    def __init__(
        self, sensor: SensorModel, moves: Moves, takebacks: Takebacks, landings: Landings, layout: Layout
    ) -> None:
        self._costs = sensor.costs
        self._moves = moves
        self._takebacks = takebacks
        self._landings = landings
        self._neighbours = layout.neighbours

    def lift(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, bit, node = self._costs, step.cell, step.changed, old.ply.node
        for hand in old.hands:
            if hand.resting and hand.at == cell:
                return self._lift_again(old, hand, step, out)
        if node.board[cell] == EMPTY:
            return self._lift_from_empty_cell(old, step, out)
        for hand in old.hands:
            if hand.origin == cell:  # on pads, it may have been let go, and now be taken hold of again
                if step.kind != TOUCH or hand.resting:
                    return None
                old = old.copy()
                self._moves.drop(old, hand, step)
        if old.owed & bit:
            new = old.paying(costs.turning, *self._moves.follow_up(step))
            new.hands += (Hand(cell, step, cell, step, estimates.SAME_MOVE, purpose=TURNING),)
            out.add(new)
        self._pick_up(old, step, out)
        is_last = node.action and node.action.targets & bit and out.allows(old, costs.takeback_again)
        if is_last and (undone := self._takebacks.undo(old, cell, step)):
            out.add(undone)
        for hand in old.hands:
            if hand.origin == OFF and hand.resting:  # its landing was read before its lift
                new = old.paying(costs.follow[step.gap_bin], costs.swapped)
                landed = hand._replace(origin=cell)
                new.replace_hand(hand, landed)
                self._landings.complete(new, landed, step, out)
        return None

    def _lift_from_empty_cell(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """The game has no piece there: it is a captured one, a false reading, or that of the next cell."""
        bit, start = step.changed, self._moves.start(step)
        if (old.owed | old.ghosts) & bit:
            new = old.paying(
                *(self._moves.follow_up(step) if old.owed & bit else (start, self._costs.ghost_left))
            )
            new.owed, new.ghosts = old.owed & ~bit, old.ghosts & ~bit
            out.add(new)
        for origin in (
            cells_in(self._neighbours[step.cell] & old.unseated & ~old.handled) if old.ghosts & bit else ()
        ):
            new = old.copy()
            new.ghosts &= ~bit
            new.hands += (Hand(origin, step, step.cell, step, start + estimates.OWN_PIECE),)
            out.add(new)

    def _pick_up(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, node = self._costs, step.cell, old.ply.node
        new = old.copy()
        is_own = node.movers & step.changed
        estimate = self._moves.start(step) + (estimates.OWN_PIECE if is_own else estimates.OTHER_PIECE)
        held, is_shared = [], False
        for hand in old.hands:
            if share_a_move(node, hand, cell):
                estimate = min(estimate, costs.follow[step.gap_bin] + estimates.SAME_MOVE)
                is_shared = True
            elif hand.resting:
                new.pay(*(costs.overlooked,) * (hand.waited and not hand.underway))
            elif hand.origin == OFF or (step.kind == TOUCH and hand.waited):
                self._moves.drop(new, hand, step)
                continue
            elif hand.waited:
                raised = hand.estimate + estimates.OTHER_PIECE * (not hand.passed_over)
                new.replace_hand(hand, hand._replace(estimate=raised, passed_over=True))
                continue
            if hand.purpose == UNDECIDED and not hand.resting and not node.takeable >> hand.origin & 1:
                held.append(hand)
        if len(held) >= _MAX_HELD - (step.kind == TOUCH):
            if step.kind != TOUCH:
                return
            self._moves.drop(new, held[0], step)
        if (
            held
            and not is_shared
            and any(not (node.movers >> hand.origin ^ node.movers >> cell) & 1 for hand in held)
        ):
            estimate += estimates.ONE_TOO_MANY
        new.hands += (Hand(cell, step, cell, step, estimate),)
        out.add(new)

    def _lift_again(self, old: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        costs = self._costs
        new = old.paying((costs.follow if hand.underway else costs.dwell)[step.bin_since(hand.seen)])
        if hand.origin == OFF and hand.purpose == UNDECIDED:
            self._moves.drop(new, hand, step)
            out.add(new)
            return
        is_undecided = hand.purpose == UNDECIDED
        estimate = self._moves.start(hand.lift) + estimates.OWN_PIECE if is_undecided else estimates.DECIDED
        lifted = hand._replace(seen=step, resting=False, underway=False, waited=False, estimate=estimate)
        if hand.underway:
            new.pay(*(costs.touched_down,) * is_undecided)
            lifted = lifted._replace(trail=hand.trail | step.changed * is_undecided)
        elif hand.slow or step.ms - hand.seen.ms <= LONGEST_REST_MS:
            new.pay(costs.crossed if hand.slow else costs.rested)
            lifted = lifted._replace(trail=hand.trail | step.changed, slow=True)
        else:
            new.pay(costs.stray, *(self._moves.start(hand.lift),) * is_undecided)
            lifted = lifted._replace(purpose=hand.purpose or STRAYED, trail=0, estimate=estimates.DECIDED)
        new.replace_hand(hand, lifted)
        out.add(new)
