"""The model of hands and sensors: every way in which a hypothesis could explain a step, with its cost."""

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.doubts import without_misread
from piecetrack.decoder.hints import Hints
from piecetrack.decoder.hypothesis import (
    CLEARING,
    UNDECIDED,
    Hand,
    Hypothesis,
    Interruption,
    Successors,
)
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.carrying import Carrying
from piecetrack.decoder.model.costs import Costs, fitted_costs
from piecetrack.decoder.model.endings import Endings
from piecetrack.decoder.model.landings import Landings
from piecetrack.decoder.model.lifts import Lifts
from piecetrack.decoder.model.missed_plies import MAX_UNSEEN, add_missed_plies
from piecetrack.decoder.model.moves import Moves
from piecetrack.decoder.model.out_of_play import MAX_UNREAD_AT_START, OutOfPlay
from piecetrack.decoder.model.sensors import OccupancySensor, SensorModel, TouchSensor
from piecetrack.decoder.model.storage import stored
from piecetrack.decoder.model.takebacks import Takebacks
from piecetrack.decoder.model.unread_moves import UnreadMoves
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.start_positions import StartPositions, occupied, states_by_kind
from piecetrack.decoder.steps import BLIP, END, GRAZE_MS, LAND, LIFT, SCAN, SILENCE, STORED, Step
from piecetrack.games.protocol import EMPTY, Rules

_SCAN_BEAM = 6
"""The most hypotheses that one becomes, part of the way through a scan."""
_SCAN_MARGIN = 10.0


