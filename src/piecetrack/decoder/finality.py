"""When a result has stood so long, and so clearly, that nothing on the board may change it any more."""

from collections.abc import Sequence

from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.decoder.model.protocol import HandlingModel
from piecetrack.decoder.ply import Doubts, Ply
from piecetrack.decoder.steps import Step

SHOWN_MS = 5000
"""How long the kings must show a result."""
REACHED_MS = 20_000
"""How long a position must stand in which the rules end the game, such as a mate."""
_MAX_ODDS_AGAINST = 0.005


def result_of(ply: Ply) -> str:
    """The result of a game that ends with this ply."""
    node = ply.node
    return "*" if node.after_illegal_move and not node.shown_result else node.result


def final_ms(ply: Ply) -> int | None:
    """When this ply's result will have stood for long enough. None if it has none, or is final already."""
    if ply.after_end or not ply.node.action or result_of(ply) == "*":
        return None
    return ply.done_ms + (SHOWN_MS if ply.node.shown_result else REACHED_MS)


def is_beyond_doubt(
    model: HandlingModel,
    leader: Hypothesis,
    rivals: Sequence[tuple[Hypothesis, float]],
    doubts: Doubts,
    step: Step,
) -> bool:
    """Whether the leader's result is still on the board, was read plainly, and is shared by its rivals."""
    ply = leader.ply
    action = ply.node.action
    assert action
    against = sum(odds for rival, odds in rivals if result_of(rival.ply) != result_of(ply))
    against += (leader.doubts if ply.node.shown_result else doubts).get((ply.index, None), 0.0)
    return against <= _MAX_ODDS_AGAINST and model.endings.is_undisturbed(leader, action.targets, step)
