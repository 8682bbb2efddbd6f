"""In a game with no rules: a piece in hand passes over a cell, is tried on it, or counts a move out."""

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.readings import Sensor
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.hypothesis import (
    CAPTURED,
    PUT_AWAY,
    STRAYED,
    UNDONE,
    Hand,
    Hypothesis,
    Successors,
)
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.free_costs import FreeCosts
from piecetrack.decoder.model.free_moves import (
    FreeMoves,
    position_of,
    standing_on,
)
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.model.timing import HandTiming
from piecetrack.decoder.steps import Step

_SLIDE_GAP_MS = 300
_LONGEST_COUNT = 3.5
"""In cells. A count may leave out one or two, as where there is no room."""


class FreeCrossing:
    """Adds the successors in which a piece that was read on a cell is still in hand."""

    def __init__(
        self, sensor: Sensor, sensor_model: SensorModel, free: FreeCosts, moves: FreeMoves, layout: Layout
    ) -> None:
        self._sensor, self._costs, self._free, self._moves = sensor_model, sensor_model.costs, free, moves
        self._timing, self._layout = HandTiming(self._costs, layout), layout
        self._is_touch = sensor is Sensor.TOUCH

    def cross(self, old: Hypothesis, step: Step, out: Successors) -> None:
        """A piece in hand passes over the step's cell, or touches it without being let go."""
        costs, length = self._costs, self._sensor.touch_length
        has_room = len(standing_on(old, step.cell)) < position_of(old).rules.holds[step.cell]
        for hand in old.hands:
            if hand.resting or hand.purpose == PUT_AWAY or (hand.at == step.cell and not hand.trail):
                continue
            waited, gap = step.bin_since(hand.seen), step.ms - hand.seen.until
            is_next = (
                self._layout.distance(hand.at, step.cell) < 1.5
                or self._layout.neighbours[hand.at] & step.changed
            )
            estimate = hand.estimate
            if hand.origin != OFF:
                going = (
                    estimates.TARGET
                    if hand.origin == step.cell
                    else self._free.target(hand.origin, step.cell)
                )
                estimate = sum(self._moves.choosing(old, hand)) + going
                self._touch_down(old, hand, step, out, estimate)
            if hand.purpose == CAPTURED:
                paid: tuple[Cost, ...] = costs.pushed_aside if is_next else costs.stray, costs.follow[waited]
            elif is_next and gap <= _SLIDE_GAP_MS:
                paid = costs.crossed, costs.glide[waited], *(costs.grazed,) * (not has_room)
            else:
                paid = costs.hopped, costs.carry[waited], *(costs.grazed,) * (not has_room)
                paid += (costs.off_trail,) * (hand.at != hand.origin)
            lingers = min(length(costs.crossing, step), length(costs.trying, step), key=sum)
            new = old.paying(
                *paid, *(lingers if step.glides and step.glided else length(costs.crossing, step))
            )
            moved = hand._replace(at=step.cell, seen=step, waited=False, underway=True, estimate=estimate)
            new.replace_hand(hand, moved._replace(trail=hand.trail | step.changed))
            out.add(new)

    def _touch_down(self, old: Hypothesis, hand: Hand, step: Step, out: Successors, estimate: float) -> None:
        """The piece is tried on the step's cell, or touched to it to count a move out."""
        costs, free, length = self._costs, self._free, self._sensor.touch_length
        if hand.at == step.cell or hand is not old.hands[-1]:
            return
        moved = hand._replace(at=step.cell, seen=step, waited=False, underway=True, estimate=estimate)
        moved = moved._replace(trail=0 if self._is_touch else step.changed)
        if hand.origin != step.cell and position_of(old).has_room(step.cell):
            new = old.paying(*self._timing.travel(hand, step), *self._moves.choosing(old, hand))
            new.pay(costs.tried, free.target(hand.origin, step.cell), *length(costs.trying, step))
            new.replace_hand(hand, moved._replace(purpose=UNDONE, estimate=estimates.TARGET))
            out.add(new)
        away = self._layout.distance(hand.at, step.cell)
        is_counting = hand.purpose == STRAYED
        if free.may_count and away < _LONGEST_COUNT and step.ms - hand.seen.until <= step.silence_ms:
            new = old.paying(
                costs.carry[step.bin_since(hand.seen)], free.counted_on if is_counting else free.counted(old)
            )
            new.pay(
                *self.counting_on(hand, step),
                *min(length(costs.crossing, step), length(costs.placing, step), key=sum),
            )
            new.habits = new.habits._replace(counted=new.habits.counted + (not is_counting))
            new.replace_hand(hand, moved._replace(purpose=STRAYED))
            out.add(new)

    def counting_on(self, hand: Hand, step: Step) -> tuple[Cost, ...]:
        """The cost of a count that leaves cells out, turns back, or breaks its rhythm."""
        distance, free = self._layout.distance, self._free
        cells = max(round(distance(hand.at, step.cell)), 1)
        turns_back = distance(hand.origin, step.cell) < distance(hand.origin, hand.at) - 0.5
        is_late = hand.purpose == STRAYED and step.gap > cells * (2 * hand.seen.gap + _SLIDE_GAP_MS)
        return (free.counted_past,) * (min(cells - 1, 3) + 2 * turns_back + is_late)
