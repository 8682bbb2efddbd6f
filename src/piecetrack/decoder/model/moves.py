"""Turns pieces in hand into moves.

A move is made once its carries have been, in any order. What the sensors should have read of it and did not
is paid for as their failure. So castling, captures and takebacks need no code of their own.
"""

from collections.abc import Iterator
from math import exp
from operator import attrgetter

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.hypothesis import (
    PLAYING,
    TURNING,
    UNDECIDED,
    Hand,
    Hypothesis,
    Successors,
    Tally,
)
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.model.timing import HandTiming
from piecetrack.decoder.ply import Anomaly, Ply
from piecetrack.decoder.steps import BLIP, END, NUDGE_MS, STORED, Step
from piecetrack.decoder.trouble import recent_trouble
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY, Action

_MAX_CLEANUP_PLIES = 6
"""For this many plies after a capture, its victims may still be being taken off."""
_MAX_SLACK = 12.0
_MAX_STRAYS = 20
_LEAST_STAY_MS = 120
_FAINT_DELAY_MS = 400
"""About how long a sensor takes to be sure of a faint reading."""
_UNKNOWN_CAUSE = 17.0
"""The cost of a cause that the model lacks. A move that needs failures as costly is as likely wrong."""
_is_trouble = attrgetter("trouble")


