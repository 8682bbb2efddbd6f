"""The things that a hand does, for any sensor: lift a piece, put one down, and cross a cell with one."""

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.hypothesis import STRAYED, TURNING, UNDECIDED, UNDONE, Hand, Hypothesis, Successors
from piecetrack.decoder.model.costs import Cost
from piecetrack.decoder.model.moves import UNDONE_ESTIMATE, Moves
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.ply import Anomaly
from piecetrack.decoder.steps import BLIP, TOUCH, Step
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY, Action

_MAX_HELD = 3
"""A capturer, its victim and the reply."""
_LONGEST_REST_MS = 750
"""A piece that stays no longer than this may be sliding."""

# Estimates of what a piece in hand will cost, beyond the timing of its lift.
_OWN_PIECE, _OTHER_PIECE, _SAME_MOVE, _ONE_TOO_MANY = 1.5, 3.0, 0.7, 3.0
_HALF_MADE, _EARLY_REPLY, _WAITED = 1.5, 6.0, 4.0


class Hands:
    """Each public method adds to `out` the successors in which a hand did that on the step's cell."""

    def __init__(self, sensor: SensorModel, moves: Moves, layout: Layout) -> None:
        self._sensor = sensor
        self._costs = sensor.costs
        self._moves = moves
        self._neighbours = layout.neighbours
        self._beside = layout.beside

    def lift(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, bit, node = self._costs, step.cell, step.changed, old.ply.node
        for hand in old.hands:
            if hand.resting and hand.at == cell:
                return self._lift_again(old, hand, step, out)
        if node.board[cell] == EMPTY:
            if (old.owed | old.ghosts) & bit:
                paid = (
                    (costs.follow[step.gap_bin],)
                    if old.owed & bit
                    else (self._moves.start(step), costs.ghost_left)
                )
                new = old.paying(*paid)
                new.owed, new.ghosts = old.owed & ~bit, old.ghosts & ~bit
                out.add(new)
            if old.ghosts & bit:
                self._lift_beside(old, step, out)
            return None
        for hand in old.hands:
            if hand.origin == cell:  # on pads, it may have been let go, and now be taken hold of again
                if step.kind != TOUCH or hand.resting:
                    return None
                old = old.copy()
                self._moves.drop(old, hand, step)
        if old.owed & bit:
            new = old.paying(costs.turning, costs.follow[step.gap_bin])
            new.hands += (Hand(cell, step, cell, step, 0.5, purpose=TURNING),)
            out.add(new)
        self._pick_up(old, step, out)
        if node.action and node.action.targets & bit and out.allows(old, costs.takeback_again):
            if undone := self._moves.undo(old, cell, step):
                out.add(undone)
        for hand in old.hands:
            if hand.origin == OFF and hand.resting:  # its landing was read before its lift
                new = old.paying(costs.follow[step.gap_bin], costs.swapped)
                landed = hand._replace(origin=cell)
                new.replace_hand(hand, landed)
                self._complete(new, landed, step, out)
        return None

    def _lift_beside(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """Lift a piece that was being read on this cell, though it stands on the next."""
        for origin in cells_in(self._neighbours[step.cell] & old.unseated & ~old.handled):
            new = old.copy()
            new.ghosts &= ~step.changed
            estimate = self._moves.start(step) + _OWN_PIECE
            new.hands += (Hand(origin, step, step.cell, step, estimate),)
            out.add(new)

    def _pick_up(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, node = self._costs, step.cell, old.ply.node
        new = old.copy()
        estimate = self._moves.start(step) + (_OWN_PIECE if node.movers & step.changed else _OTHER_PIECE)
        if old.hands or node.takeable:
            held = []
            for hand in old.hands:
                if _share_a_move(node, hand, cell):
                    estimate = min(estimate, costs.follow[step.gap_bin] + _SAME_MOVE)
                elif hand.resting:
                    new.pay(*(costs.overlooked,) * (hand.waited and not hand.underway))
                elif hand.origin == OFF or (step.kind == TOUCH and hand.waited):
                    self._moves.drop(new, hand, step)
                    continue
                elif hand.waited and not hand.passed_over:
                    new.replace_hand(
                        hand, hand._replace(estimate=hand.estimate + _OTHER_PIECE, passed_over=True)
                    )
                    continue
                if hand.purpose == UNDECIDED and not hand.resting and not node.takeable >> hand.origin & 1:
                    held.append(hand)
            if len(held) >= _MAX_HELD:
                if step.kind != TOUCH:
                    return
                self._moves.drop(new, held[0], step)
            elif estimate > costs.follow[step.gap_bin] + _SAME_MOVE and held:
                same_side = any(not (node.movers >> hand.origin ^ node.movers >> cell) & 1 for hand in held)
                estimate += _ONE_TOO_MANY * same_side
        new.hands += (Hand(cell, step, cell, step, estimate),)
        out.add(new)

    def _lift_again(self, old: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        costs = self._costs
        new = old.paying((costs.follow if hand.underway else costs.dwell)[step.bin_since(hand.seen)])
        if hand.origin == OFF and hand.purpose == UNDECIDED:
            self._moves.drop(new, hand, step)
            out.add(new)
            return
        lifted = hand._replace(
            seen=step, resting=False, underway=False, waited=False, estimate=UNDONE_ESTIMATE
        )
        if hand.purpose == UNDECIDED:
            if hand.underway or step.ms - hand.seen.ms <= _LONGEST_REST_MS:
                new.pay(costs.touched_down if hand.underway else costs.rested)
                estimate = min(hand.estimate, self._moves.start(hand.lift) + _OWN_PIECE)
                lifted = lifted._replace(trail=hand.trail | step.changed, estimate=estimate)
            else:
                new.pay(self._moves.start(hand.lift), costs.stray)
                lifted = lifted._replace(purpose=STRAYED, trail=0)
        elif not hand.underway:
            new.pay(costs.rested if step.ms - hand.seen.ms <= _LONGEST_REST_MS else costs.stray)
        new.replace_hand(hand, lifted)
        out.add(new)

    def place(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, bit, node = self._costs, step.cell, step.changed, old.ply.node
        is_vacant = node.board[cell] == EMPTY
        since = None
        for hand in old.hands:
            if hand.resting and hand.at == cell:
                return
            if hand.origin == cell:
                is_vacant = True
            if (
                hand.origin == cell
                or hand.underway
                or (hand.origin != OFF and node.takeable >> hand.origin & 1)
            ):
                since = hand.seen
        length = self._sensor.touch_length(costs.placing if is_vacant else costs.pushing, step)
        for hand in reversed(old.hands):
            if hand.resting:
                continue
            if hand.origin == cell:
                self._put_back(old.paying(*length), hand, step, out)
                may_be_beside = step.kind != TOUCH and out.allows(old, costs.misplaced + costs.move + 3)
                if not (
                    node.movers & bit and (node.takeable or may_be_beside)
                ):  # a jump may end where it began
                    continue
            waited = step.bin_since(since if since and since.ms > hand.seen.ms else hand.seen)
            slides = hand.trail and (hand.at == cell or self._neighbours[cell] >> hand.at & 1)
            sets_off = step.glided and not hand.trail and self._neighbours[cell] >> hand.at & 1
            table = (
                costs.glide if slides or sets_off else costs.away if hand.purpose == TURNING else costs.carry
            )
            new = old.paying(table[waited], *length, *(costs.crossed,) * sets_off)
            landed = Hand(hand.origin, hand.lift, cell, step, hand.estimate, True, hand.trail, hand.purpose)
            new.replace_hand(hand, landed)
            self._land(new, landed, is_vacant, step, out)
        self._place_unlifted(old.paying(*length) if length else old, is_vacant, step, out)

    def _put_back(self, new: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        costs, kind = self._costs, new.ply.node.board[hand.origin]
        waited = step.bin_since(hand.seen)
        if hand.purpose in (STRAYED, UNDONE) and hand.at != hand.origin:
            new.pay(costs.returned, (costs.glide if hand.trail else costs.carry)[waited])
        else:
            new.pay(costs.away[waited])
        new.replace_hand(hand)
        if hand.purpose == UNDECIDED:
            self._moves.adjust(new, hand, step.ms)
            if any(
                not other.resting and other.purpose == UNDECIDED and not other.waited for other in new.hands
            ):
                new.pay(*(costs.two_hands,) * (step.kind != TOUCH))
        if hand.purpose != UNDONE:
            new.pay(*self._sensor.misread(hand._replace(seen=step), kind, kind, step))
        new.unseated &= ~step.changed
        new.ghosts &= ~step.changed
        out.add(new)

    def _land(self, new: Hypothesis, hand: Hand, is_vacant: bool, step: Step, out: Successors) -> None:
        """Add what a piece that has just been put down may have done."""
        costs, node, cell = self._costs, new.ply.node, step.cell
        is_legal, estimate = self._complete(new, hand, step, out)
        if is_vacant and estimate is not None:
            underway = new.paying(costs.underway)
            if not is_legal:  # the other pieces in hand are probably part of it
                underway.hands = tuple(
                    other if other is hand else other._replace(estimate=min(other.estimate, _HALF_MADE))
                    for other in new.hands
                )
            self._rest(underway, hand._replace(estimate=estimate, underway=True), hand, out)
        if node.position.passing and hand.origin != OFF and not is_legal:
            if passed := self._moves.passed(new, step.changed, step):
                self._complete(passed, hand, step, out)
        room = out.room(new) - self._moves.unpaid_start(new)
        may_be_beside = room >= costs.misplaced + costs.move
        if is_legal and not may_be_beside:
            return
        is_back = hand.origin == cell
        if is_vacant and not (is_legal or is_back):
            self._rest_astray(new, hand, step, out)
        if hand.origin == OFF or node.shown_result:
            return
        if is_vacant and step.kind != TOUCH and may_be_beside:
            self._land_beside(new, hand, step, out)
        cheapest = costs.illegal_again if node.after_illegal_move else costs.oversight
        if not (is_legal or is_back) and room >= cheapest:
            for action in node.position.illegal_actions(hand.origin, cell):
                prior = cheapest if action.oversight or node.after_illegal_move else costs.illegal
                is_in_turn = node.movers >> hand.origin & 1
                self._play(new if is_in_turn else new.paying(costs.out_of_turn), action, prior, step, out)

    def _complete(
        self, new: Hypothesis, hand: Hand, step: Step, out: Successors
    ) -> tuple[bool, float | None]:
        """Play each move and gesture that takes a piece to where it rests.

        Returns whether a move does, and the hand's estimate if the piece may be part of something longer.
        """
        costs, node, estimate = self._costs, new.ply.node, None
        actions = self._moves.actions_to(new, hand.origin, hand.at)
        for action in actions:
            self._play(new, action, self._moves.prior(action), step, out)
            if len(action.carries) > 1:
                estimate = hand.estimate + _HALF_MADE
        if hand.origin == OFF or node.shown_result:
            return bool(actions), None
        if node.takeable and node.movers >> hand.origin & 1:
            if any(action.stops >> hand.at & 1 for action in node.actions_from(hand.origin)):
                estimate = hand.estimate + _SAME_MOVE
        for gesture in node.position.result_gestures(1 << hand.origin, hand.at):
            if estimate is None:
                estimate = self._moves.start(hand.lift) + costs.result - _HALF_MADE
            if not gesture.origins & ~new.handled & ~self._sensor.silent(new, step):
                self._play(new, gesture, costs.result, step, out)
        return bool(actions), estimate

    def _play(self, old: Hypothesis, action: Action, prior: Cost, step: Step, out: Successors) -> None:
        if new := self._moves.play(old, action, step, out, prior):
            if not new.hands:
                return out.add(new)
            for settled in self._moves.with_replies(new, step, out):
                out.add(settled)
        return None

    @staticmethod
    def _rest(new: Hypothesis, resting: Hand, hand: Hand, out: Successors) -> None:
        new.replace_hand(hand, resting)
        out.add(new)

    def _rest_astray(self, old: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        costs, node = self._costs, old.ply.node
        others = [other for other in old.hands if other is not hand]
        start = self._moves.start(hand.lift) if hand.purpose == UNDECIDED else 0.0
        new, estimate = old.paying(costs.rests), start + costs.stray
        if hand.origin != OFF:
            kind = node.board[hand.origin]
            new.pay(*self._sensor.misread(hand, kind, kind, step))
            if others and not node.movers >> hand.origin & 1:
                estimate = start + _EARLY_REPLY
                is_victim = any(_share_a_move(node, other, hand.origin) for other in others)
                if is_victim and self._neighbours[hand.origin] & step.changed:
                    aside = hand._replace(estimate=hand.estimate + costs.pushed_aside, underway=True)
                    self._rest(old.copy(), aside, hand, out)
        self._rest(new, hand._replace(estimate=estimate), hand, out)

    def _land_beside(self, old: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        """Play the moves that put a piece next to the cell that reads it."""
        costs, node, cell = self._costs, old.ply.node, step.cell
        for action in node.actions_from(hand.origin) if node.movers >> hand.origin & 1 else ():
            target = action.carries[0][1]
            if len(action.carries) > 1 or not self._neighbours[cell] & action.targets & ~step.filled:
                continue
            new = old.paying(
                costs.misplaced if self._beside[cell] & action.targets else costs.misplaced_diagonally
            )
            new.replace_hand(hand, hand._replace(at=target))
            if played := self._moves.play(new, action, step, out, costs.move):
                played.unseated |= action.targets
                played.ghosts |= step.changed
                cells = action.origins | action.targets | step.changed
                played.ply.misplaced += (
                    Anomaly(step.ms, cells, costs.unconfirmed.reason, "misplaced-piece"),
                )
                for settled in self._moves.with_replies(played, step, out):
                    out.add(settled)

    def _place_unlifted(self, old: Hypothesis, is_vacant: bool, step: Step, out: Successors) -> None:
        """Add the successors in which no piece that was read to leave has landed."""
        costs, cell, bit, node = self._costs, step.cell, step.changed, old.ply.node
        start, last = self._moves.start(step), node.action
        if node.has_entries and is_vacant:
            self._enter(old, step, out)
        silent = self._sensor.silent(old, step)
        origins = silent & node.movers
        room = out.room(old) - self._moves.unpaid_start(old)
        if room >= start + costs.move + (costs.maybe_dead if step.kind == TOUCH else costs.unlifted):
            origins |= node.position.sources(cell)
        for origin in cells_in(origins & ~old.handled & ~bit if origins else 0):
            if self._moves.actions_to(old, origin, cell) or (
                silent >> origin & 1 and node.position.result_gestures(1 << origin, cell)
            ):
                new = old.copy()
                self._sensor.lift_unread(new, origin, step)
                hand = Hand(origin, step, cell, step, start + _OWN_PIECE, True)
                new.hands += (hand,)
                self._land(new, hand, is_vacant, step, out)
        if last and last.origins & bit and (target := last.targets & silent):
            lifted = old.copy()
            self._sensor.lift_unread(lifted, target.bit_length() - 1, step)
            if undone := self._moves.undo(lifted, target.bit_length() - 1, step):
                for hand in undone.hands:
                    if hand.origin == cell:
                        self._put_back(undone.copy(), hand, step, out)
        if not is_vacant or room < costs.pushed_aside:
            return
        if self.is_pushed_aside(old, step):
            new = old.paying(costs.pushed_aside, costs.follow[step.gap_bin])
            new.owed |= self._sensor.sees_position << cell
            out.add(new)
        is_possible = step.kind != TOUCH and room >= start + costs.noise
        if is_possible and not any(hand.origin == OFF for hand in old.hands):
            new = old.paying(costs.rests)
            new.hands += (Hand(OFF, step, cell, step, start + costs.noise, True),)
            out.add(new)

    def is_pushed_aside(self, old: Hypothesis, step: Step) -> bool:
        """Whether the step's cell may be reading the victim of a capture that has just been made."""
        last = old.ply.node.action
        if not (last and last.taken) or step.ms - old.ply.done_ms > step.silence_ms:
            return False
        return any(self._neighbours[victim] & step.changed for victim in last.taken)

    def _enter(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """Play a new piece, for the side to move or after a pass."""
        new = old.copy()
        for hand in old.hands:
            if hand.origin == OFF:
                (self._moves.abandon if hand.resting else self._moves.drop)(new, hand, step)
        hand = Hand(OFF, step, step.cell, step, 0.0, True)
        new.hands += (hand,)
        self._complete(new, hand, step, out)
        if new.ply.node.position.passing and (passed := self._moves.passed(new, step.changed, step)):
            self._complete(passed, hand, step, out)

    def cross(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, node = self._costs, step.cell, old.ply.node
        near = self._neighbours[cell] | step.changed
        length = self._sensor.touch_length(costs.crossing, step)
        for hand in old.hands:
            if hand.resting or (step.kind == TOUCH and hand.at == cell):
                continue
            waited = step.bin_since(hand.seen)
            if near >> hand.at & 1:
                is_slide = hand.trail or step.kind == TOUCH
                new = old.paying(costs.crossed, (costs.glide if is_slide else costs.carry)[waited], *length)
            else:
                new = old.paying(costs.hopped, costs.carry[waited], *length)
            stays = step.kind == TOUCH and not step.glides
            estimate = hand.estimate + _WAITED * stays
            crossed = Hand(
                hand.origin, hand.lift, cell, step, estimate, False, hand.trail | step.changed, hand.purpose
            )
            new.replace_hand(hand, crossed)
            out.add(new)
        for origin in cells_in(self._sensor.silent(old, step) & node.movers & ~old.handled & ~step.changed):
            if near >> origin & 1 or (step.kind == BLIP and self._moves.actions_to(old, origin, cell)):
                new = old.paying(costs.crossed if near >> origin & 1 else costs.hopped, *length)
                self._sensor.lift_unread(new, origin, step)
                estimate = self._moves.start(step) + _OWN_PIECE
                new.hands += (Hand(origin, step, cell, step, estimate, trail=step.changed),)
                out.add(new)
        if node.has_entries and not any(hand.origin == OFF for hand in old.hands):
            new = old.paying(costs.hopped, *length)
            estimate = self._moves.start(step) + costs.entry
            new.hands += (Hand(OFF, step, cell, step, estimate, trail=step.changed),)
            out.add(new)

    def hold(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """On pads: a piece in hand is tried on a cell without being let go, or is gripped anew."""
        costs, moves, cell = self._costs, self._moves, step.cell
        for hand in old.hands:
            if hand.resting or hand.origin == OFF:
                continue
            waited = step.bin_since(hand.seen)
            if hand.at == cell:
                new = old.paying(costs.regripped, costs.away[waited], costs.gripping[step.contact])
                new.replace_hand(hand, hand._replace(seen=step, waited=False))
                out.add(new)
            elif old.ply.node.board[cell] == EMPTY and out.allows(old, costs.tried + costs.move):
                slides = step.glided and self._neighbours[cell] >> hand.at & 1
                new = old.paying((costs.glide if slides else costs.carry)[waited], costs.trying[step.contact])
                is_legal = moves.actions_to(old, hand.origin, cell)
                new.pay(*((costs.tried, costs.move) if is_legal else (costs.stray,)))
                new.pay(*(moves.start(hand.lift),) * (hand.purpose == UNDECIDED))
                new.replace_hand(
                    hand, Hand(hand.origin, hand.lift, cell, step, UNDONE_ESTIMATE, purpose=STRAYED)
                )
                out.add(new)

    def wait(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """Nothing happened for a while, so the pieces in hand are less likely to be making a move."""
        new = old.copy()
        adjusted = old.copy()
        is_underway = any(hand.underway for hand in old.hands)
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
                if hand.origin != OFF and hand.purpose == UNDECIDED:
                    estimate = max(estimate, self._moves.start(hand.lift) + self._costs.stray)
            elif hand.purpose != UNDECIDED or is_underway:
                estimate += _HALF_MADE
            elif self._sensor.sees_position or hand.at != hand.origin:
                estimate += _WAITED
            else:  # on pads, it was probably only adjusted
                paid = adjusted.paid
                self._moves.adjust(adjusted, hand, hand.seen.ms)
                estimate = adjusted.paid - paid
            new.replace_hand(hand, hand._replace(estimate=estimate, waited=True))
        out.add(new)


def _share_a_move(node: Node, hand: Hand, cell: int) -> bool:
    """Whether one move or gesture handles both the piece in this hand and the piece on this cell."""
    if hand.origin == OFF:
        return False
    if node.takeable >> cell & node.takeable >> hand.origin & 1:
        return True
    both = 1 << hand.origin | 1 << cell
    for origin in cells_in(both & node.movers):
        for action in node.actions_from(origin):
            if action.cells & both == both:
                return True
    return hand.underway and any(
        gesture.cells & both == both for gesture in node.position.result_gestures(1 << hand.origin, hand.at)
    )
