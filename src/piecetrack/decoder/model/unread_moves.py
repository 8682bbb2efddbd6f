"""Moves that end with no reading to show it: a capture by pushing off, or a landing that a sensor missed."""

from collections.abc import Iterator

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.hypothesis import TURNING, UNDECIDED, Hypothesis, Successors
from piecetrack.decoder.model.moves import Moves
from piecetrack.decoder.model.passes import after_pass
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.steps import BLIP, END, LAND, SILENCE, STORED, Step
from piecetrack.games.protocol import Action

_MAX_CHAIN = 3
"""The most moves that may end unread between two steps."""
_MAX_WORK = 600
"""No more are tried at one step. Real play needs far fewer; a board that has broken would take any number."""
_MAX_SILENT = 4
"""With more pieces than this unread, a move that nothing shows could be any."""
_LEAST_HANDLING = 1.5
"""About the least that a step costs, beyond its timing."""
_LEAST_UNCAUSED = 7.0
"""The same for a piece that is read although none is in hand."""


class UnreadMoves:
    """Any step may come after such moves, so they are tried at every one. Bounds spare most of the work."""

    def __init__(self, sensor: SensorModel, moves: Moves, layout: Layout) -> None:
        self._sensor = sensor
        self._costs = sensor.costs
        self._moves = moves
        self._neighbours = layout.neighbours

    def before(self, old: Hypothesis, step: Step, out: Successors, depth: int = 1) -> Iterator[Hypothesis]:
        """The hypotheses in which a move has ended before this step, which they have yet to explain."""
        moves, costs, node = self._moves, self._costs, old.ply.node
        room = out.room(old) - costs.move - moves.unpaid_start(old)
        if room < 0 or out.work > _MAX_WORK:
            return
        floor = self._least_for_step(old, step)
        usual, cheap = self._sensor.cost_of_missing(old, step)
        # A victim may be read beside its cell.
        beside = (
            self._neighbours[step.cell] if floor and len(old.hands) < 2 and room > costs.pushed_aside else 0
        )
        cheap = -1 if room >= floor + usual else cheap if room >= floor else cheap & beside
        for action in self._actions(old, step, cheap, depth) if cheap else ():
            out.work += 1
            least = min(floor, costs.pushed_aside) if action.taken and action.cells & beside else floor
            if new := moves.play(old, action, step, out, moves.prior(action), least):
                for settled in moves.with_replies(new, step, out):
                    yield settled
                    if depth < _MAX_CHAIN and (settled.hands or settled.unseated & settled.ply.node.movers):
                        yield from self.before(settled, step, out, depth + 1)
        may_have_passed = node.position.passing and node.movers and old.hands and depth == 1
        if may_have_passed and (passed := after_pass(self._sensor, old, 0, step, out)):
            yield from self.before(passed, step, out, _MAX_CHAIN)

    def _least_for_step(self, old: Hypothesis, step: Step) -> float:
        """About the least that the step can cost, once the pieces in hand have landed."""
        if step.kind >= STORED or old.owed or step.noisy:
            return 0.0
        node, hands = old.ply.node, old.hands
        if len(hands) > 1:
            is_victim = any(hand.origin == step.cell and not hand.waited for hand in hands)
            is_put_back = (
                step.kind == LAND and len(hands) == 2 and is_victim and not node.movers & step.changed
            )
            return _LEAST_UNCAUSED if is_put_back else 0.0
        needs_cause = step.kind in (LAND, BLIP) and not node.has_entries
        is_uncaused = needs_cause and not self._sensor.silent(old, step) & (~node.movers | step.changed)
        return self._moves.start(step) + (_LEAST_UNCAUSED if is_uncaused else _LEAST_HANDLING)

    def _actions(self, old: Hypothesis, step: Step, cheap: int, depth: int) -> Iterator[Action]:
        """The moves that are worth trying, of those that end on the `cheap` cells."""
        node = old.ply.node
        lifted = tried = 0
        for hand in old.hands:
            if hand.origin == OFF:
                if not hand.resting and hand.purpose == UNDECIDED:
                    yield from node.entries(1 << hand.at & cheap)
                continue
            bit = 1 << hand.origin
            was_tried = hand.waited and depth == 1  # at the silence
            felt = sum(1 << cell for cell, faint in step.faint.items() if faint.ms > hand.seen.ms)
            targets = cheap & felt if was_tried else cheap
            if node.movers & bit and hand.purpose != TURNING and targets:
                for action in node.actions_from(hand.origin):
                    is_open = len(action.carries) > 1 or not hand.resting
                    if action.targets & targets and is_open and not action.origins & tried:
                        yield action
                tried |= bit
            lifted |= bit
        # A move that nothing shows is worth trying only if the other side goes on, or a victim was lifted.
        goes_on = step.kind == END or (step.kind != SILENCE and not step.changed & node.movers)
        silent = self._sensor.silent(old, step) & node.movers & ~lifted
        for origin in cells_in(silent if silent.bit_count() <= _MAX_SILENT else 0):
            for action in node.actions_from(origin):
                is_shown = goes_on or action.targets & lifted
                if action.targets & cheap and is_shown and not action.origins & lifted:
                    yield action
