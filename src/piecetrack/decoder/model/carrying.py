"""What a hand does with a piece between its lift and its landing: cross a cell, try one, or wait."""

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.hypothesis import STRAYED, TURNING, UNDECIDED, Hand, Hypothesis, Successors
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.moves import Moves
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.steps import BLIP, TOUCH, Step
from piecetrack.games.protocol import EMPTY

_LONG_CONTACT = 4
"""The first bin of `Step.contact` that is clearly longer than usual."""


class Carrying:
    """Each method adds to `out` the successors in which a hand did that at the step."""

    def __init__(self, sensor: SensorModel, moves: Moves, layout: Layout) -> None:
        self._sensor = sensor
        self._costs = sensor.costs
        self._moves = moves
        self._neighbours = layout.neighbours

    def cross(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, node, is_touch = self._costs, step.cell, old.ply.node, step.kind == TOUCH
        near = self._neighbours[cell] | step.changed
        length = self._sensor.touch_length(costs.crossing, step)
        is_long = is_touch and step.contact >= _LONG_CONTACT
        for hand in old.hands:
            if hand.resting or (is_touch and (hand.at == cell or (hand.origin == OFF and not step.glides))):
                continue
            if is_touch and node.has_entries and hand.origin != OFF and not node.movers >> hand.origin & 1:
                continue  # a piece that can't move is not slid about
            waited = step.bin_since(hand.seen)
            lingers = self._sensor.touch_length(costs.trying, step) if hand.slow and is_long else length
            if near >> hand.at & 1:
                new = old.paying(
                    costs.crossed, (costs.glide if hand.trail or is_touch else costs.carry)[waited], *lingers
                )
            else:
                new = old.paying(costs.hopped, costs.carry[waited], *length)
            estimate = hand.estimate + estimates.WAITED * (is_touch and not (step.glides or is_long))
            trail, slow = hand.trail | step.changed, hand.slow or is_long
            new.replace_hand(
                hand, Hand(hand.origin, hand.lift, cell, step, estimate, False, trail, hand.purpose, slow)
            )
            out.add(new)
        for origin in cells_in(self._sensor.silent(old, step) & node.movers & ~old.handled & ~step.changed):
            if near >> origin & 1 or (step.kind == BLIP and self._moves.actions_to(old, origin, cell)):
                new = old.paying(costs.crossed if near >> origin & 1 else costs.hopped, *length)
                self._sensor.lift_unread(new, origin, step)
                estimate = self._moves.start(step) + estimates.OWN_PIECE
                new.hands += (Hand(origin, step, cell, step, estimate, trail=step.changed),)
                out.add(new)
        if node.has_entries and not any(hand.origin == OFF for hand in old.hands):
            new = old.paying(
                costs.hopped, *min(length, self._sensor.touch_length(costs.trying, step), key=sum)
            )
            estimate = self._moves.start(step) + costs.entry
            new.hands += (Hand(OFF, step, cell, step, estimate, trail=step.changed),)
            out.add(new)

    def hold(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """On pads: a piece in hand touches a cell without being let go, or is gripped anew."""
        costs, moves, cell = self._costs, self._moves, step.cell
        if old.ply.node.entries(step.changed) and all(hand.origin != OFF for hand in old.hands):
            new = old.paying(moves.start(step), costs.tried, costs.entry, costs.trying[step.contact])
            new.hands += (Hand(OFF, step, cell, step, estimates.DECIDED, purpose=STRAYED),)
            out.add(new)
        for hand in old.hands:
            if hand.resting or hand.origin == OFF:
                continue
            if hand.at == cell:
                new = old.paying(
                    costs.regripped, costs.away[step.bin_since(hand.seen)], costs.gripping[step.contact]
                )
                new.replace_hand(hand, hand._replace(seen=step, waited=False))
                out.add(new)
            elif old.ply.node.takeable and self._is_stop(old, hand, cell):
                new = old.paying(*moves.travel(hand, step), costs.touched_down, costs.placing[step.contact])
                new.replace_hand(hand, hand._replace(at=cell, seen=step, waited=False))
                out.add(new)
            elif old.ply.node.board[cell] == EMPTY and out.allows(old, costs.tried + costs.move):
                new = old.paying(*moves.travel(hand, step), costs.trying[step.contact])
                is_legal = moves.actions_to(old, hand.origin, cell)
                new.pay(*((costs.tried, costs.move) if is_legal else (costs.stray,)))
                new.pay(*(moves.start(hand.lift),) * (hand.purpose == UNDECIDED))
                new.replace_hand(
                    hand, Hand(hand.origin, hand.lift, cell, step, estimates.DECIDED, purpose=STRAYED)
                )
                out.add(new)

    @staticmethod
    def _is_stop(old: Hypothesis, hand: Hand, cell: int) -> bool:
        node = old.ply.node
        actions = node.actions_from(hand.origin) if node.movers >> hand.origin & 1 else ()
        return any(action.stops >> cell & 1 for action in actions)

    def wait(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """Nothing happened for a while, so the pieces in hand are less likely to be making a move."""
        new, adjusted = old.copy(), old.copy()
        is_underway = any(hand.underway for hand in old.hands)
        for hand in old.hands if step.faint else ():
            if not hand.resting and self._sensor.felt(hand.origin, hand.seen.ms, step):
                put_back = old.copy()
                self._moves.drop(put_back, hand, step)
                self.wait(put_back, step, out)
        for hand in old.hands:
            if hand.waited:
                continue
            is_released = hand.purpose == TURNING and not self._sensor.sees_position
            if not hand.resting and (hand.origin == OFF or is_released):
                self._moves.drop(new, hand, step)
                continue
            estimate = hand.estimate
            if hand.resting and not hand.underway:
                new.pay(self._costs.still_rests)
                if hand.origin != OFF:
                    start = self._moves.start(hand.lift) if hand.purpose == UNDECIDED else 0.0
                    estimate = max(estimate, start + self._costs.stray)
            elif is_underway and not hand.resting:
                estimate += estimates.SAME_MOVE
            elif hand.underway:
                estimate += estimates.OTHER_PIECE
            elif self._sensor.sees_position or hand.at != hand.origin or hand.purpose != UNDECIDED:
                estimate += estimates.WAITED + estimates.HALF_MADE * bool(hand.trail)
            else:  # on pads, it was probably only adjusted
                paid = adjusted.paid
                self._moves.adjust(adjusted, hand, hand.seen.ms)
                estimate = adjusted.paid - paid + self._costs.only_touched
            new.replace_hand(hand, hand._replace(estimate=estimate, waited=True))
        for hand in new.hands if step.faint else ():
            if not hand.resting and (felt := self._sensor.overlooked(new.unseated, hand.seen.ms, step)):
                least = self._moves.start(hand.lift) + estimates.OWN_PIECE + estimates.WAITED
                estimate = max(hand.estimate, least + min(felt[0], estimates.HOVERING))
                new.replace_hand(hand, hand._replace(estimate=estimate))
        out.add(new)
