"""How likely each ply is to be right, from the rivals that the search has met.

A rival counts against the first ply at which it differs, by its odds against the winner. So a move's
confidence is the probability that it is right if those before it are, and a game's is their product.
"""

from math import exp

from piecetrack.decoder.ply import Doubts, Ply
from piecetrack.games.protocol import Action

_MIN_ODDS = 0.001
"""Rivals that are less likely are forgotten."""
MISREAD_ODDS = 0.15
"""A piece that is read beside its square may really stand there, until a player puts it right."""


def odds_for(extra_cost: float) -> float:
    """The odds of a hypothesis that costs this much more than the winner. They are even at best."""
    return exp(-max(extra_cost, 0.0))


def with_rival(doubts: Doubts, ours: Ply, theirs: Ply, their_doubts: Doubts, odds: float) -> Doubts:
    """Our doubts, with those that a rival adds. They are the same object if it adds none.

    The search may meet the same rival twice, so of two that differ from us alike only the likelier counts.
    """
    if odds < _MIN_ODDS or (their_doubts is doubts and ours.history == theirs.history):
        return doubts
    added: dict[tuple[int, Action | None], float] = {}
    index = theirs.index + 2
    if ours.history != theirs.history:
        index, action = fork(ours, theirs)
        if action is None and theirs.undone and fork(ours, theirs.undone)[0] != index:
            return doubts  # the rival has taken the move back, so it agrees that it was played
        later = sum([each for (at, _), each in their_doubts.items() if at > index])
        added[index, action] = odds * (1 + later)
    if their_doubts is not doubts:
        added |= {
            key: odds * each for key, each in their_doubts.items() if key[0] <= index and key not in added
        }
    added = {key: each for key, each in added.items() if each > doubts.get(key, _MIN_ODDS)}
    return {**doubts, **added} if added else doubts


def fork(ours: Ply, theirs: Ply) -> tuple[int, Action | None]:
    """The index at which a rival's record first differs from ours, and what it has there."""
    left: Ply | None = ours
    right: Ply | None = theirs
    index, action, is_start = 0, None, False
    while left and right and left.history != right.history:
        index = max(left.index, right.index)
        action = right.node.action if right.index == index else None
        is_start = left.index == index and not left.node.action
        left = left.parent if left.index == index else left
        right = right.parent if right.index == index else right
    # Doubt about how a game began shows on its first move.
    return (index + 1, None) if is_start and action is None else (index, action)


def doubts_before(doubts: Doubts, index: int) -> Doubts:
    """The doubts that remain when the record is cut back to before this ply."""
    return {key: odds for key, odds in doubts.items() if key[0] < index}


def without_misread(doubts: Doubts) -> Doubts:
    """The doubts that remain once a piece that was read beside its square is read on it."""
    return {key: odds for key, odds in doubts.items() if odds != MISREAD_ODDS}