class Moves(HandTiming):
    """Each method returns new hypotheses, except those that say that they change one."""

    def __init__(self, sensor: SensorModel, layout: Layout) -> None:
        super().__init__(sensor.costs, layout)
        self._sensor = sensor

    def unpaid_start(self, hypothesis: Hypothesis) -> float:
        """What the lift of the first piece in hand will cost, whatever it turns out to be."""
        hands = hypothesis.hands
        return self.start(hands[0].lift) if hands and hands[0].purpose == UNDECIDED else 0.0

    def play(
        self, old: Hypothesis, action: Action, step: Step, out: Successors, prior: Cost, floor: float = 0.0
    ) -> Hypothesis | None:
        """The hypothesis after this move. None if the hands contradict it, or it would be over the limit.

        `floor` is the least that the step itself will cost afterwards.
        """
        costs, sensor, last = self._costs, self._sensor, old.ply
        new = old.paying(prior)
        held = {hand.origin: hand for hand in old.hands}
        used: list[Hand] = []
        carries = [carry for carry in action.carries if action.targets >> carry[1] & 1]
        for origin, _, _ in carries:
            if origin in held:
                used.append(held[origin])
                new.unseated &= ~(action.origins & 1 << max(origin, 0))
            elif origin == OFF:
                return None
            else:
                sensor.lift_unread(new, origin, step)
        if action.taken:
            self._take_victims(new, action, held, used)
        done_ms = 0
        missed: tuple[int, ...] = ()
        for origin, target, kind in carries:
            hand = held.pop(origin, None)
            if hand and hand.resting:
                if hand.at != target:
                    return None
                new.pay(*sensor.misread(hand, last.node.board[origin], kind, step))
                done_ms = max(done_ms, hand.seen.ms)
            else:
                if any(other.resting and other.at == target for other in held.values()):
                    return None
                done_ms = max(done_ms, self._land_unread(new, hand, target, kind, step))
                if step.faint and hand:
                    new.pay(*sensor.overlooked(new.unseated | action.targets, hand.seen.ms, step))
                missed += (target,) if new.unseated >> target & 1 or not sensor.sees_position else ()
            if hand and (hand.trail or action.path) and not action.result and origin != OFF:
                new.pay(*self._trail_costs(hand, action, target))
        lifted = self._pay_for_timing(new, action, used, step)
        done_ms = min(step.ms, max([done_ms, *(hand.lift.ms for hand in used)]))
        if done_ms < last.done_ms - 100 and costs.pushed_off not in last.costs:
            new.pay(costs.swapped)
        slack = costs.choice[min(action.choice, 3) - 1] if action.choice else 0.0
        new.hands = tuple(held.values())
        if new.hands:
            self._pass_over_hands(new, action, lifted, step)
        if new.estimate() + floor - new.slack > out.limit:
            return None
        if slack:
            new.pay(costs.choice[min(action.choice or 0, 3) - 1])
        if last.node.returns_to_start(action):
            new.pay(costs.homeward)
        if new.marginal:
            new.pay(costs.on_marginal_board)
        paid = new.costs[old.move_began :]
        ply = Ply(new.ply, last.node.after(action), lifted, max(done_ms, last.done_ms), paid)
        ply.slack = min(ply.slack + slack, _MAX_SLACK)
        ply.missed += missed
        new.ply, new.phase, new.move_began, new.restless = ply, PLAYING, len(new.costs), 0
        new.unpriced += (ply,)
        if new.owed or action.turned_cells or action.choice is not None:
            self._update_owed(new, old.owed, action, step)
        if new.stored == ply.index and not action.taken:
            new.pay(costs.idle_pad)
        if (
            any(map(_is_trouble, paid))
            and (failures := recent_trouble(new, paid_only=True)) > _UNKNOWN_CAUSE / 2
        ):
            new.doubts = {**new.doubts, (ply.index, None): min(1.0, exp(failures - _UNKNOWN_CAUSE))}
        return new

    def _take_victims(self, new: Hypothesis, action: Action, held: dict[int, Hand], used: list[Hand]) -> None:
        costs = self._costs
        first = min((hand.lift.ms for hand in used), default=0)
        style = None
        for cell in action.taken:
            bit = 1 << cell
            if hand := held.pop(cell, None):
                used.append(hand)
                style = style or (costs.victim_first if hand.lift.ms < first else costs.capturer_first)
                if hand.resting or hand.trail:
                    new.pay(costs.pushed_aside if not action.result else costs.cleared_for_result)
                    new.owed |= (hand.resting and self._sensor.sees_position) << hand.at
            elif action.targets & bit:
                style = costs.pushed_off
            elif not (new.unseated | new.suspect) & bit:
                style = style or costs.victim_late
                new.owed |= bit
            new.unseated &= ~bit
        if action.result:
            new.pay(*(costs.cleared_for_result,) * (style is costs.pushed_off))
        elif style and action.origins:  # where a piece comes in, its victims can hardly go first
            habits, pushes = new.habits, style is costs.pushed_off
            new.pay(style, costs.habit(costs.pushed_off, habits.pushed_off, habits.captures, does=pushes))
            new.habits = Tally(habits.captures + 1, habits.pushed_off + pushes, habits.adjustments)

    def _land_unread(self, new: Hypothesis, hand: Hand | None, target: int, kind: int, step: Step) -> int:
        """Charge for a landing that no lasting reading shows. Returns when it probably happened."""
        costs = self._costs
        since = hand.seen.ms if hand else new.ply.done_ms
        if step.faint and step.state[target] == EMPTY and (felt := self._sensor.felt(target, since, step)):
            new.pay(felt)
            new.unseated |= 1 << target
            new.ghosts &= ~(1 << target)
            has_blipped = hand and hand.at == target and hand.seen.kind == BLIP
            return since if has_blipped else min(max(since, step.faint[target].ms - _FAINT_DELAY_MS), step.ms)
        if hand and hand.at == target and hand.seen.kind == BLIP and hand.seen is not hand.lift:
            slid = self._neighbours[target] & (hand.trail | hand.lift.changed)
            paid: tuple[Cost, ...] = (costs.unread, costs.blipped) if slid else (costs.blipped_alone,)
            paid += (costs.first_miss,) * (not new.marginal)
            stood = hand.seen.until - hand.seen.ms >= _LEAST_STAY_MS
            if step.hurried and stood and costs.moved_again < sum(paid):
                new.pay(costs.moved_again)
            else:
                new.pay(*paid)
                new.marginal = True
            new.unseated |= 1 << target
            return hand.seen.ms
        self._sensor.land_unread(new, target, kind, step)
        if not hand:
            return step.ms - step.gap // 2
        if (
            not hand.trail
            and step.kind < STORED
            and (soon := step.bin_since(hand.seen)) < len(costs.too_soon)
        ):
            new.pay(costs.too_soon[soon])
        return int(min(hand.seen.until + (0.3 if hand.trail else 0.8) * step.pace, step.ms))

    def _trail_costs(self, hand: Hand, action: Action, target: int) -> tuple[Cost, ...]:
        costs = self._costs
        trail = hand.trail & ~action.cells
        if not trail:
            return (costs.carried,) if action.path else ()
        paid: tuple[Cost, ...] = (costs.off_trail,) if trail & ~action.path & ~action.stops else ()
        return paid if trail & self._neighbours[target] else (*paid, costs.short_trail)

    def _pay_for_timing(self, new: Hypothesis, action: Action, used: list[Hand], step: Step) -> int:
        """Charge for when each piece of a move was lifted. Returns when the first was."""
        costs, last = self._costs, new.ply
        if not used:
            new.pay(costs.hidden_move[step.gap < step.silence_ms and step.kind != END])
            return step.ms - step.gap // 2
        first = used[0] if len(used) == 1 else min(used, key=lambda hand: hand.lift.ms)
        is_begun = any(hand.purpose != UNDECIDED for hand in used)
        for hand in used:
            if hand.purpose == UNDECIDED:
                start = self.start(hand.lift)
                paid: tuple[Cost, ...] = (start,)
                if hand is not first or is_begun:
                    paid = self.follow_up(hand.lift)
                    paid = min(paid, (start, costs.between_kings), key=sum) if action.result else paid
                new.pay(*paid)
        if action.result and last.node.action:
            stayed = sum(1 << target for origin, target, _ in action.carries if origin == target)
            new.pay(*(costs.king_stayed,) * bool(stayed & last.node.action.targets))
        if is_begun:
            new.pay(costs.moved_on)
        elif first.lift.ms < last.lifted - step.pace / 2:
            new.pay(costs.out_of_order)
        elif (
            last.node.action
            and last.node.action.cells
            and first.lift.ms < last.done_ms + (first.origin == OFF) * NUDGE_MS
        ):
            new.pay(costs.early[step.hurried])
        return first.lift.ms

    def _pass_over_hands(self, new: Hypothesis, action: Action, lifted: int, step: Step) -> None:
        """Change the hypothesis so that no piece stays in hand from well before a move that has been made."""
        since = lifted - (step.silence_ms if self._sensor.sees_position else step.pace)
        for hand in new.hands:
            if action.result:
                is_near = hand.origin != OFF and self._neighbours[hand.origin] & action.targets
                new.pay(
                    *self.follow_up(hand.lift),
                    self._costs.cleared_for_result if is_near else self._costs.stray,
                )
                new.replace_hand(hand)
            elif hand.origin != OFF and action.turned_cells >> hand.origin & 1:
                new.pay(self._costs.follow[hand.lift.gap_bin])
                new.replace_hand(hand, hand._replace(purpose=TURNING, estimate=estimates.DECIDED))
            elif not hand.resting and (hand.seen.until < since or hand.purpose != UNDECIDED):
                self.drop(new, hand, step)

    def _update_owed(self, new: Hypothesis, before: int, action: Action, step: Step) -> None:
        """Note the work that a move leaves, and give up on what earlier ones left long ago."""
        board = new.ply.node.board
        new.owed &= ~action.targets & ~action.origins
        recent, ply = 0, new.ply
        for back in range(_MAX_CLEANUP_PLIES):
            if not (ply.node.action and ply.parent):
                break
            recent |= ply.node.action.cells & ~(ply.node.action.turned_cells if back > 1 else 0)
            ply = ply.parent
        victims = [cell for cell in cells_in(new.owed & before) if board[cell] == EMPTY]
        if victims:
            new.pay(self._costs.still_clearing)
        for cell in victims:
            if not recent >> cell & 1:
                self._sensor.leave_victim(new, cell, step)
        new.owed = new.owed & recent | action.turned_cells | action.targets * (action.choice is not None)

    def drop(self, new: Hypothesis, hand: Hand, step: Step) -> None:
        """Change the hypothesis so that a piece in the air has gone back, unread, to where it came from."""
        new.replace_hand(hand)
        if hand.origin == OFF:
            if hand.purpose == UNDECIDED:
                new.pay(self.start(hand.lift), self._sensor.noise(new, hand.at))
                new.restless |= 1 << hand.at
            return
        if hand.trail and not self._neighbours[hand.at] >> hand.origin & 1:
            new.pay(self._costs.short_trail)
        failure = self._sensor.put_back_unread(new, hand, step)
        if hand.purpose == UNDECIDED:
            if failure:
                new.pay(self.start(hand.lift), failure)
            else:
                self.adjust(new, hand, hand.seen.ms)

    def adjust(self, new: Hypothesis, hand: Hand, ended_ms: int) -> None:
        """Charge for a piece that was lifted for no move."""
        costs, ply, lift = self._costs, new.ply, hand.lift
        last = ply.node.action
        paid: tuple[Cost, ...] = self.start(lift), costs.adjusted
        if ((last.targets if last and not ply.undone else 0) | new.unseated) >> hand.origin & 1:
            paid = self.start(lift), min(costs.adjusted, costs.adjusted_last)
        elif ply.lifted < lift.ms < ply.done_ms:
            paid += (costs.two_hands,)
        if ply.done_ms <= new.adjusted_ms > lift.ms - 2 * lift.silence_ms:
            paid = min(paid, (costs.follow[lift.gap_bin], costs.adjusted_again), key=sum)
        if (
            last
            and self._neighbours[hand.origin] & last.targets
            and abs(lift.ms - ply.done_ms) < 1.5 * lift.pace
        ):
            paid = min(paid, (costs.follow[lift.gap_bin], costs.knocked), key=sum)
        new.pay(*paid, *(costs.off_trail,) * bool(hand.trail & ~(1 << hand.origin)))
        count = new.habits.adjustments
        if costs.adjusted_again not in paid:
            new.pay(costs.habit(costs.adjusted, min(count, ply.index // 4), ply.index))
            new.habits = new.habits._replace(adjustments=count + 1)
        new.adjusted_ms = ended_ms

    def abandon(self, new: Hypothesis, hand: Hand, step: Step) -> None:
        """Change the hypothesis so that a resting piece stays where it is, though the game says otherwise."""
        costs = self._costs
        new.replace_hand(hand)
        new.pay(self.start(hand.lift))
        new.ghosts |= self._sensor.sees_position << hand.at
        if hand.origin == OFF:
            new.pay(
                *(
                    (costs.flicker,)
                    if step.noisy >> hand.at & 1
                    else (self._sensor.noise(new, hand.at), costs.stayed_on)
                )
            )
            new.suspect |= self._sensor.sees_position << hand.at & ~step.noisy
            return
        new.pay(costs.left_misplaced)
        new.unseated |= self._sensor.sees_position << hand.origin
        cells = 1 << hand.origin | 1 << hand.at
        stray = Anomaly(hand.lift.ms, cells, costs.left_misplaced.reason, "stray-piece")
        new.ply = new.ply.with_misplaced((*new.ply.misplaced[-_MAX_STRAYS:], stray))

    def with_replies(self, new: Hypothesis, step: Step, out: Successors) -> Iterator[Hypothesis]:
        """After a move: the hypothesis itself, and those in which a piece that rested already answers it."""
        resting = [hand for hand in new.hands if hand.resting]
        for hand in resting:
            for action in self.actions_to(new, hand.origin, hand.at):
                if reply := self.play(new, action, step, out, self.prior(action)):
                    yield from self.with_replies(reply, step, out)
        if stale := [hand for hand in resting if hand.seen.ms < new.ply.lifted]:
            new = new.copy()
            for hand in stale:
                self.abandon(new, hand, step)
        yield new

    def prior(self, action: Action) -> Cost:
        return self._costs.move if action.origins else self._costs.entry

    @staticmethod
    def actions_to(hypothesis: Hypothesis, origin: int, target: int) -> list[Action]:
        """The legal moves with this carry."""
        node, bit = hypothesis.ply.node, 1 << target
        if origin == OFF:
            return node.entries(bit)
        return [
            action
            for action in (node.actions_from(origin) if node.movers >> origin & 1 else ())
            if action.targets & bit
            and (len(action.carries) == 1 or any(carry[:2] == (origin, target) for carry in action.carries))
        ]


def share_a_move(node: Node, hand: Hand, cell: int) -> bool:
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
    gestures = node.position.result_gestures(1 << hand.origin, hand.at) if hand.underway else ()
    return any(gesture.cells & both == both for gesture in gestures)
