"""When a result has stood so long, and so clearly, that nothing on the board may change it any more."""

from collections.abc import Sequence

from piecetrack.decoder import costs
from piecetrack.decoder.hypothesis import Doubts, Hypothesis, Ply
from piecetrack.decoder.model.evidence import Evidence
from piecetrack.decoder.steps import Step

SHOWN_MS = 5000
"""How long the kings must show a result."""
REACHED_MS = 20_000
"""How long a position must stand in which the rules end the game, such as a mate."""


def result_of(ply: Ply) -> str:
    """The result of a game that ends with this ply."""
    node = ply.node
    return node.shown_result or ("*" if node.after_illegal_move else node.position.result())


def final_ms(ply: Ply) -> int | None:
    """When this ply's result will have stood for long enough. None if it has none, or is final already."""
    if ply.after_end or not ply.node.action or result_of(ply) == "*":
        return None
    return ply.done_ms + (SHOWN_MS if ply.node.shown_result else REACHED_MS)


def may_be_in_hand(ply: Ply, step: Step) -> bool:
    """Whether the last move showed no landing, so that its player may only be holding the piece."""
    unseen = costs.PUSHED_OFF in ply.costs and not ply.node.shown_result
    action = ply.node.action
    return unseen and action is not None and step.changed_ms[action.carries[0][1]] < ply.lifted


def is_beyond_doubt(
    evidence: Evidence, leader: Hypothesis, rivals: Sequence[Hypothesis], doubts: Doubts, step: Step
) -> bool:
    """Whether the leader's result is still on the board, was read plainly, and is that of every rival."""
    ply = leader.ply
    action = ply.node.action
    assert action
    return (
        evidence.is_undisturbed(leader, action.targets, step)
        and all(cost <= costs.MARGIN for cost in ply.costs)
        and all(result_of(rival.ply) == result_of(ply) for rival in rivals)
        and (ply.index, None) not in leader.doubts
        and (ply.node.shown_result is not None or (ply.index, None) not in doubts)
    )
