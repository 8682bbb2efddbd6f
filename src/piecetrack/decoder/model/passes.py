"""A pass, which no sensor can see. It is inferred from the piece that is put down next."""

from piecetrack.decoder.hypothesis import Hypothesis, Successors
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.ply import Doubts, Ply
from piecetrack.decoder.steps import TOUCH, Step
from piecetrack.games.protocol import PASS

_PASS_ALLOWANCE = 1.5
_MAX_EARLIER_PASSES = 20


def after_pass(
    sensor: SensorModel, old: Hypothesis, landed: int, step: Step, out: Successors
) -> Hypothesis | None:
    """The hypothesis after a pass, if that is worth trying for a piece that has landed on these cells."""
    node, state_of_kind = old.ply.node, sensor.state_of_kind
    entries = node.entries(landed)
    fits = any(step.kind == TOUCH or state_of_kind[action.carries[0][2]] == step.value for action in entries)
    if not (passing := node.passing(landed, fits=fits and not out.is_going_back)):
        return None
    after, is_forced = passing
    new = old.copy() if is_forced else old.paying(sensor.costs.passed)
    new.ply = Ply(old.ply, after, old.ply.lifted, old.ply.done_ms, new.costs[len(old.costs) :])
    new.move_began, new.allowance = len(new.costs), max(new.allowance, _PASS_ALLOWANCE)
    if fits:
        new.doubts = {**new.doubts, **_earlier_passes(old.ply)}
    return new


def _earlier_passes(ply: Ply) -> Doubts:
    """Where colours go unread, a pass may have come at any time since a capture last showed them."""
    indexes = []
    while ply.parent and (action := ply.node.action) and not (action.taken or action is PASS):
        indexes.append(ply.index)
        ply = ply.parent
    return {(index, PASS): 1 / (count + 2) for count, index in enumerate(indexes[:_MAX_EARLIER_PASSES])}
