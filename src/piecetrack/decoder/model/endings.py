"""What a hypothesis has to report: how the board differs from its game, and what it leaves unexplained."""

from piecetrack.core.layout import OFF
from piecetrack.decoder.hypothesis import LOST, TURNING, UNDECIDED, Hypothesis, Interruption
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.ply import Anomaly, Ending, Ply
from piecetrack.decoder.start_positions import differences
from piecetrack.decoder.steps import Step
from piecetrack.games.positions import Node

_MANY_ODD = 4
_RESULT_UNREAD = "a piece that shows the result was not read, so the result is a guess"


class Endings:
    """Answers questions about a hypothesis as it stands after a step."""

    def __init__(self, sensor: SensorModel) -> None:
        self._sensor = sensor
        self._costs = sensor.costs

    def differences(self, node: Node, step: Step) -> int:
        """The cells that don't read as they would in this position."""
        return differences(node.board.translate(self._sensor.state_of_kind), step.state)

    def disagreement(self, hypothesis: Hypothesis, step: Step) -> int:
        """The cells on which the board and the hypothesis differ."""
        if self._sensor.sees_position:
            return self.differences(hypothesis.ply.node, step)
        if hypothesis.interruption and hypothesis.interruption.anomaly:
            return hypothesis.interruption.anomaly.cells
        return self.out_of_place(hypothesis)

    def out_of_place(self, hypothesis: Hypothesis) -> int:
        """The cells of the pieces in hand, but for those on pads that may only have been adjusted."""
        cells = 0
        for hand in hypothesis.hands:
            is_adjusted = hand.purpose in (UNDECIDED, TURNING) and hand.at == hand.origin
            if self._sensor.sees_position or not is_adjusted:
                cells |= (1 << hand.origin if hand.origin != OFF else 0) | hand.resting << hand.at
        return cells

    def is_undisturbed(self, hypothesis: Hypothesis, cells: int, step: Step) -> bool:
        """Whether the pieces that the hypothesis has on these cells still stand there, out of any hand."""
        if not hypothesis.interruption:
            return not cells & self.out_of_place(hypothesis) and not any(
                cells >> hand.origin & 1
                for hand in hypothesis.hands
                if hand.origin != OFF and not hand.waited
            )
        if self._sensor.sees_position:
            return not cells & self.differences(hypothesis.ply.node, step) & ~hypothesis.unseated
        return not cells & ~hypothesis.interruption.standing

    def ending(self, hypothesis: Hypothesis, step: Step) -> Ending:
        """What there is to report if the game ends here."""
        ply = hypothesis.ply
        anomalies = [anomaly for anomaly in ply.misplaced if anomaly.kind == "stray-piece"]
        if ply.node.shown_result and ply.node.action and any(c.is_guess and c.trouble for c in ply.costs):
            anomalies.append(Anomaly(ply.done_ms, ply.node.action.targets, _RESULT_UNREAD, "other"))
        if hypothesis.interruption:
            is_lost = hypothesis.phase == LOST and not ply.node.shown_result
            if hypothesis.interruption.anomaly and (
                is_lost or self._is_not_tidying(ply.node, hypothesis.interruption)
            ):
                anomalies.append(hypothesis.interruption.anomaly)
        elif not ply.node.shown_result:
            unconfirmed = hypothesis.ghosts & ~hypothesis.suspect & ~step.noisy
            for anomaly in ply.misplaced:
                if anomaly.cells & unconfirmed and anomaly.kind != "stray-piece":
                    anomalies.append(anomaly._replace(cells=anomaly.cells & ~hypothesis.unseated))
            if cells := self.out_of_place(hypothesis):
                ms = min(hand.lift.ms for hand in hypothesis.hands)
                anomalies.append(Anomaly(ms, cells, self._costs.left_in_hand.reason, "board-differs"))
        return Ending(tuple(anomalies), *self.failed(hypothesis, step))

    @staticmethod
    def failed(hypothesis: Hypothesis, step: Step) -> tuple[int, int]:
        """The dead sensors and the stuck ones. A sound one may miss a piece, but does not invent one."""
        failed = hypothesis.dead | hypothesis.ghosts & hypothesis.suspect
        return failed & ~step.filled, failed & step.filled

    @staticmethod
    def _is_not_tidying(node: Node, interruption: Interruption) -> bool:
        """Whether pieces have gone to cells where the start has none, as they would in play."""
        is_odd = interruption.odd >= _MANY_ODD or interruption.odd > interruption.tidied
        return is_odd and node.action is not None and node.result == "*"

    @staticmethod
    def before_tidying(ply: Ply) -> Ply:
        """The last ply that did more than take pieces to their starting squares."""
        while ply.parent and ply.node.action and ply.node.returns_to_start(ply.node.action):
            ply = ply.parent
        return ply
