"""A game as a tree: its main line, and the other lines that were played.

A `Variation` is stored from the ply at which it leaves the main line. When the main line changes, so do those
plies. The functions here therefore work on whole lines, each from the start of the game. A continuation
belongs to the line that it follows, and goes wherever that goes.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from piecetrack.record.game import Aside, Game, Move, Variation, VariationCause
from piecetrack.record.stored_game import shared_plies

READ_BY_SECOND_LOOK = "a second look read it"
"""The reason on the first move of a line that a second look offers in place of a final game's."""


class PlayedLine(NamedTuple):
    """A variation with all of its moves from the start of the game."""

    moves: tuple[Move, ...]
    cause: VariationCause
    continuation: tuple[Move, ...] = ()
    asides: tuple[Aside, ...] = ()


def shown_cause(variation: Variation) -> str:
    """Its cause, or `second look` for a line that has only been offered. That is stored as a correction."""
    is_offered = any(READ_BY_SECOND_LOOK in move.reasons for move in variation.moves[:1])
    return "second look" if is_offered else variation.cause


def accepted(moves: Iterable[Move]) -> tuple[Move, ...]:
    """A line's moves once it has been made the main line, and so is no longer only offered."""
    return tuple(
        replace(move, reasons=tuple(each for each in move.reasons if each != READ_BY_SECOND_LOOK))
        for move in moves
    )


def all_moves(line: Game | PlayedLine) -> tuple[Move, ...]:
    """The legal moves, and then the continuation."""
    return line.moves + line.continuation


def main_line(game: Game, cause: VariationCause) -> PlayedLine:
    """The game's main line, as it is kept when another takes its place."""
    return PlayedLine(game.moves, cause, game.continuation, game.asides)


def other_lines(game: Game) -> list[PlayedLine]:
    """The game's variations, in their order."""
    return [
        PlayedLine(
            game.moves[: each.ply] + each.moves,
            each.cause,
            each.continuation,
            (*(aside for aside in game.asides if aside.plies < each.ply), *each.asides),
        )
        for each in game.variations
    ]


def with_lines(game: Game, lines: Iterable[PlayedLine]) -> Game:
    """The game with these lines as its variations, sorted by ply and otherwise in the order given.

    A line that the main line or another one contains is left out, since no move is lost with it.
    """
    kept: list[PlayedLine] = []
    for line in lines:
        if not (contains(game, line) or any(contains(each, line) for each in kept)):
            kept = [*(each for each in kept if not contains(line, each)), line]
    plies = ((shared_plies(game.moves, line.moves), line) for line in kept)
    variations = (
        Variation(ply, line.cause, line.moves[ply:], line.continuation, asides_from(line, ply))
        for ply, line in plies
    )
    ordered = tuple(sorted(variations, key=lambda variation: variation.ply))
    return game if ordered == game.variations else replace(game, variations=ordered)


def asides_from(line: PlayedLine, plies: int) -> tuple[Aside, ...]:
    return tuple(aside for aside in line.asides if aside.plies >= plies)


def succeeding(old: Game, new: Game, cause: VariationCause | None) -> Game:
    """`new`, a later version of `old`, with every variation of `old`, and with `old`'s main line as one more.

    With no `cause`, the old main line was a misreading, and is not kept.
    """
    left = [main_line(old, cause)] if cause else []
    return with_lines(new, [*other_lines(old), *left])


def contains(longer: Game | PlayedLine, shorter: Game | PlayedLine) -> bool:
    """Whether one line begins with all the moves of another, legal or not."""
    ours, theirs = all_moves(longer), all_moves(shorter)
    return len(theirs) <= len(ours) and shared_plies(ours, theirs) == len(theirs)
