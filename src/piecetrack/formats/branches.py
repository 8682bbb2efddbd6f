"""A game's variations, nested as PGN, PDN and SGF write them."""

from collections.abc import Sequence
from heapq import merge
from operator import itemgetter
from typing import NamedTuple

from piecetrack.formats.descriptions import describe_continuation, describe_entry
from piecetrack.record.entries import Entry
from piecetrack.record.game import Aside, Game, Move, Variation
from piecetrack.record.stored_game import shared_plies
from piecetrack.record.variations import PlayedLine, other_lines


class Branch(NamedTuple):
    """Moves that are written in place of another line's, from some ply on."""

    moves: tuple[Move, ...]
    cause: str
    branches: dict[int, list["Branch"]]
    """Those that leave this one, by the ply of the game whose move they replace."""
    comments: tuple[str, ...]
    """What follows its last move."""


def branches_of(game: Game) -> dict[int, list[Branch]]:
    """The branches of the main line, by the ply whose move they replace.

    These formats can only put a move in place of another. So a line that goes on after the end of the main
    one repeats its last move, as does one that only adds a continuation. A line with no move to replace, or
    none to replace it with, is no branch: see `unplaced_lines`.
    """
    return _branches(game.moves, [line for line in other_lines(game) if game.moves and line.moves])


def unplaced_lines(game: Game) -> list[str]:
    """Comments for the variations that are no branches."""
    return [
        describe_variation(each) for each in game.variations if not (game.moves and (each.ply or each.moves))
    ]


def describe_variation(variation: Variation) -> str:
    asides = [(each.plies, f"[{_aside(each)}]") for each in variation.asides]
    moves = enumerate((move.text for move in variation.moves), variation.ply)
    words = [f"{variation.cause}:", *(text for _, text in merge(asides, moves, key=itemgetter(0)))]
    return " ".join([*words, *_comments(variation.continuation)])


def _aside(aside: Aside) -> str:
    return describe_entry(Entry("back" if aside.cell else "off", aside.plies, aside.piece, aside.cell))


def _comments(continuation: Sequence[Move]) -> tuple[str, ...]:
    return (describe_continuation(continuation),) if continuation else ()


def _branches(trunk: tuple[Move, ...], lines: Sequence[PlayedLine]) -> dict[int, list[Branch]]:
    groups: dict[tuple[int, str], list[PlayedLine]] = {}
    for line in lines:
        ply = min(shared_plies(trunk, line.moves), len(trunk) - 1, len(line.moves) - 1)
        groups.setdefault((ply, line.moves[ply].text), []).append(line)
    branches: dict[int, list[Branch]] = {}
    for (ply, _), (first, *others) in groups.items():
        branch = Branch(
            first.moves[ply:], first.cause, _branches(first.moves, others), _comments(first.continuation)
        )
        branches.setdefault(ply, []).append(branch)
    return branches
