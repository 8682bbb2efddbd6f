"""A game as a tree: its main line, and the other lines that were played.

A `Variation` is stored from the ply at which it leaves the main line. When the main line changes, so do those
plies. The functions here therefore work on whole lines, each from the start of the game.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from piecetrack.record.game import Game, Move, Variation, VariationCause
from piecetrack.record.stored_game import shared_plies


class PlayedLine(NamedTuple):
    """A variation with all of its moves from the start of the game."""

    moves: tuple[Move, ...]
    cause: VariationCause


def other_lines(game: Game) -> list[PlayedLine]:
    """The game's variations, in their order."""
    return [PlayedLine(game.moves[: each.ply] + each.moves, each.cause) for each in game.variations]


def with_lines(game: Game, lines: Iterable[PlayedLine]) -> Game:
    """The game with these lines as its variations, sorted by ply and otherwise in the order given.

    A line that the main line or another one contains is left out, since no move is lost with it.
    """
    kept: list[PlayedLine] = []
    for line in lines:
        if not any(_contains(moves, line.moves) for moves in (game.moves, *(each.moves for each in kept))):
            kept = [*(each for each in kept if not _contains(line.moves, each.moves)), line]
    plies = ((shared_plies(game.moves, line.moves), line) for line in kept)
    variations = (Variation(ply, line.cause, line.moves[ply:]) for ply, line in plies)
    ordered = tuple(sorted(variations, key=lambda variation: variation.ply))
    return game if ordered == game.variations else replace(game, variations=ordered)


def succeeding(old: Game, new: Game, cause: VariationCause | None) -> Game:
    """`new`, a later version of `old`, with every variation of `old`, and with `old`'s main line as one more.

    With no `cause`, the old main line was a misreading, and is not kept.
    """
    left = [PlayedLine(old.moves, cause)] if cause else []
    return with_lines(new, [*other_lines(old), *left])


def _contains(longer: tuple[Move, ...], shorter: tuple[Move, ...]) -> bool:
    return len(shorter) <= len(longer) and shared_plies(longer, shorter) == len(shorter)
