"""What the time between two steps costs, by what the hand was doing meanwhile."""

from piecetrack.core.layout import Layout
from piecetrack.decoder.cost import Cost
from piecetrack.decoder.hypothesis import TURNING, Hand
from piecetrack.decoder.model.costs import Costs
from piecetrack.decoder.steps import Step


class HandTiming:
    def __init__(self, costs: Costs, layout: Layout) -> None:
        self._costs = costs
        self._neighbours = layout.neighbours

    def start(self, step: Step) -> Cost:
        """The cost of something new beginning at this step."""
        return self._costs.start[step.hurried][step.gap_bin]

    def follow_up(self, step: Step) -> tuple[Cost, ...]:
        """The cost of a move's handling going on at this step: promptly, or after the hand has hesitated."""
        follow, start, hesitated = self._costs.follow[step.gap_bin], self.start(step), self._costs.hesitated
        return (follow,) if follow <= start + hesitated else (start, hesitated)

    def travel(self, hand: Hand, step: Step, made_way: Step | None = None) -> tuple[Cost, ...]:
        """The cost of the time that a piece took to the step's cell, or took once another had `made_way`."""
        costs, is_next = self._costs, self._neighbours[step.cell] >> hand.at & 1
        if made_way and made_way.ms > hand.seen.ms and not hand.passed_over:
            carry = costs.carry[step.bin_since(made_way)]
            return (min(carry, self.start(step)) if hand.waited else carry,)  # a slow hand stays slow
        waited = step.bin_since(hand.seen)
        if (hand.trail or hand.slow) and (is_next or hand.at == step.cell):
            return (costs.glide[waited],)
        if hand.seen.glides and is_next:
            return costs.crossed, costs.glide[waited]
        return ((costs.away if hand.purpose == TURNING else costs.carry)[waited],)
