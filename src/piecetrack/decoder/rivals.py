"""Comparing hypotheses: which one leads, and which others cast doubt on it.

*Surprise* is how unlikely the moves are as play, such as failing to recapture. It chooses among hypotheses
whose costs are close, but never dismisses one that fits the readings as well as the best.
"""

from collections.abc import Callable, Sequence
from operator import attrgetter

from piecetrack.decoder.costs import MARGIN
from piecetrack.decoder.hypothesis import Doubts, Hypothesis, Ply
from piecetrack.games.protocol import Action

_AS_GOOD = 1.0
"""A hypothesis that costs no more than this extra fits the readings as well."""
_DISMISSED = MARGIN + 0.8
"""One that fits less well is no rival once cost and surprise together leave it this far behind."""


def most_plausible(
    hypotheses: Sequence[Hypothesis], cost: Callable[[Hypothesis], float] = attrgetter("cost")
) -> Hypothesis:
    """The best by cost and surprise together. Of equals, the first."""
    finalists: dict[int, Hypothesis] = {}
    for hypothesis in hypotheses:
        best = finalists.setdefault(hypothesis.ply.index, hypothesis)
        if (
            best is not hypothesis
            and cost(hypothesis) + hypothesis.ply.surprise < cost(best) + best.ply.surprise - 1e-9
        ):
            finalists[hypothesis.ply.index] = hypothesis
    candidates = list(finalists.values())
    totals = [
        cost(hypothesis) + surprise
        for hypothesis, surprise in zip(candidates, _surprises(candidates), strict=True)
    ]
    return candidates[totals.index(min(totals))]


def casts_doubt(best: Hypothesis, other: Hypothesis, behind: float) -> bool:
    """Whether a hypothesis that costs `behind` more than the best is still a rival."""
    if not _AS_GOOD < behind <= MARGIN:
        return behind <= MARGIN
    ours, theirs = _surprises((best, other))
    return behind + theirs - ours <= _DISMISSED


def _surprises(hypotheses: Sequence[Hypothesis]) -> list[float]:
    """Counted up to the last ply that is a move in all, so that making fewer moves is no advantage."""
    shared = min(
        hypothesis.ply.index - (not hypothesis.ply.node.action or bool(hypothesis.ply.node.shown_result))
        for hypothesis in hypotheses
    )
    plies = [hypothesis.ply.back_to(shared) for hypothesis in hypotheses]
    alike = all(ply.history == plies[0].history for ply in plies)
    return [0.0 if alike else ply.surprise for ply in plies]


def merged(known: Hypothesis, new: Hypothesis) -> Hypothesis:
    """The better of two hypotheses in the same state, with the doubts that the other casts on it."""
    if abs(known.cost - new.cost) > MARGIN:
        return new if new.cost < known.cost else known
    if known.ply.history == new.ply.history:
        winner, loser = (new, known) if new.cost < known.cost - 1e-9 else (known, new)
        doubts = winner.doubts | loser.doubts
        if (ply := winner.ply.with_lines(loser.ply.lines)) is not winner.ply:
            winner = winner.with_ply(ply)  # a line that may have been played is kept
    else:
        winner, loser = (new, known) if most_plausible((known, new)) is new else (known, new)
        if not casts_doubt(winner, loser, loser.cost - winner.cost):
            return winner
        doubts = winner.doubts | loser.doubts | disputed(winner.ply, loser.ply)
    return winner if len(doubts) == len(winner.doubts) else winner.with_doubts(doubts)


def disputed(ours: Ply, theirs: Ply) -> Doubts:
    """Where a rival's record differs from ours."""
    mine: list[Action | None] = []
    other: list[Action | None] = []
    left: Ply | None = ours
    right: Ply | None = theirs
    while left and right and left.history != right.history:
        deepest = max(left.index, right.index)
        if left.index == deepest:
            mine.append(left.node.action)
            left = left.parent
        if right.index == deepest:
            other.append(right.node.action)
            right = right.parent
    # A rival with a move more or less goes on to play the same moves under other numbers.
    same = 0
    while same < min(len(mine), len(other)) and _name(mine[same]) == _name(other[same]):
        same += 1
    first = ours.index + 1 - len(mine)
    mine, other = mine[same:][::-1], other[same:][::-1]
    if not mine:
        return frozenset((first, action) for action in other[:1] if action)
    other += [None] * len(mine)
    return frozenset(
        (first + n, other[n]) for n, action in enumerate(mine) if _name(action) != _name(other[n])
    )


def _name(action: Action | None) -> str | None:
    return action.name if action else None
