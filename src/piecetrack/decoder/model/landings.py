"""What it may mean, for any sensor, that a hand puts a piece down."""

from collections.abc import Sequence

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.doubts import MISREAD_ODDS, without_misread
from piecetrack.decoder.hypothesis import STRAYED, UNDECIDED, UNDONE, Hand, Hypothesis, Successors
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.moves import Moves, share_a_move
from piecetrack.decoder.model.passes import after_pass
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.model.takebacks import Takebacks
from piecetrack.decoder.ply import Anomaly
from piecetrack.decoder.steps import NUDGE_MS, TOUCH, Step
from piecetrack.games.protocol import EMPTY, Action


class Landings:
    """Adds to `out` the successors in which a piece is put on the step's cell."""

    def __init__(self, sensor: SensorModel, moves: Moves, takebacks: Takebacks, layout: Layout) -> None:
        self._sensor = sensor
        self._costs = sensor.costs
        self._moves = moves
        self._takebacks = takebacks
        self._neighbours = layout.neighbours
        self._beside = layout.beside

    def place(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell, node = self._costs, step.cell, old.ply.node
        is_vacant = node.board[cell] == EMPTY
        made_way = None
        for hand in old.hands:
            if hand.resting and hand.at == cell:
                return
            is_vacant = is_vacant or hand.origin == cell
            if (
                hand.origin == cell
                or hand.underway
                or (hand.origin != OFF and node.takeable >> hand.origin & 1)
            ):
                made_way = hand.seen
        length = self._sensor.touch_length(costs.placing if is_vacant else costs.pushing, step)
        # The likeliest hands go first, since they lower the limit for the rest.
        for hand in (
            old.hands if len(old.hands) < 2 else sorted(old.hands, key=lambda each: each.origin == cell)
        ):
            is_nudged = self._neighbours[cell] >> hand.at & 1 and (step.kind != TOUCH or step.gap <= NUDGE_MS)
            if hand.resting or (hand.origin == OFF and hand.trail and not is_nudged):
                continue
            if hand.origin == cell:
                if hand.purpose != UNDECIDED or out.allows(
                    old, old.estimate() - old.paid + estimates.OTHER_PIECE
                ):
                    self._put_back(old.paying(*length), hand, step, out)
                # A jump may end where it began, and a piece may be read there from the next cell.
                may_be_beside = step.kind != TOUCH and out.allows(old, hand.estimate + costs.misplaced)
                if not (node.movers & step.changed and (node.takeable or may_be_beside)):
                    continue
            new = old.paying(*self._moves.travel(hand, step, made_way), *length)
            landed = Hand(
                hand.origin, hand.lift, cell, step, hand.estimate, True, hand.trail, hand.purpose, hand.slow
            )
            new.replace_hand(hand, landed)
            self._land(new, landed, is_vacant, step, out)
        self._place_unlifted(old.paying(*length) if length else old, is_vacant, step, out)

    def _put_back(self, new: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        costs, kind = self._costs, new.ply.node.board[hand.origin]
        if hand.purpose in (STRAYED, UNDONE) and hand.at != hand.origin:
            new.pay(costs.returned, *self._moves.travel(hand, step))
        else:
            new.pay(costs.away[step.bin_since(hand.seen)])
        new.replace_hand(hand)
        if hand.purpose == UNDECIDED:
            self._moves.adjust(new, hand, step.ms)
            is_busy = any(
                not (other.resting or other.waited) and other.purpose == UNDECIDED for other in new.hands
            )
            new.pay(*(costs.two_hands,) * (is_busy and step.kind != TOUCH))
            if hand.lift.cell != hand.origin:  # it was read beside its square, and has now been put right
                new.doubts = without_misread(new.doubts)
                new.ply = new.ply.without_stray(step.changed | hand.lift.changed)
        if hand.purpose != UNDONE:
            new.pay(*self._sensor.misread(hand._replace(seen=step), kind, kind, step))
        for other in new.hands if new.ply.node.movers & step.changed else ():
            if other.resting and not other.underway:  # there is no move now for it to answer
                estimate = max(other.estimate, self._moves.start(other.lift) + costs.stray)
                new.replace_hand(other, other._replace(estimate=estimate))
        new.unseated &= ~step.changed
        new.ghosts &= ~step.changed
        out.add(new)

    def _land(self, new: Hypothesis, hand: Hand, is_vacant: bool, step: Step, out: Successors) -> None:
        """Add what a piece that has just been put down may have done."""
        costs, node = self._costs, new.ply.node
        is_legal = self.complete(new, hand, step, out)
        is_back = hand.origin == step.cell
        if is_vacant and hand.slow:
            self._rest(new.copy(), hand, hand, out)
        may_have_passed = node.position.passing and hand.origin != OFF and not is_legal
        if may_have_passed and (passed := after_pass(self._sensor, new, step.changed, step, out)):
            self.complete(passed, hand, step, out)
        room = out.room(new) - self._moves.unpaid_start(new)
        if is_vacant and not (is_legal or is_back or hand.slow):
            self._rest_astray(new, hand, step, out)
        if hand.origin == OFF or node.shown_result:
            return
        if is_vacant and room >= costs.misplaced + costs.move:
            self._land_beside(new, hand, step, out)
        cheapest = costs.illegal_again if node.after_illegal_move else costs.oversight
        if room >= cheapest and not is_back and (not is_legal or len(new.hands) > 1):
            if not node.movers >> hand.origin & 1:
                new = new.paying(costs.out_of_turn if node.action else costs.wrong_side_first)
            for action in node.position.illegal_actions(hand.origin, step.cell):
                if action.oversight or not node.returns_to_start(action):  # that is setting up again
                    prior = cheapest if action.oversight or node.after_illegal_move else costs.illegal
                    self._play(new, action, prior, step, out)

    def complete(self, new: Hypothesis, hand: Hand, step: Step, out: Successors) -> bool:
        """Play, or begin, each move and gesture that takes a piece to where it rests. Is one a move?"""
        costs, node = self._costs, new.ply.node
        actions = self._moves.actions_to(new, hand.origin, hand.at)
        underway = None
        for action in actions:
            self._play(new, action, self._moves.prior(action), step, out)
            if len(action.carries) > 1:
                is_first = action.carries[0][0] == hand.origin or len(new.hands) > 1
                underway = costs.underway if is_first else costs.second_piece_first
        if hand.origin == OFF or node.shown_result:
            return bool(actions)
        may_jump_on = node.takeable and node.movers >> hand.origin & 1
        if may_jump_on and any(action.stops >> hand.at & 1 for action in node.actions_from(hand.origin)):
            underway = costs.underway
        is_vacant = node.board[hand.at] == EMPTY or any(other.origin == hand.at for other in new.hands)
        if underway is not None and is_vacant:
            resting = hand._replace(estimate=hand.estimate + estimates.HALF_MADE, underway=True)
            self._rest(new.paying(underway), resting, hand, out)
        if gestures := node.position.result_gestures(1 << hand.origin, hand.at):
            self._show_result(new, hand, gestures, is_vacant, step, out)
        return bool(actions)

    def _show_result(
        self,
        old: Hypothesis,
        hand: Hand,
        gestures: Sequence[Action],
        is_vacant: bool,
        step: Step,
        out: Successors,
    ) -> None:
        costs, cells, is_whole = self._costs, 0, False
        resting = sum(1 << other.origin for other in old.hands if other.resting and other.origin != OFF)
        for gesture in gestures:
            cells |= gesture.cells
            is_whole = is_whole or not gesture.origins & ~resting
            if not gesture.origins & ~old.handled & ~self._sensor.silent(old, step):
                self._play(old, gesture, costs.result, step, out)
        if is_vacant:
            new = old.paying(costs.underway)
            new.hands = tuple(
                other._replace(estimate=min(other.estimate, estimates.OTHER_PIECE))
                if other is not hand
                and other.origin != OFF
                and cells >> other.origin & 1
                and not other.resting
                else other
                for other in old.hands
            )
            estimate = self._moves.start(hand.lift) + costs.result
            estimate += estimates.WAITED if is_whole else -estimates.HALF_MADE
            self._rest(new, hand._replace(estimate=estimate, underway=True), hand, out)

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
            is_moving = any(other.origin != OFF and node.movers >> other.origin & 1 for other in others)
            if is_moving and not node.movers >> hand.origin & 1:
                estimate = start + estimates.EARLY_REPLY
                is_victim = any(share_a_move(node, other, hand.origin) for other in others)
                if is_victim and self._neighbours[hand.origin] & step.changed:
                    aside = hand._replace(estimate=hand.estimate + costs.pushed_aside, underway=True)
                    self._rest(old.copy(), aside, hand, out)
        self._rest(new, hand._replace(estimate=max(estimate, hand.estimate)), hand, out)

    def _land_beside(self, old: Hypothesis, hand: Hand, step: Step, out: Successors) -> None:
        """Play the moves that put a piece next to the cell that reads it."""
        costs, node, cell = self._costs, old.ply.node, step.cell
        for action in node.actions_from(hand.origin) if node.movers >> hand.origin & 1 else ():
            if len(action.carries) > 1 or not self._neighbours[cell] & action.targets & ~step.filled:
                continue
            new = old.paying(
                costs.misplaced if self._beside[cell] & action.targets else costs.misplaced_diagonally
            )
            new.replace_hand(hand, hand._replace(at=action.carries[0][1]))
            if played := self._moves.play(new, action, step, out, costs.move):
                played.unseated |= action.targets * self._sensor.sees_position
                played.ghosts |= step.changed * self._sensor.sees_position
                played.doubts = {**played.doubts, (played.ply.index, None): MISREAD_ODDS}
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
        origins = silent
        room = out.room(old) - self._moves.unpaid_start(old)
        if room >= start + costs.move + (costs.maybe_dead if step.kind == TOUCH else costs.unlifted):
            origins |= node.position.sources(cell)
        is_awaited = step.kind != TOUCH  # on pads, only a promoted piece is put down before its pawn leaves
        for origin in cells_in(origins & ~old.handled & ~bit if origins else 0):
            actions = self._moves.actions_to(old, origin, cell)
            is_awaited = is_awaited or any(action.choice for action in actions)
            if actions or (
                silent >> origin & 1
                and node.board[origin] != EMPTY
                and node.position.result_gestures(1 << origin, cell)
            ):
                new = old.copy()
                self._sensor.lift_unread(new, origin, step)
                hand = Hand(origin, step, cell, step, start + estimates.OWN_PIECE, True)
                new.hands += (hand,)
                self._land(new, hand, is_vacant, step, out)
        if last and last.origins & bit and (target := last.targets & silent):
            lifted = old.copy()
            self._sensor.lift_unread(lifted, target.bit_length() - 1, step)
            if undone := self._takebacks.undo(lifted, target.bit_length() - 1, step):
                for hand in undone.hands:
                    if hand.origin == cell:
                        self._put_back(undone.copy(), hand, step, out)
        if not is_vacant or room < costs.pushed_aside:
            return
        if self.is_pushed_aside(old, step):
            new = old.paying(costs.pushed_aside, costs.follow[step.gap_bin])
            new.owed |= self._sensor.sees_position << cell
            out.add(new)
        noise = self._sensor.noise(old, cell)
        if is_awaited and room >= start + noise and not any(hand.origin == OFF for hand in old.hands):
            new = old.paying(costs.rests)
            new.hands += (Hand(OFF, step, cell, step, start + noise, True),)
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
        self.complete(new, hand, step, out)
        if new.ply.node.position.passing and (
            passed := after_pass(self._sensor, new, step.changed, step, out)
        ):
            self.complete(passed, hand, step, out)
