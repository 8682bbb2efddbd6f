"""How much trouble a hypothesis is in, and on which cells, so that the search need go back no further."""

from collections.abc import Sequence

from piecetrack.core.layout import OFF, Layout, cells_in
from piecetrack.decoder.hypothesis import Hypothesis

_RECENT_STEPS = 12
_CHECK_PLIES = 8
_STEPS_BEFORE = 4
"""The handling that leads to trouble begins up to so many steps earlier."""


def recent_trouble(hypothesis: Hypothesis, *, paid_only: bool = False) -> float:
    """The weight of the rare things that it has assumed for about its last two plies."""
    total, index = 0.0, hypothesis.ply.index - 2
    earlier: Hypothesis | None = hypothesis
    for _ in range(_RECENT_STEPS):
        if not earlier or earlier.ply.index < index:
            break
        costs = earlier.costs[earlier.move_began if earlier.ply.index == index else 0 :]
        total += sum([cost if paid_only else cost.trouble for cost in costs if cost.trouble])
        earlier = earlier.before
    return total


def has_guess_to_check(hypothesis: Hypothesis) -> bool:
    """Every few plies: whether the ones before had a guess, which the play since may speak against.

    A wrong guess need cause no trouble. A move to a dead cell reads like a capture by pushing off.
    """
    ply, before = hypothesis.ply, hypothesis.before
    if not before or ply.index // _CHECK_PLIES <= before.ply.index // _CHECK_PLIES:
        return False
    return any(ply.back_to(ply.index - back).was_guessed for back in range(2, _CHECK_PLIES + 2))


def cells_in_question(path: Sequence[Hypothesis], steps: int, layout: Layout) -> list[int]:
    """For each hypothesis of the leader's past: the cells where a mistake then could cause the trouble now.

    A piece is traced back along its moves. What was on a cell before a move left or reached it can't matter.
    """
    steps += _STEPS_BEFORE
    cells = troubled = _cells_in_trouble(path[-steps:], layout)
    masks = []
    for number, hypothesis in enumerate(reversed(path)):
        cells |= troubled * (number <= steps)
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
        if step and any(cost.trouble or cost.reason for cost in hypothesis.costs):
            cells |= step.changed | hypothesis.handled | before.handled
            action = hypothesis.ply.node.action if hypothesis.ply is not before.ply else None
            cells |= sum({1 << target for _, target, _ in action.carries if target != OFF}) if action else 0
            for hand in (*hypothesis.hands, *before.hands):
                target = step.cell if step.changed and not hand.resting else hand.at
                if OFF not in (hand.origin, target):
                    cells |= layout.between(hand.origin, target)
    return cells


def may_help(rival: Hypothesis, ours: Hypothesis, cells: int, leader: Hypothesis) -> bool:
    """Whether a rival differs on these cells from what the leader was then, or may be about to."""
    if rival.interruption:
        return bool(leader.interruption)
    if ours.interruption or rival.ply.node.rotation is not ours.ply.node.rotation:
        return True
    if (rival.unseated ^ ours.unseated | rival.ghosts ^ ours.ghosts | rival.suspect ^ ours.suspect) & cells:
        return True
    position = ours.ply.node.position
    if (
        position.passing
        and rival.ply.node.position.turn != position.turn
        and rival.ply.index > ours.ply.index
    ):
        return True  # a pass changes the colour of every later piece
    theirs, board = rival.ply.node.board, ours.ply.node.board
    if theirs is not board and any(theirs[cell] != board[cell] for cell in cells_in(cells)):
        return True
    return bool(rival.handled & cells) and rival.hands != ours.hands
