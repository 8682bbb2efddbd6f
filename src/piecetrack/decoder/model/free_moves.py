"""Turns pieces in hand into the moves and asides of a game with no rules.

A piece that leaves the board stays in hand until the next move, since that may yet capture it.
"""

from collections.abc import Iterator
from copy import copy
from math import exp

from piecetrack.core.layout import OFF
from piecetrack.core.readings import Sensor
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.doubts import doubts_before
from piecetrack.decoder.hypothesis import CAPTURED, PUT_AWAY, UNDECIDED, UNDONE, Hand, Hypothesis, Successors
from piecetrack.decoder.model.costs import Costs
from piecetrack.decoder.model.free_costs import FreeCosts, one_of
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.steps import Step
from piecetrack.games.free import FreeAction, FreeNode, FreePosition

GUESS_ODDS = 0.2
"""The odds that something else happened, where a reading is missing and no rule says what it was."""
UNSTORED_ODDS = 0.08
"""On pads with no turns: the odds that a capture was two adjustments, until its victim is stored."""
_UNKNOWN_CAUSE = 6.5
"""The cost of a cause that the model lacks. A move whose handling is as odd is as likely wrong."""
_CROWDED_ODDS = 0.1
"""The odds of a mistake where hands overlap, and no tag says which piece each holds."""
_MISSED_MOVE = 0.002
"""How often a whole move goes unread. The next one then seems to be out of turn."""


def position_of(hypothesis: Hypothesis) -> FreePosition:
    node = hypothesis.ply.node
    assert isinstance(node, FreeNode)
    return node.position


def last_action(hypothesis: Hypothesis) -> FreeAction | None:
    action = hypothesis.ply.node.action
    return action if isinstance(action, FreeAction) else None


def standing_on(hypothesis: Hypothesis, cell: int) -> tuple[str, ...]:
    """The position's pieces on a cell, without those that are in hand."""
    stack = position_of(hypothesis).stacks.get(cell, ())
    held = [hand.piece for hand in hypothesis.hands]
    return tuple(piece for piece in stack if piece not in held) if held else stack


def add_doubt(new: Hypothesis, odds: float) -> None:
    """Count something unknown against the last ply."""
    key = new.ply.index, None
    new.doubts = {**new.doubts, key: max(odds, new.doubts.get(key, 0.0))}


def append(new: Hypothesis, action: FreeAction, lifted: int, done_ms: int) -> None:
    last = new.ply
    paid = new.costs[new.move_began :] if not action.is_aside else ()
    new.ply = Ply(last, last.node.after(action), lifted, max(done_ms, last.done_ms), paid)
    new.move_began, new.restless = len(new.costs), 0


