"""Which cells matter to the leader's trouble, so that the search need go back only for those."""

from collections.abc import Sequence

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.hypothesis import Hypothesis

_TROUBLE_STEPS = 5


def cells_in_question(path: Sequence[Hypothesis], layout: Layout) -> list[int]:
    """For each hypothesis of the leader's past: the cells where a mistake then could cause the trouble now.

    A piece is traced back along its moves. What was on a cell before a move left or reached it can't matter.
    """
    cells = troubled = _cells_in_trouble(path[-_TROUBLE_STEPS:], layout)
    masks = []
    for number, hypothesis in enumerate(reversed(path)):
        cells |= troubled * (number <= _TROUBLE_STEPS)
        masks.append(cells)
        ply, before = hypothesis.ply, hypothesis.before
        while before and ply.index > before.ply.index and ply.parent:
            action = ply.node.action
            traced = action.origins if action and action.targets & cells else 0
            cells = cells & ~action.cells | traced if action else 0
            ply = ply.parent
    return masks[::-1]


def _cells_in_trouble(hypotheses: Sequence[Hypothesis], layout: Layout) -> int:
    """The cells of the handling that has not been plain, and those that a piece in hand has passed."""
    cells = 0
    for hypothesis in hypotheses:
        step, before = hypothesis.step, hypothesis.before or hypothesis
        if step and any(cost.is_trouble or cost.reason for cost in hypothesis.costs):
            cells |= step.changed | hypothesis.handled | before.handled
            for hand in (*hypothesis.hands, *before.hands):
                target = hand.at if hand.resting else step.cell
                if OFF not in (hand.origin, target):
                    cells |= layout.between(hand.origin, target)
    return cells


def may_help(rival: Hypothesis, ours: Hypothesis, cells: int) -> bool:
    """Whether a rival differs from the leader on these cells, or may be about to."""
    if (rival.unseated ^ ours.unseated | rival.ghosts ^ ours.ghosts | rival.suspect ^ ours.suspect) & cells:
        return True
    theirs, board = rival.ply.node.board, ours.ply.node.board
    if theirs is not board and any(theirs[cell] != board[cell] for cell in cells_in(cells)):
        return True
    return bool(rival.handled & cells) and rival.hands != ours.hands
