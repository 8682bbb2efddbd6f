"""The model of hands for a game with no rules: every way in which a hypothesis could explain a step."""

from collections.abc import Iterator
from itertools import chain
from math import inf

from piecetrack.core.layout import OFF, PAD
from piecetrack.core.readings import Sensor
from piecetrack.decoder.doubts import doubts_before
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import CAPTURED, PUT_AWAY, STRAYED, UNDECIDED, Hand, Hypothesis, Successors
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.costs import fitted_costs
from piecetrack.decoder.model.endings import Endings
from piecetrack.decoder.model.free_clearing import FreeClearing, ending_of
from piecetrack.decoder.model.free_costs import FreeCosts, one_of
from piecetrack.decoder.model.free_crossing import FreeCrossing
from piecetrack.decoder.model.free_handling import FreeHandling
from piecetrack.decoder.model.free_moves import (
    GUESS_ODDS,
    UNSTORED_ODDS,
    FreeMoves,
    add_doubt,
    append,
    last_action,
    position_of,
    standing_on,
)
from piecetrack.decoder.model.sensors import OccupancySensor, SensorModel, TouchSensor
from piecetrack.decoder.model.timing import HandTiming
from piecetrack.decoder.ply import Anomaly, Ending, Ply
from piecetrack.decoder.steps import (
    BLIP,
    END,
    GRAZE_MS,
    LAND,
    LIFT,
    LONG_SILENCE_MS,
    REQUEST,
    SCAN,
    SILENCE,
    STORED,
    TOUCH,
    Step,
)
from piecetrack.games.free import FreeRules
from piecetrack.games.protocol import EMPTY
from piecetrack.record.setup import Setup, side_of

_MAX_UNSEEN_TARGETS = 8
_MAX_HIDDEN_MOVES = 2
_SCAN_BEAM = 8
_FLICKER_FOUND_MS = 30_000
"""A flicker is found, and the next step comes, within this time of its start."""
_STRAY = "a piece stands here that the game does not have there"


class FreeEndings(Endings):
    def disagreement(self, hypothesis: Hypothesis, step: Step) -> int:
        cells = hypothesis.ghosts * self._sensor.sees_position
        return cells | sum({1 << hand.at for hand in hypothesis.hands if hand.resting})

    def ending(self, hypothesis: Hypothesis, step: Step) -> Ending:
        return ending_of(hypothesis)

    @staticmethod
    def failed(hypothesis: Hypothesis, step: Step) -> tuple[int, int]:
        return 0, 0  # with no rules, nothing says what a cell should have read


