"""A game's variations, nested as PGN, PDN and SGF write them."""

from collections.abc import Sequence
from typing import NamedTuple

from piecetrack.record.game import Game, Move
from piecetrack.record.stored_game import shared_plies
from piecetrack.record.variations import PlayedLine, other_lines


class Branch(NamedTuple):
    """Moves that are written in place of another line's, from some ply on."""

    moves: tuple[Move, ...]
    cause: str
    branches: dict[int, list["Branch"]]
    """Those that leave this one, by the ply of the game whose move they replace."""


def branches_of(game: Game) -> dict[int, list[Branch]]:
    """The branches of the main line, by the ply whose move they replace.

    These formats can only put a move in place of another. So a line that goes on after the end of the main
    one repeats its last move, and a game with no moves has no branches: see `unplaced_lines`.
    """
    return _branches(game.moves, other_lines(game)) if game.moves else {}


def unplaced_lines(game: Game) -> list[str]:
    """Comments for the variations of a game that has no main move for them to replace."""
    return [] if game.moves else [describe_variation(each.cause, each.moves) for each in game.variations]


def describe_variation(cause: str, moves: Sequence[Move]) -> str:
    return f"{cause}: {' '.join(move.text for move in moves)}"


def _branches(trunk: tuple[Move, ...], lines: Sequence[PlayedLine]) -> dict[int, list[Branch]]:
    groups: dict[tuple[int, str], list[PlayedLine]] = {}
    for line in lines:
        ply = min(shared_plies(trunk, line.moves), len(trunk) - 1)
        groups.setdefault((ply, line.moves[ply].text), []).append(line)
    branches: dict[int, list[Branch]] = {}
    for (ply, _), (first, *others) in groups.items():
        branch = Branch(first.moves[ply:], first.cause, _branches(first.moves, others))
        branches.setdefault(ply, []).append(branch)
    return branches
