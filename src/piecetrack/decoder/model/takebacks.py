"""Turns the last move back into pieces in hand, which must then go back or make another move."""

from piecetrack.core.layout import OFF
from piecetrack.decoder.doubts import doubts_before
from piecetrack.decoder.hypothesis import PLAYING, UNDECIDED, UNDOING, UNDONE, Hand, Hypothesis
from piecetrack.decoder.model import estimates
from piecetrack.decoder.model.moves import Moves
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.steps import LONGEST_REST_MS, Step
from piecetrack.games.protocol import PASS


class Takebacks:
    def __init__(self, sensor: SensorModel, moves: Moves) -> None:
        self._sensor = sensor
        self._costs = sensor.costs
        self._moves = moves

    def undo(self, old: Hypothesis, cell: int, step: Step) -> Hypothesis | None:
        """The hypothesis in which the last move is being taken back, starting with the piece on this cell."""
        costs, ply, action = self._costs, old.ply, old.ply.node.action
        if not (action and ply.parent) or action is PASS or old.handled & action.cells:
            return None
        new = old.copy()
        for hand in old.hands:
            if hand.resting:
                return None
            if hand.origin == OFF or (not self._sensor.sees_position and hand.purpose == UNDECIDED):
                self._moves.drop(new, hand, step)
        stood = step.ms - ply.done_ms
        was_let_go = stood >= step.let_go_ms or not ply.costs  # a move that was given, and not decoded, stood
        if old.phase == UNDOING:
            new.pay(costs.tidy[step.gap_bin], costs.takeback_again)
        elif was_let_go:
            is_over = ply.after_end or ply.node.result != "*"
            new.pay(self._moves.start(step), costs.played_on if is_over else costs.takeback[step.hurried])
        else:
            new.pay(costs.tried, costs.dwell[step.gap_bin])
        may_slide = stood <= LONGEST_REST_MS and self._sensor.sees_position and not action.taken
        hands = list(new.hands)
        for origin, target, _ in action.carries:
            if action.targets >> target & 1:
                rests = target != cell and not old.unseated >> target & 1
                slow = may_slide and len(action.carries) == 1 and origin != OFF
                hands.append(
                    Hand(origin, step, target, step, estimates.DECIDED, rests, 0, UNDONE, slow, rests)
                )
        for victim in action.taken:
            if not old.owed >> victim & 1 or action.targets >> victim & 1:
                hands.append(Hand(victim, step, victim, step, estimates.SAME_MOVE, purpose=UNDONE))
        new.hands = tuple(hands)
        new.owed = old.owed & ~action.cells | action.turned_cells & ~action.targets
        new.unseated &= ~action.cells
        new.ply = ply.taken_back(step.ms, old.doubts, was_let_go=was_let_go)
        new.doubts = doubts_before(old.doubts, new.ply.index + 1)
        new.phase = UNDOING if was_let_go or old.phase == UNDOING else PLAYING
        new.move_began, new.stored = len(new.costs), min(new.stored, new.ply.index)
        return new