class FreeModel:
    """Extends hypotheses, for one game with no rules on one board."""

    def __init__(self, setup: Setup, hints: Hints) -> None:
        self.layout = layout = setup.layout
        sensor, order = Sensor(setup.sensor), [side.casefold() for side in setup.sides]
        sides = {piece: order.index(side_of(piece)) for piece in setup.pieces}
        self.rules = FreeRules(layout, sides, turns=setup.turns)
        kind = TouchSensor if sensor is Sensor.TOUCH else OccupancySensor
        self.costs = costs = fitted_costs(kind.family)
        self.sensor: SensorModel = kind(costs, b"", layout.grid_size, hints)
        self.endings: Endings = FreeEndings(self.sensor)
        self._hints, self._timing = hints, HandTiming(costs, layout)
        self._hides_pieces = sensor not in (Sensor.TOUCH, Sensor.TAG)
        """Whether a piece can come to an occupied cell, or leave one, with no reading."""
        self._free = free = FreeCosts(layout, turns=setup.turns)
        self._moves = FreeMoves(costs, free, sensor, has_storage=len(layout.names) > layout.grid_size)
        self._start = start = {piece: layout.numbers[cell] for piece, cell in setup.start_cells.items()}
        known = zip(setup.pieces, setup.tag_ids if sensor is Sensor.TAG else (), strict=False)
        self.tag_ids = {piece: tag for piece, tag in known if tag}
        self._crossing = FreeCrossing(sensor, self.sensor, free, self._moves, layout)
        self._handling = FreeHandling(sensor, self.sensor, free, self._moves, self._crossing, layout, start)
        self.clearing = FreeClearing(self.rules, start, self.tag_ids, sensor, self.sensor, free, self._moves)

    def first_hypotheses(self, step: Step) -> list[Hypothesis]:
        """The ways to explain the board's first state."""
        costs, clearing, out = self.costs, self.clearing, Successors(inf)
        first = Hypothesis(Ply(None, self.rules.start({}, self.tag_ids), step.ms, step.ms))
        left, waiting = self._hints.left_standing, clearing.cleared(first, is_expected=True)
        if self._start and self.sensor.sees_position:
            if not clearing.begin_if_ready(first, step, out, 0):
                out.add(waiting)
            return out.found
        clearing.begin(first, step, out)
        if self._start and waiting.interruption:  # pads can't show whether the pieces stand ready
            waiting.interruption = waiting.interruption._replace(standing=left)
            out.add(waiting.paying(costs.not_set_up if left else costs.clearing))
        elif left:
            out.found[0].ghosts = left
        return out.found

    def extend(self, hypothesis: Hypothesis, step: Step, out: Successors) -> None:
        """Add the successors of a hypothesis that are within the limit of `out`."""
        old = hypothesis.successor(step)
        if old.interruption:
            self.clearing.stay(old, step, out)
            return
        if step.flickering:
            self._discount_flicker(old, step)
        current = [old]
        for part in sorted(step.parts, key=lambda part: (part.kind != LIFT, part.cell)):
            within = Successors(out.margin, out.limit)
            for each in current:
                self._extend(each, part, within)
            current = sorted(within.found, key=lambda each: each.cost)[:_SCAN_BEAM]
        for each in current:
            out.add(each) if step.kind == SCAN else self._extend(each, step, out)
        first = step.parts[0] if step.kind == SCAN else step
        if standing_on(old, first.cell) or (first.changed & self.clearing.start_cells and first.kind != BLIP):
            self.clearing.leave(old, first, out)

    def closing_cost(self, hypothesis: Hypothesis, step: Step) -> float:
        """About what it would cost if nothing more were read."""
        busy = sum(hand.origin != OFF and not hand.waited for hand in hypothesis.hands)
        is_clearing = hypothesis.interruption and not hypothesis.interruption.has_paused
        return hypothesis.cost + estimates.WAITED * (busy + bool(is_clearing))

    def shown(self, hypothesis: Hypothesis) -> Ply:
        """Its last ply, once the pieces that have been in hand for long are off the board."""
        shown = hypothesis.copy()
        for hand in hypothesis.hands:
            if hand.passed_over and hand.origin != OFF:
                append(shown, position_of(shown).aside(hand.piece, OFF), hand.lift.ms, hand.lift.ms)
        return shown.ply

    def _discount_flicker(self, new: Hypothesis, step: Step) -> None:
        """Undo what a cell seemed to do before it was found to flicker."""
        for hand in new.hands:
            is_unmoved = hand.at == hand.origin and hand.purpose == UNDECIDED
            if is_unmoved and (step.flickering & ~new.suspect | step.noisy * hand.waited) >> hand.at & 1:
                new.replace_hand(hand)
        last, ply = last_action(new), new.ply
        if last and ply.parent and last.targets & step.flickering & ~new.suspect:
            is_guess = last.is_aside or (ply.index, None) in new.doubts
            if is_guess and step.ms - ply.done_ms < _FLICKER_FOUND_MS:
                new.ply, new.hands = ply.parent, tuple(each for each in new.hands if each.piece != last.piece)
                new.doubts = doubts_before(new.doubts, ply.index)
        new.suspect |= step.flickering

    def _extend(self, old: Hypothesis, step: Step, out: Successors) -> None:
        for each in chain([old], self._unseen_moves(old, step, out)):
            if step.kind == REQUEST:
                out.add(self._requested(each, step))
            elif step.kind == STORED:
                self._store(each, step, out)
            elif step.kind >= SILENCE:
                out.add(self._waited(each, step))
            else:
                self._explain(each, step, out)

    def _explain(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, handling, kind = self.costs, self._handling, step.kind
        uncovers = kind == LAND and step.before != EMPTY and len(standing_on(old, step.cell)) > 1
        if kind in (LIFT, TOUCH) or uncovers:
            handling.lift(old, step, out)
        if kind in (LAND, TOUCH):
            handling.land(old, step, out)
        if kind in (BLIP, TOUCH):
            self._crossing.cross(old, step, out)
            timing = self._timing.start(step)
            if old.restless & step.changed or old.hands:
                timing = min(timing, costs.follow[step.gap_bin])
            paid = timing, self.sensor.noise(old, step.cell)
            previous = old.before.step if old.before else None
            near = self.layout.neighbours[step.cell] | step.changed
            if previous and previous.changed & near and step.gap <= GRAZE_MS and not position_of(old).waiting:
                paid = costs.glide[step.gap_bin], costs.grazed
            new, position = old.copy(), position_of(old)
            knocked = timing, one_of(self._free.knocked, len(position.stacks))
            if near & position.movers and not step.changed & position.movers and sum(knocked) < sum(paid):
                paid, new.adjusted_ms = knocked, step.ms
            new.pay(*paid)
            new.pay(*self.sensor.touch_length(costs.crossing, step))
            new.restless |= step.changed
            out.add(new)
        if step.noisy & step.changed and not old.handled & step.changed:
            out.add(old.paying(costs.flicker))

    def _unseen_moves(
        self, old: Hypothesis, step: Step, out: Successors, hidden: int = 0
    ) -> Iterator[Hypothesis]:
        """The hypotheses in which a piece came to an occupied cell before this step, which showed nothing."""
        position = position_of(old)
        if not self._hides_pieces or position.waiting or step.kind in (REQUEST, BLIP):
            return
        hands = [hand for hand in old.hands if hand.origin != OFF and hand.purpose != PUT_AWAY]
        for hand in hands:
            if not hand.waited and step.ms - hand.seen.ms >= step.pace / 2:
                yield from self._onto_occupied_cells(old, hand, step, out)
        if hands or not self.rules.has_stacks or step.kind > LAND or hidden == _MAX_HIDDEN_MOVES:
            return
        for cell, stack in position.stacks.items():
            if len(stack) > 1 and (self.rules.turns or (step.kind == LIFT and cell == step.cell)):
                for piece in [*filter(position.is_to_move, stack)][-2:]:
                    new = old.paying(self.costs.hidden_move[step.gap < step.silence_ms])
                    hand = Hand(cell, step, cell, step, 0.0, piece=piece)
                    for moved in self._onto_occupied_cells(new, hand, step, out):
                        yield moved
                        yield from self._unseen_moves(moved, step, out, hidden + 1)

    def _onto_occupied_cells(
        self, old: Hypothesis, hand: Hand, step: Step, out: Successors
    ) -> Iterator[Hypothesis]:
        position, layout = position_of(old), self.layout
        if not out.allows(old, sum(self._free.piece(old, position, hand.piece)) + estimates.OWN_PIECE):
            return
        reading = position.readings.get(hand.piece)
        stored = position.cells.get(layout.names[step.cell]) if step.kind == STORED else None
        cells = sorted(position.stacks, key=lambda cell: (cell != stored, layout.distance(hand.at, cell)))
        found = 0
        for cell in cells:
            there = standing_on(old, cell)
            if cell == hand.origin or not there or found == _MAX_UNSEEN_TARGETS:
                continue
            for victim, _ in self._handling.victims(old, hand, cell):
                if victim and position.readings.get(victim) != reading:
                    continue  # the cell would have read another piece
                found += 1
                is_guess = bool(victim) and cell != stored
                new = old.paying(
                    *(self.costs.off_trail,) * bool(hand.trail and not layout.neighbours[cell] >> hand.at & 1)
                )
                new.pay(*(self._free.pushed_unseen,) * is_guess)
                for moved in self._moves.play(new, hand, cell, step, out, victim):
                    moved.ply.done_ms = max(min(moved.ply.done_ms, step.ms - step.gap // 2), old.ply.done_ms)
                    if is_guess:
                        add_doubt(moved, GUESS_ODDS)
                    yield moved
                break

    def _store(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, slot = self.costs, self.layout.names[step.cell]
        for hand in old.hands:
            if hand.piece and hand.purpose != PUT_AWAY and not hand.resting:
                new = old.paying(*(costs.wrong_slot,) * (slot not in (PAD, hand.piece)))
                is_latest = all(
                    other.seen.ms <= hand.seen.ms or other.purpose == PUT_AWAY for other in old.hands
                )
                new.pay(*(costs.two_hands,) * (not is_latest and hand.purpose != CAPTURED))
                stored = hand._replace(
                    purpose=PUT_AWAY, waited=False, underway=False, estimate=estimates.OWN_PIECE
                )
                if hand.origin == OFF:
                    new.doubts = {
                        key: odds
                        for key, odds in new.doubts.items()
                        if (*key, odds) != (new.ply.index, None, UNSTORED_ODDS)
                    }
                for other in old.hands:  # only the last to be put away can be the next victim
                    if other.purpose == PUT_AWAY:
                        self._moves.let_go(new, other, step)
                new.replace_hand(hand, None if hand.origin == OFF else stored)
                out.add(new)
        out.add(old.paying(costs.idle_pad))

    def _waited(self, old: Hypothesis, step: Step) -> Hypothesis:
        """Nothing happened for a while, so the pieces in hand are less likely to be making a move."""
        new, moves, is_touch = old.copy(), self._moves, not self.sensor.sees_position
        released = old.copy()  # only to find what each hand would cost
        is_long = step.kind == END or step.gap >= LONG_SILENCE_MS
        for hand in old.hands:
            if hand.resting and (is_long or not hand.piece):
                if not step.noisy >> hand.at & 1:
                    new.pay(self.costs.stayed_on)
                    new.ply = new.ply.with_anomaly(Anomaly(hand.seen.ms, 1 << hand.at, _STRAY, "stray-piece"))
                moves.let_go(new, hand, step)
            elif step.kind == END or (hand.origin == OFF and (is_long or not hand.piece)):
                moves.let_go(new, hand, step)
            elif not hand.resting:
                is_off = hand.purpose == PUT_AWAY or (is_long and not is_touch)
                is_hovering = is_touch and hand.at != hand.origin and hand.purpose in (UNDECIDED, STRAYED)
                new.pay(*(self._free.hovered,) * (is_hovering and not hand.waited))
                paid = released.paid
                moves.let_go(released, hand, step)
                estimate = released.paid - paid
                if not (is_off or hand.waited or hand.origin == OFF):
                    estimate = min(estimate, hand.estimate + estimates.WAITED)
                waited = hand._replace(estimate=estimate, waited=True, underway=False, passed_over=is_off)
                new.replace_hand(hand, waited)
        if self._may_hide_a_move(new) and (new.ply.index + 1, None) not in new.doubts:
            new.doubts = {**new.doubts, (new.ply.index + 1, None): GUESS_ODDS}
        return new

    def _may_hide_a_move(self, hypothesis: Hypothesis) -> bool:
        """Whether a piece could go from a stack to an occupied cell, which no reading would show."""
        if not (self._hides_pieces and self.rules.has_stacks):
            return False
        position = position_of(hypothesis)
        stacks = position.stacks
        roomy = {cell for cell, stack in stacks.items() if len(stack) < self.rules.holds[cell]}
        shared = (
            cell for cell, stack in stacks.items() if len(stack) > 1 and any(map(position.is_to_move, stack))
        )
        return any(roomy - {cell} for cell in shared)

    def _requested(self, old: Hypothesis, step: Step) -> Hypothesis:
        """The user has said that a piece is off the board, or is about to come back."""
        new, piece, comes_back = old.copy(), step.tag[1:], step.tag[0] == "+"
        for hand in old.hands:
            is_done_with = (
                hand.waited or hand.purpose in (PUT_AWAY, CAPTURED) or not self.sensor.sees_position
            )
            if hand.piece == piece or (is_done_with and not hand.resting):
                self._moves.let_go(new, hand, step, is_gone=hand.piece == piece)
        position = position_of(new)
        if position.cells[piece] != OFF and not comes_back:
            new.ghosts |= 1 << position.cells[piece]  # it may have yet to be lifted
        if position.cells[piece] != OFF or (piece in position.waiting and not comes_back):
            append(new, position.aside(piece, OFF), step.ms, step.ms)
        new.asked = (*(each for each in new.asked if each != piece), *(piece,) * comes_back)
        return new