class FreeMoves:
    """Each method changes the hypothesis that it is given, unless it returns hypotheses."""

    def __init__(self, costs: Costs, free: FreeCosts, sensor: Sensor, *, has_storage: bool) -> None:
        self._costs, self._free = costs, free
        self._is_touch, self._has_tags = sensor is Sensor.TOUCH, sensor is Sensor.TAG
        odd = costs.hopped, costs.short_trail, costs.off_trail, costs.grazed, costs.two_hands, *costs.early
        self._odd = frozenset((*odd, free.hovered))
        self._has_storage = has_storage and not self._has_tags  # a tag shows by itself that it has gone

    def play(
        self,
        old: Hypothesis,
        hand: Hand,
        target: int,
        step: Step,
        out: Successors,
        victim: str = "",
        reading: str = "",
    ) -> Iterator[Hypothesis]:
        """The hypotheses in which the piece in this hand has moved. What was lifted before it may be gone."""
        free = self._free
        is_sought = victim and position_of(old).rules.holds[target] == len(position_of(old).stacks[target])
        going = (
            free.capture(position_of(old), hand.piece, target)
            if is_sought
            else free.target(hand.origin, target)
        )
        least = sum(self.choosing(old, hand)) + going
        least += sum(other.estimate for other in old.hands if other.piece not in (hand.piece, victim))
        if not out.allows(old, least + free.victim_lifted * bool(victim)):
            return
        others = [
            other
            for other in old.hands
            if other.piece not in (hand.piece, victim, "")
            and (other.lift.ms <= hand.lift.ms or self._has_tags or other.purpose == PUT_AWAY)
        ]
        held = [other for other in others if self._may_stay_in_hand(other)]
        for kept in ([], held) if held else ([],):
            new = old.copy()
            for other in others:
                if other not in kept:
                    self.let_go(new, other, step)
                elif self._is_kept_long(old, other, hand):
                    new.pay(free.held_over)
            stack = position_of(new).stacks.get(target, ())
            if len(stack) - bool(victim) < position_of(new).rules.holds[target]:
                new.pay(going)
                self._move(new, hand, target, step, victim, reading)
                yield new

    def _is_kept_long(self, old: Hypothesis, other: Hand, mover: Hand) -> bool:
        """Whether a piece was in hand well before a move, with no move of its own to make first."""
        position = position_of(old)
        if position.rules.turns and position.is_to_move(other.piece) and not position.is_to_move(mover.piece):
            return False
        return other.lift.ms < mover.lift.ms - (other.lift.pace if self._has_tags else other.lift.silence_ms)

    def _may_stay_in_hand(self, hand: Hand) -> bool:
        is_done_with = hand.purpose in (PUT_AWAY, CAPTURED) or hand.passed_over
        return not is_done_with and not (self._is_touch and hand.waited)

    def _move(self, new: Hypothesis, hand: Hand, target: int, step: Step, victim: str, reading: str) -> None:
        free, position, last = self._free, position_of(new), new.ply
        chosen = free.piece(new, position, hand.piece)
        new.pay(*self.choosing(new, hand), *(free.began_early,) * bool(position.waiting))
        if last.node.action and not last.node.action.is_aside and hand.lift.ms < last.done_ms:
            new.pay(self._costs.early[step.hurried])
        lifted = next((other for other in new.hands if victim and other.piece == victim), None)
        new.hands = tuple(other for other in new.hands if other.piece != hand.piece and other is not lifted)
        if victim:
            new.pay(free.victim_lifted if lifted else free.pushed_off)
            new.pay(
                *(free.held_over,)
                * bool(lifted and last.node.action and lifted.lift.ms < last.lifted - step.pace)
            )
            if not (lifted and lifted.purpose == PUT_AWAY):
                is_there = self._has_tags and not lifted
                new.hands += (Hand(OFF, step, target, step, 0.0, is_there, purpose=CAPTURED, piece=victim),)
        began = min(hand.lift.ms, lifted.lift.ms) if lifted and not lifted.waited else hand.lift.ms
        done_ms = step.ms if step.cell == target else min(int(hand.seen.ms + step.pace), step.ms)
        new.ghosts &= 0 if self._is_touch else ~(1 << target)
        append(new, position.move(hand.piece, target, victim, reading), began, done_ms)
        if (
            self._is_touch
            and not position.rules.turns
            and any(each.purpose == CAPTURED for each in new.hands)
        ):
            add_doubt(new, UNSTORED_ODDS)
        held = [other for other in new.hands if other.origin != OFF]
        is_early = bool(last.node.action and hand.lift.ms < last.done_ms)
        if self._has_tags:
            is_passed = any(other.lift.ms < hand.lift.ms and other.piece for other in held)
            is_passed = is_passed or bool(last.node.action and last.lifted > hand.lift.ms)
            is_crowded = is_passed or (bool(held or is_early) and not position.is_to_move(hand.piece))
        else:
            is_crowded = bool(held or is_early) or (self._is_touch and not (step.gap or step.glided))
            oddness: float = sum(cost for cost in new.ply.costs if cost in self._odd)
            oddness += new.ply.costs.count(free.counted_past) * free.counted_past / 2
            if oddness:
                add_doubt(new, min(exp(oddness - _UNKNOWN_CAUSE), GUESS_ODDS))
        if is_crowded:
            add_doubt(new, _CROWDED_ODDS)
        if not position.is_to_move(hand.piece):
            new.habits = new.habits._replace(out_of_turn=new.habits.out_of_turn + 1)
            if not self._has_tags or (last.node.action and last.node.action.is_aside):
                add_doubt(new, min(_MISSED_MOVE * exp(chosen[-1]), GUESS_ODDS))

    def play_before_reply(
        self, old: Hypothesis, hand: Hand, target: int, step: Step, out: Successors, reading: str
    ) -> Iterator[Hypothesis]:
        """The last move was out of turn only because it was read to land just before this one."""
        ply, reply = old.ply, last_action(old)
        if not (reply and ply.parent) or reply.is_aside or step.ms - ply.done_ms > step.silence_ms:
            return
        new = old.paying(self._costs.early[step.hurried])
        self._strike_out(new, ply.parent.with_lines_of(ply))
        before = position_of(new)
        if before.is_to_move(reply.piece) or not before.is_to_move(hand.piece) or target == reply.origin:
            return
        stack = before.stacks.get(target, ())
        victim = stack[-1] if len(stack) == before.rules.holds[target] else ""
        new.habits = new.habits._replace(out_of_turn=new.habits.out_of_turn - 1)
        for played in self.play(new, hand, target, step, out, victim, reading):
            position = position_of(played)
            there = position.stacks.get(reply.target, ())
            taken = reply.victim if reply.victim in there else ""
            if (
                position.cells[reply.piece] == reply.origin
                and len(there) - bool(taken) < position.rules.holds[reply.target]
            ):
                append(
                    played,
                    position.move(reply.piece, reply.target, taken, reply.reading),
                    ply.lifted,
                    step.ms,
                )
                yield played

    def take_back(self, old: Hypothesis, hand: Hand, target: int, step: Step) -> Hypothesis | None:
        """In a game with turns, a piece that goes back out of turn takes its move back."""
        ply, last = old.ply, last_action(old)
        if not (last and ply.parent) or last.is_aside or position_of(old).is_to_move(hand.piece):
            return None
        if (last.piece, last.origin) != (hand.piece, target):
            return None
        new = old.paying(self._costs.takeback_again if ply.undone else self._costs.takeback[step.hurried])
        new.hands = tuple(other for other in old.hands if other.piece not in (hand.piece, last.victim))
        self._strike_out(new, ply.left_for(ply.parent, old.doubts))
        if last.victim:
            new.hands += (Hand(last.target, step, last.target, step, 0.0, purpose=UNDONE, piece=last.victim),)
        return new

    def undo_landing(self, new: Hypothesis, step: Step) -> Hand | None:
        """The last piece to land was only tried there, and is in hand again."""
        ply, last = new.ply, last_action(new)
        if not (last and ply.parent) or last.victim or last.target != step.cell:
            return None
        earlier = ply.parent
        while earlier.parent and isinstance(off := earlier.node.action, FreeAction) and off.kind == "off":
            if last.is_aside or off.origin == OFF or earlier.parent.node.awaits_pieces:
                break
            gone = copy(step)  # it may yet be this piece's victim
            gone.ms = earlier.lifted
            new.hands += (
                Hand(
                    off.origin,
                    gone,
                    off.origin,
                    gone,
                    0.0,
                    purpose=PUT_AWAY,
                    slow=True,
                    passed_over=True,
                    piece=off.piece,
                ),
            )
            earlier = earlier.parent
        self._strike_out(new, earlier.with_lines_of(ply))
        lift = copy(step)
        lift.ms = ply.lifted
        purpose = CAPTURED if last.origin == OFF else UNDONE
        hand = Hand(last.origin, lift, step.cell, step, 0.0, purpose=purpose, piece=last.piece)
        new.hands += (hand,)
        return hand

    @staticmethod
    def _strike_out(new: Hypothesis, earlier: Ply) -> None:
        new.ply, new.doubts = earlier, doubts_before(new.doubts, earlier.index + 1)
        new.move_began = len(new.costs)

    def enter(self, new: Hypothesis, piece: str, step: Step, reading: str) -> None:
        """A piece is set up on the step's cell, or comes back there."""
        for hand in new.hands:
            is_in_the_way = hand.origin == step.cell or hand.purpose == PUT_AWAY or hand.passed_over
            if (hand.piece == piece and position_of(new).waiting) or (
                hand.piece == piece and hand.origin == OFF
            ):
                new.replace_hand(hand)
            elif hand.piece and (hand.piece == piece or is_in_the_way):
                self.let_go(new, hand, step, is_gone=hand.piece == piece or hand.origin == step.cell)
        new.asked = tuple(each for each in new.asked if each != piece)
        append(new, position_of(new).aside(piece, step.cell, reading), step.ms, step.ms)

    def let_go(self, new: Hypothesis, hand: Hand, step: Step, *, is_gone: bool = False) -> None:
        """A piece in the air will not be seen to land: it is off the board, or on pads was only adjusted."""
        is_off = is_gone or not self._is_touch or hand.purpose == PUT_AWAY
        new.pay(*self._cost_of_letting_go(new, hand, is_gone=is_gone))
        new.replace_hand(hand)
        if hand.origin == OFF:
            new.ghosts |= hand.resting << hand.at
        elif is_off:
            append(new, position_of(new).aside(hand.piece, OFF), hand.lift.ms, hand.lift.ms)
            if hand.trail and hand.purpose != PUT_AWAY:  # it may stand off centre where it was last read
                add_doubt(new, GUESS_ODDS)
        else:
            new.adjusted_ms = hand.seen.ms

    def _cost_of_letting_go(self, old: Hypothesis, hand: Hand, *, is_gone: bool) -> tuple[Cost, ...]:
        costs, free = self._costs, self._free
        unstored = (free.unstored,) * (self._has_storage and hand.purpose != PUT_AWAY)
        if hand.origin == OFF:
            return unstored if hand.piece else ()
        if self._is_touch and not is_gone and hand.purpose != PUT_AWAY:
            if hand.at != hand.origin or hand.purpose != UNDECIDED:
                return costs.untouched, *self.choosing(old, hand)
            is_meanwhile = old.ply.lifted < hand.lift.ms < old.ply.done_ms
            return self.adjusting(old, hand), costs.only_touched, *(costs.two_hands,) * is_meanwhile
        if self._is_touch and hand.purpose != PUT_AWAY:
            unstored = (free.gone_unread,)
        if hand.slow:  # it was off once already, and has paid for that
            return ()
        last = last_action(old)
        follows = last and last.kind == "off" and hand.lift.ms - old.ply.lifted < 3 * hand.lift.silence_ms
        removed = one_of(free.removed_again if follows else free.removed, sum(position_of(old).counts))
        before = old.ply.parent and old.ply.parent.node.action
        is_run = len(position_of(old).cells) == 2 or (isinstance(before, FreeAction) and before.kind == "off")
        is_last = is_run and sum(position_of(old).counts) == 1
        unstored += (free.emptied,) * bool(follows and is_last) + (free.gone_unread,) * (
            hand.purpose == UNDONE
        )
        return removed, *unstored, *(free.held_over,) * self._is_held_over(old, hand)

    def _is_held_over(self, old: Hypothesis, hand: Hand) -> bool:
        last = last_action(old)
        return bool(
            last
            and not last.is_aside
            and hand.lift.ms < (old.ply.done_ms if self._has_tags else old.ply.lifted)
        )

    def choosing(self, old: Hypothesis, hand: Hand) -> tuple[Cost, ...]:
        """What the choice of this piece has yet to cost. One that has been tried somewhere has paid."""
        return () if hand.purpose == UNDONE else self._free.piece(old, position_of(old), hand.piece)

    def adjusting(self, old: Hypothesis, hand: Hand) -> Cost:
        """The cost of a piece having been lifted for no move."""
        free, last, lift = self._free, last_action(old), hand.lift
        is_again = old.ply.done_ms <= old.adjusted_ms > lift.ms - 2 * lift.silence_ms
        cost = one_of(free.adjusted_again if is_again else free.adjusted, len(position_of(old).stacks))
        return min(cost, free.adjusted_last) if last and last.target == hand.origin else cost
