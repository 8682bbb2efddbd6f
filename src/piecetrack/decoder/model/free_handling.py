"""What a lift or a landing may mean in a game with no rules, for every kind of sensor."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.hypothesis import (
    CAPTURED,
    PUT_AWAY,
    STRAYED,
    UNDECIDED,
    UNDONE,
    Hand,
    Hypothesis,
    Successors,
)
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.free_costs import FreeCosts, one_of
from piecetrack.decoder.model.free_crossing import FreeCrossing
from piecetrack.decoder.model.free_moves import (
    GUESS_ODDS,
    FreeMoves,
    add_doubt,
    last_action,
    position_of,
    standing_on,
)
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.model.timing import HandTiming
from piecetrack.decoder.ply import Anomaly
from piecetrack.decoder.steps import LONGEST_REST_MS, TOUCH, Step
from piecetrack.games.free import FreeNode, FreePosition
from piecetrack.games.protocol import EMPTY

_MAX_HELD = 4
_MAX_ALIKE = 4
"""Of the pieces that nothing can tell apart, no more than this many are offered."""
_MAX_UNLIFTED = 4
_SAME_SCAN_MS = 5
_LONGEST_TRY_MS = 5000
_SET_UP_TOGETHER = "these cells fired in one scan, so which piece is which is a guess"


class FreeHandling:
    """Each public method adds to `out` the successors in which a hand did that at the step."""

    def __init__(
        self,
        sensor: Sensor,
        sensor_model: SensorModel,
        free: FreeCosts,
        moves: FreeMoves,
        crossing: FreeCrossing,
        layout: Layout,
        start: Mapping[str, int],
    ) -> None:
        self._sensor, self._costs, self._free, self._moves = sensor_model, sensor_model.costs, free, moves
        self._timing = HandTiming(self._costs, layout)
        self._crossing, self._layout, self._start = crossing, layout, start
        self._is_touch, self._has_tags = sensor is Sensor.TOUCH, sensor is Sensor.TAG

    def lift(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, cell = self._costs, step.cell
        old = old.paying(*self._sensor.touch_length(costs.gripping, step))
        reading = self.reading(step, step.before)
        for hand in old.hands:
            if hand.resting and hand.at == cell and self._fits(position_of(old), hand.piece, reading):
                old.pay(*self._timing.follow_up(step), *(costs.ghost_left,) * (not hand.piece))
                old.replace_hand(hand, hand._replace(resting=False, seen=step, waited=False))
                return out.add(old)
            if self._is_touch and hand.origin == hand.at == cell and hand.purpose == UNDECIDED:
                self._moves.let_go(old, hand, step)
        pieces = self._fitting(old, standing_on(old, cell), reading)
        if old.ghosts & step.changed and not pieces:
            timing = min(self._timing.start(step), costs.tidy[step.gap_bin])
            new = old.paying(timing, one_of(self._free.removed_again, old.ghosts.bit_count()))
            new.ghosts &= ~step.changed
            new.hands += () if self._is_touch else (Hand(OFF, step, cell, step, 0.0),)
            out.add(new)
        elif not (pieces or self._is_touch):
            out.add(old.paying(self._timing.start(step), self._sensor.noise(old, cell)))
        if pieces and not self._is_touch:
            self._lift_again(old, pieces, step, out)
        likeliest = max(pieces, key=position_of(old).is_to_move, default=None)
        for piece in pieces:
            self._pick_up(old, piece, step, out, may_adjust=piece == likeliest)
        return None

    def _pick_up(self, old: Hypothesis, piece: str, step: Step, out: Successors, *, may_adjust: bool) -> None:
        """It makes no difference which piece of a stack is adjusted, so only one need be thought of so."""
        free, moves, position = self._free, self._moves, position_of(old)
        held = [hand for hand in old.hands if hand.origin != OFF]
        is_busy = any(self._may_go_anywhere(hand) and not hand.waited for hand in held)
        is_busy = is_busy or bool(old.ply.undone or position.waiting)
        start = (self._timing.start(step),)
        new = old.paying(*(min(self._timing.follow_up(step), start, key=sum) if is_busy else start))
        if self._is_touch and position.waiting and position.has_room(step.cell):
            new.pay(free.set_up_again)  # the piece that is asked for is likelier to be joining it
        if self._is_touch:  # any touch may be a lift, so only the last can be of a piece that is still held
            live = [hand for hand in held if hand.purpose != PUT_AWAY]
            done_with = live[: -1 - step.hurried] + [
                each for each in live[-1 - step.hurried :] if each.waited
            ]
            done_with = done_with if done_with else held[: 1 - _MAX_HELD]
        else:
            done_with = held[: 1 - _MAX_HELD]
        for hand in done_with:
            moves.let_go(new, hand, step)
        hand = Hand(step.cell, step, step.cell, step, 0.0, piece=piece)
        estimate = sum(free.piece(new, position, piece)) + estimates.TARGET
        estimate = min(estimate, moves.adjusting(new, hand)) if may_adjust else estimate
        others = [other for other in new.hands if other.origin != OFF and not other.passed_over]
        sides = position.rules.sides
        if may_adjust and any(
            sides[other.piece] != sides[piece]
            and (position.is_to_move(piece) or position.is_to_move(other.piece))
            for other in others[-1:]
            if self._may_go_anywhere(other) or self._layout.neighbours[other.at] & step.changed
        ):
            estimate = min(estimate, estimates.OWN_PIECE)  # one may be about to capture the other
        elif any(other.at != other.origin for other in others):
            estimate += self._costs.early[step.hurried]
        # On pads a second piece may be a victim, so a move that it seems to end is held back.
        new.hands += (hand._replace(estimate=estimate, underway=self._is_touch and bool(others)),)
        if not (self._is_touch or self._has_tags or step.value != EMPTY):
            for other in standing_on(new, step.cell):  # the cell is empty, so these have gone as well
                new.pay(free.went_unseen)
                moves.let_go(new, hand._replace(piece=other), step)
                add_doubt(new, 1.0)
        out.add(new)

    def _may_go_anywhere(self, hand: Hand) -> bool:
        """Whether a piece is in the air, and is not being slid from cell to cell."""
        return hand.at == hand.origin or (hand.purpose == UNDONE and not self._is_touch)

    def _lift_again(self, old: Hypothesis, pieces: Iterable[str], step: Step, out: Successors) -> None:
        """The piece that has just landed was only resting, or being tried there."""
        costs, free, last, stood = self._costs, self._free, last_action(old), step.ms - old.ply.done_ms
        longest = _LONGEST_TRY_MS if position_of(old).rules.turns else 2 * step.let_go_ms
        if not last or last.piece not in pieces or stood > longest:
            return
        if not self._has_tags and step.value == EMPTY and len(standing_on(old, step.cell)) > 1:
            return  # the pieces that it joined would still be read
        new = old.paying(costs.dwell[step.gap_bin], *(free.lingered,) * (stood > step.let_go_ms))
        new.pay(free.rested if stood <= LONGEST_REST_MS else costs.tried)
        if hand := self._moves.undo_landing(new, step):
            new.replace_hand(hand, hand._replace(estimate=estimates.TARGET))
            out.add(new)

    def land(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, reading = self._costs, self.reading(step, step.value)
        old = old.paying(*(self._free.let_go_late,) * (step.glides and not position_of(old).waiting))
        lifted = (
            hand for hand in old.hands if hand.origin == step.cell and not (self._is_touch and hand.waited)
        )
        made_way = next((hand.seen for hand in lifted), None)
        for hand in old.hands:
            if hand.resting:
                continue
            misread = () if self._reads_as(old, hand, reading) else (costs.mistaken,)
            if misread and self._has_tags:
                continue
            if hand.origin == step.cell and hand.purpose != PUT_AWAY:
                self._put_back(old, hand, step, out, reading if misread else "")
                continue
            new = old.paying(*self._or_hesitated(self._timing.travel(hand, step, made_way), step), *misread)
            if self._is_touch and hand.at == step.cell:
                new.pay(costs.grazed)
            elif self._is_touch and hand.trail and not self._layout.neighbours[hand.at] & step.changed:
                new.pay(costs.short_trail)
            if hand.purpose == STRAYED:
                new.pay(*self._crossing.counting_on(hand, step))
            if not hand.piece:  # it was left from another game
                new.pay(one_of(self._free.set_up_again, self._layout.grid_size))
                new.replace_hand(hand)
                new.ghosts |= step.changed
                out.add(new)
            elif hand.purpose in (CAPTURED, PUT_AWAY):
                new.pay(*(costs.two_hands,) * (hand is not old.hands[-1]))
                self._enter(new, hand.piece, self._free.sent_back, step, out)
            else:
                self._carry(new, hand, step, out)
        self._land_unlifted(old, step, out)

    def _or_hesitated(self, paid: tuple[Cost, ...], step: Step) -> tuple[Cost, ...]:
        """A player may think for as long with a piece in hand as with none."""
        if step.gap <= step.silence_ms:
            return paid
        return min(paid, (self._timing.start(step), self._costs.hesitated), key=sum)

    def _put_back(self, old: Hypothesis, hand: Hand, step: Step, out: Successors, turned_to: str) -> None:
        costs = self._costs
        new = old.paying(*self._sensor.touch_length(costs.placing, step))
        if hand.purpose == UNDECIDED and not (self._is_touch and hand.trail):
            new.pay(*(costs.off_trail,) * bool(hand.trail))
            new.pay(*self._or_hesitated((costs.away[step.bin_since(hand.seen)],), step))
            others = (other for other in old.hands if other is not hand and other.purpose == UNDECIDED)
            is_busy = not self._is_touch and any(other.origin != OFF for other in others)
            new.pay(self._moves.adjusting(old, hand), *(costs.two_hands,) * is_busy)
        elif hand.purpose == UNDONE and hand.at == hand.origin and not hand.trail:
            # A victim returns after a takeback.
            new.pay(min(costs.tidy[step.gap_bin], self._timing.start(step)))
        else:
            new.pay(*self._timing.travel(hand, step), costs.returned)
            is_far = self._is_touch and not self._layout.neighbours[hand.at] & step.changed
            new.pay(*(costs.short_trail,) * (is_far and hand.purpose != UNDONE))
            new.pay(*self._moves.choosing(old, hand), *(costs.tried,) * (hand.purpose != UNDONE))
        new.replace_hand(hand)
        new.adjusted_ms = step.ms
        if turned_to:
            self._turn_over(new, hand.piece, turned_to, step)
        out.add(new)

    def _turn_over(self, new: Hypothesis, piece: str, reading: str, step: Step) -> None:
        node, position = new.ply.node, position_of(new).with_reading(piece, reading)
        new.pay(self._free.turned_over)
        reason = f"{piece} reads differently, so it may have been swapped for another piece"
        new.ply = new.ply.with_anomaly(Anomaly(step.ms, step.changed, reason, "stray-piece"))
        new.ply.node = FreeNode(position, node.rotation, node.parent, node.action)

    def _carry(self, old: Hypothesis, hand: Hand, step: Step, out: Successors, doubt: float = 0.0) -> None:
        """The piece in this hand has come to the step's cell from another."""
        costs, moves, position = self._costs, self._moves, position_of(old)
        reading = self.reading(step, step.value)
        placed = old.paying(*self._sensor.touch_length(costs.placing, step))
        if position.waiting and not (doubt or self._is_touch):
            self._enter(placed, hand.piece, self._free.set_up_again, step, out)
        if undone := moves.take_back(placed, hand, step.cell, step):
            out.add(undone)
            return
        for swapped in () if doubt else moves.play_before_reply(placed, hand, step.cell, step, out, reading):
            out.add(swapped)
        for victim, is_pushed in self.victims(old, hand, step.cell):
            if is_pushed and doubt and self._is_touch:
                continue  # one touch of an occupied cell is only that piece being touched
            new = old.paying(*self._sensor.touch_length(costs.pushing, step)) if is_pushed else placed
            for other in new.hands if not victim else ():
                if other.origin == step.cell and not position.has_room(step.cell):
                    new = new.copy()
                    moves.let_go(new, other, step, is_gone=True)
                    break
            for played in moves.play(new, hand, step.cell, step, out, victim, reading):
                if doubt:
                    add_doubt(played, doubt)
                out.add(played)

    def victims(self, old: Hypothesis, hand: Hand, cell: int) -> Iterator[tuple[str, bool]]:
        """Each piece that a move to this cell may capture, or "" for none, and whether it was pushed off."""
        position = position_of(old)
        sides, has_room = position.rules.sides, position.has_room(cell)
        lifted = [other for other in old.hands if other.origin == cell]
        opposed = [other for other in lifted if sides[other.piece] != sides[hand.piece]]
        is_gone = any(other.purpose == PUT_AWAY or other.passed_over for other in opposed)
        if (has_room and not is_gone) or (lifted and not opposed):
            yield "", False
        for other in opposed:
            if not (has_room and self._is_touch) or other.purpose == PUT_AWAY:
                yield other.piece, False
        if not (has_room or lifted):
            for piece in standing_on(old, cell)[-_MAX_ALIKE:]:
                if sides[piece] != sides[hand.piece] or self._has_tags:  # a tag leaves no doubt
                    yield piece, True

    def _land_unlifted(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """Add the successors in which no piece that was read to leave has landed."""
        costs, free, position, cell = self._costs, self._free, position_of(old), step.cell
        reading, start = self.reading(step, step.value), self._timing.start(step)
        there = standing_on(old, cell)
        if there and not self._is_touch:
            if self._fitting(old, there, reading) and (self._has_tags or step.before == EMPTY):
                out.add(old.paying(start, costs.reseated))
            elif not self._has_tags:
                new = old.paying(start)
                self._turn_over(new, there[-1], reading, step)
                out.add(new)
        asked = self._fitting(old, (*old.asked, *position.waiting), reading, only_first=True)
        is_busy = any(hand.origin != OFF and not hand.waited for hand in old.hands) and not self._is_touch
        for piece in asked:
            timing = min(start, costs.tidy[step.gap_bin])
            self._enter(
                old.paying(timing, *(costs.two_hands,) * (is_busy and not old.asked)),
                piece,
                free.chosen,
                step,
                out,
            )
        if not asked and out.allows(old, start + free.returned):
            held = {hand.piece for hand in old.hands}
            off = [piece for piece, at in position.cells.items() if at == OFF and piece not in held]
            for piece in (off := self._fitting(old, reversed(off), reading)):
                self._enter(
                    old.paying(start, *(costs.two_hands,) * is_busy),
                    piece,
                    one_of(free.returned, len(off)),
                    step,
                    out,
                )
        if not (position.waiting and self._is_touch):
            for piece, paid, doubt in self._unlifted(old, step, reading, out):
                hand = Hand(position.cells[piece], step, cell, step, 0.0, piece=piece)
                if out.allows(old, sum(paid)):
                    self._carry(old.paying(*paid), hand, step, out, doubt)
        if not self._is_touch:
            is_known = self._has_tags and reading in position.readings.values()
            new = old.paying(start, self._sensor.noise(old, cell), *(costs.mistaken,) * is_known)
            new.hands += (Hand(OFF, step, cell, step, costs.stayed_on, True),)
            out.add(new)

    def _unlifted(
        self, old: Hypothesis, step: Step, reading: str, out: Successors
    ) -> Iterator[tuple[str, tuple[Cost, ...], float]]:
        """The pieces that may have left their cells with no reading, with the cost and the doubt of each."""
        costs, position, last = self._costs, position_of(old), last_action(old)
        start, others = self._timing.start(step), []
        unread = costs.swapped if self._has_tags else costs.untouched if self._is_touch else costs.unlifted
        may_be_unread = out.allows(old, start + unread + estimates.TARGET)
        for origin, stack in position.stacks.items():
            is_noisy = step.noisy >> origin & 1
            if origin == step.cell or not (
                may_be_unread or is_noisy or len(stack) > 1 or (last and last.piece in stack)
            ):
                continue
            there = standing_on(old, origin)
            pieces = self._fitting(old, there, reading)
            if len(there) > 1 and not (self._is_touch or self._has_tags):  # the cell still reads a piece
                yield from ((piece, (start,), 0.0) for piece in pieces)
            elif is_noisy:
                yield from ((piece, (start, costs.flicker), GUESS_ODDS) for piece in pieces)
            else:
                others += [(self._layout.distance(origin, step.cell), piece) for piece in pieces]
        is_busy = any(hand.purpose in (UNDECIDED, STRAYED) for hand in old.hands)
        is_busy = is_busy or old.adjusted_ms > old.ply.done_ms
        if self._is_touch and last and not is_busy and any(piece == last.piece for _, piece in others):
            chosen = self._free.piece(old, position, last.piece)[0]
            is_late = step.gap > step.silence_ms and OFF in position.cells.values()
            again = self._free.not_lifted_late if is_late else self._free.not_lifted
            again = again.at(again - chosen)
            yield last.piece, (min(start, costs.carry[step.gap_bin]), again), GUESS_ODDS
        nearest = sorted(each for each in others if position.is_to_move(each[1]) or self._has_tags)
        for _, piece in nearest[:_MAX_UNLIFTED]:
            yield piece, (start, unread), GUESS_ODDS

    def _enter(self, old: Hypothesis, piece: str, prior: Cost, step: Step, out: Successors) -> None:
        position, cell, last = position_of(old), step.cell, last_action(old)
        there = standing_on(old, cell)
        if len(there) >= position.rules.holds[cell] or (
            self._is_touch and any(hand.origin == cell and hand.purpose != PUT_AWAY for hand in old.hands)
        ):
            return
        is_likely = self._start.get(piece) == cell or (there and position.waiting)
        is_in_a_row = position.waiting and last and last.targets & self._layout.neighbours[cell]
        new = old.paying(one_of(prior, 2 if is_likely else 8 if is_in_a_row else self._layout.grid_size))
        if self._is_touch and position.waiting and old.ghosts >> cell & 1:
            new.pay(self._free.cleared_unread)
        new.pay(
            *self._sensor.touch_length(self._costs.placing, step) * (prior is not self._free.set_up_again)
        )
        if not out.allows(new, 0.0):
            return
        self._moves.enter(new, piece, step, self.reading(step, step.value))
        is_guess = position.waiting and not (self._has_tags and piece in position.readings)
        if is_guess and last and last.target != OFF and step.ms - old.ply.done_ms <= _SAME_SCAN_MS:
            new.ply.anomalies = (
                Anomaly(step.ms, 1 << last.target | 1 << cell, _SET_UP_TOGETHER, "ambiguous"),
            )
        out.add(new)

    def reading(self, step: Step, value: int) -> str:
        """What tells the step's piece from others: its tag, colour or letter. Empty if nothing does."""
        if self._has_tags:
            return "" if step.tag.startswith("?") else step.tag
        return "" if step.kind == TOUCH or chr(value) in "01" else chr(value)

    def _reads_as(self, old: Hypothesis, hand: Hand, reading: str) -> bool:
        position = position_of(old)
        lifted = self.reading(hand.lift, hand.lift.before) if hand.purpose == UNDECIDED else ""
        if hand.piece not in position.readings and lifted and reading:
            return lifted == reading
        return self._fits(position, hand.piece, reading)

    def _fits(self, position: FreePosition, piece: str, reading: str) -> bool:
        if not reading or piece in position.readings:
            return not reading or position.readings[piece] == reading
        return not (self._has_tags and reading in position.readings.values())

    def _fitting(
        self, old: Hypothesis, pieces: Iterable[str], reading: str, *, only_first: bool = False
    ) -> list[str]:
        """Those that may read so, and of each side only the first few."""
        position, seen = position_of(old), Counter[int]()
        fitting = [piece for piece in pieces if self._fits(position, piece, reading)]
        if only_first or not (fitting or self._has_tags):
            return (fitting or [*pieces] * (not self._has_tags))[:1]
        kept = []
        for piece in fitting:
            seen[position.rules.sides[piece]] += 1
            kept += [piece] * (seen[position.rules.sides[piece]] <= _MAX_ALIKE)
        return kept