class Model:
    """Extends hypotheses, for one game on one board."""

    def __init__(
        self,
        rules: Rules,
        layout: Layout,
        sensor: Sensor,
        hints: Hints,
        costs: Costs | None = None,
    ) -> None:
        self.rules = rules
        self.layout = layout
        kind = TouchSensor if sensor is Sensor.TOUCH else OccupancySensor
        self.costs = costs or fitted_costs(kind.family)
        self.sensor: SensorModel = kind(self.costs, states_by_kind(rules, sensor), layout.grid_size, hints)
        self.starts = StartPositions(rules, layout, sensor)
        self.endings = Endings(self.sensor)
        self._moves = Moves(self.sensor, layout)
        self._unread_moves = UnreadMoves(self.sensor, self._moves, layout)
        takebacks = Takebacks(self.sensor, self._moves)
        self._landings = Landings(self.sensor, self._moves, takebacks, layout)
        self._lifts = Lifts(self.sensor, self._moves, takebacks, self._landings, layout)
        self._carrying = Carrying(self.sensor, self._moves, layout)
        self._out_of_play = OutOfPlay(self.sensor, self._moves, self.starts, self.endings, layout)

    def first_hypotheses(self, step: Step, dead: int, *, strict: bool) -> list[Hypothesis]:
        """The ways to explain the board's first state. If `strict`, play has surely not begun."""
        costs, out = self.costs, Successors(float("inf"))
        ready = dict(self.starts.ready(step.state, MAX_UNREAD_AT_START))
        for root in self.starts.nodes:
            start = Hypothesis(
                Ply(None, root, step.ms, step.ms), costs.turned if root.rotation.degrees else 0.0
            )
            start.suspect = start.dead = dead
            if self.sensor.sees_position:
                wrong = self.endings.differences(root, step)
                if wrong and not strict and wrong.bit_count() <= 2 * MAX_UNSEEN:
                    add_missed_plies(start, step, self.sensor, out)
                if root in ready and not (strict and wrong & ~dead):
                    new = start.paying(*(costs.wrong_at_start,) * (wrong & ~dead).bit_count())
                    new.pay(*(costs.stayed_on,) * (wrong & step.filled).bit_count())
                    new.unseated, new.ghosts, new.suspect = (
                        wrong & ~step.filled,
                        wrong & step.filled,
                        wrong | dead,
                    )
                    out.add(new)
            else:
                out.add(start)
            if not (self.sensor.sees_position and (root.rotation.degrees or 0 in ready.values())):
                new = start.paying(costs.not_set_up)
                new.paid += min((each.cost for each in out.found), default=0.0) * self.sensor.sees_position
                untouched = 0 if self.sensor.sees_position else occupied(root.board)
                new.phase, new.interruption = CLEARING, Interruption(None, b"", untouched)
                out.add(new)
        return out.found

    def extend(self, hypothesis: Hypothesis, step: Step, out: Successors) -> None:
        """Add the successors of a hypothesis that are within the limit of `out`."""
        new = hypothesis.successor(step)
        if step.kind == SCAN:
            self._extend_over_scan(new, step, out)
        elif step.kind == SILENCE and not (new.hands or new.interruption):
            out.add(new)
        else:
            self._extend(new, step, out)

    def closing_cost(self, hypothesis: Hypothesis, step: Step) -> float:
        """About what it would cost if nothing more were read."""
        cost = hypothesis.cost
        if step.kind != END:
            for hand in hypothesis.hands:
                cost += 0.0 if hand.waited else estimates.WAITED
        return cost

    def shown(self, hypothesis: Hypothesis) -> Ply:
        return hypothesis.ply

    def _extend(self, old: Hypothesis, step: Step, out: Successors) -> None:
        if old.interruption:
            self._out_of_play.stay(old, step, out)
            return
        self._explain(old, step, out)
        if old.hands or self.sensor.silent(old, step) & old.ply.node.movers:
            for settled in self._unread_moves.before(old, step, out):
                self._explain(settled, step, out)

    def _explain(self, old: Hypothesis, step: Step, out: Successors) -> None:
        kind, bit = step.kind, step.changed
        if kind >= STORED:
            self._explain_pause(old, step, out)
            return
        if (old.suspect | old.missed) & bit:
            old = old.paying(*(self.costs.recovered,) * bool(old.suspect & bit))
            old.suspect, old.missed, old.dead = old.suspect & ~bit, old.missed & ~bit, old.dead & ~bit
        if kind == LIFT:
            self._lifts.lift(old, step, out)
        elif kind == LAND:
            self._landings.place(old, step, out)
            self._explain_in_place(old, step, out)
        elif kind == BLIP:
            self._explain_blip(old, step, out)
        else:
            self._explain_touch(old, step, out)
        if step.noisy & bit:
            self._explain_as_flicker(old, step, out)
        self._out_of_play.leave(old, step, out)

    def _explain_in_place(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """A piece that was standing there all along is read again, or is read as another."""
        costs, bit, kind = self.costs, step.changed, old.ply.node.board[step.cell]
        if step.before == EMPTY and not old.unseated & ~old.handled & bit:
            return
        if step.before == EMPTY:
            is_late = old.ply.missed[-1:] == (step.cell,) and step.ms - old.ply.done_ms < step.silence_ms
            paid = (costs.landed_late, costs.follow[step.gap_bin]) if is_late else (costs.reseated,)
            new = old.paying(*paid, *(self._moves.start(step),) * (not is_late))
        elif kind != EMPTY and self.sensor.state_of_kind[kind] == step.value and not old.handled & bit:
            is_owed = old.owed & bit
            new = old.paying(*((costs.turning, costs.follow[step.gap_bin]) if is_owed else (costs.reseated,)))
        else:
            new = old.paying(self._moves.start(step), costs.mistaken)
        if step.before == EMPTY and self.sensor.state_of_kind[kind] != step.value:
            new.pay(costs.not_swapped if old.ply.slack or old.owed & bit else costs.mistaken)
        if any(anomaly.cells & bit for anomaly in old.ply.misplaced):
            new.doubts = without_misread(new.doubts)
        new.unseated &= ~bit
        out.add(new)

    def _explain_blip(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, bit = self.costs, step.changed
        self._carrying.cross(old, step, out)
        if old.unseated & bit and not old.handled & bit:
            self._lifts.lift(old.paying(costs.lifted_with_blip), step, out)
        self._explain_as_noise(old, step, out)

    def _explain_touch(self, old: Hypothesis, step: Step, out: Successors) -> None:
        costs, node = self.costs, old.ply.node
        is_empty = node.board[step.cell] == EMPTY
        if old.hands or is_empty or not node.movers & step.changed:
            self._landings.place(old, step, out)
        self._lifts.lift(old.paying(costs.gripping[step.contact]), step, out)
        may_slide = step.glides or step.contact <= 1 or step.gap <= GRAZE_MS
        if (may_slide or node.has_entries) and (is_empty or old.handled & step.changed or step.glided):
            self._carrying.cross(old, step, out)
        if old.hands or node.has_entries:
            self._carrying.hold(old, step, out)
        self._explain_as_noise(old.paying(costs.crossing[step.contact]), step, out)

    def _explain_as_noise(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """A brief reading that no piece in hand caused by being on the cell."""
        costs = self.costs
        if not out.allows(old, min(costs.noise_again, costs.pushed_aside) + self._moves.unpaid_start(old)):
            return
        previous = old.before.step if old.before else None
        near = self.layout.neighbours[step.cell] | step.changed
        if self._landings.is_pushed_aside(old, step):
            out.add(old.paying(costs.pushed_aside, costs.follow[step.gap_bin]))
        elif step.gap <= GRAZE_MS and previous and previous.changed & near and not old.ply.node.has_entries:
            out.add(old.paying(costs.grazed, costs.glide[step.gap_bin]))
        else:
            timing = self._moves.start(step)
            if old.restless & step.changed:
                timing = min(timing, costs.follow[step.gap_bin])
            new = old.paying(timing, self.sensor.noise(old, step.cell))
            new.restless |= step.changed
            out.add(new)

    def _explain_as_flicker(self, old: Hypothesis, step: Step, out: Successors) -> None:
        new, bit = old.paying(self.costs.flicker), step.changed
        if step.kind in (LIFT, LAND):
            if old.handled & bit:
                return
            stands = old.ply.node.board[step.cell] != EMPTY
            new.unseated = new.unseated & ~bit | bit * (stands and step.kind == LIFT)
            new.ghosts = new.ghosts & ~bit | bit * (not stands and step.kind == LAND)
        out.add(new)

    def _explain_pause(self, old: Hypothesis, step: Step, out: Successors) -> None:
        if step.kind == SILENCE:
            self._carrying.wait(old, step, out)
        elif step.kind == STORED:
            out.add(stored(old, step, self.rules, self.layout, self.sensor))
        else:
            new = old.copy()
            for hand in old.hands:
                self._leave_in_hand(new, hand, step)
            new.pay(*(self.costs.idle_pad,) * (old.stored > old.ply.index))
            if old.ghosts & ~old.suspect & ~step.noisy and old.ply.misplaced:
                new.pay(self.costs.unconfirmed)
            out.add(new)

    def _leave_in_hand(self, new: Hypothesis, hand: Hand, step: Step) -> None:
        """Charge for a piece that is out of its place when the readings end."""
        costs = self.costs
        is_adjusted = not self.sensor.sees_position or new.unseated >> max(hand.origin, 0) & 1
        if hand.origin == OFF and hand.resting:
            new.pay(self._moves.start(hand.lift), self.sensor.noise(new, hand.at))
            new.replace_hand(hand, hand._replace(estimate=0.0))
            return
        if not hand.resting and (hand.origin == OFF or (is_adjusted and hand.at == hand.origin)):
            self._moves.drop(new, hand, step)
            return
        new.pay(costs.left_misplaced if hand.resting else costs.left_in_hand)
        new.pay(*(self._moves.start(hand.lift),) * (hand.purpose == UNDECIDED))
        new.pay(*(costs.short_trail,) * bool(hand.trail and not hand.resting))
        new.replace_hand(hand, hand._replace(estimate=0.0))

    def _extend_over_scan(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """The changes of one scan are handling in quick succession, or come from readings being missed."""
        current = [old]
        for part in step.parts:
            within = Successors(_SCAN_MARGIN, out.limit)
            for hypothesis in current:
                self._extend(hypothesis, part, within)
            best: dict[object, Hypothesis] = {}
            for hypothesis in sorted(within.found, key=lambda each: each.cost):
                if hypothesis.cost - hypothesis.slack <= within.limit and len(best) < _SCAN_BEAM:
                    best.setdefault((hypothesis.key, hypothesis.ply.history), hypothesis)
            current = list(best.values())
        for hypothesis in current:
            if old.interruption or not hypothesis.interruption or len(step.parts) > 2:
                out.add(hypothesis)  # two hands seldom begin to clear in the very same scan
        if old.interruption:
            return
        missed = old.paying(self._moves.start(step))
        for hand in old.hands:
            missed.pay(*(self._moves.start(hand.lift),) * (hand.purpose == UNDECIDED))
        missed.hands = ()
        add_missed_plies(missed, step, self.sensor, out)
        self._out_of_play.leave(old, step, out)
