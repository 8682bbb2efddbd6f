"""Replays a game with no rules: where each piece stands, from the set-up, moves and asides."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import OFF, Layout
from piecetrack.core.pieces import PieceMap, Shift
from piecetrack.core.text import excerpt
from piecetrack.record.game import Aside, Move

_MOVE = re.compile(r"([a-z]\d+)[ x-]*?([a-z]\d+)")


def move_ends(move: str, layout: Layout) -> tuple[int, int]:
    """The origin and the target of a move such as `a1b2` or `A1-B2`. Raises `CommandError` for other text."""
    ends = _MOVE.fullmatch(move.strip().lower())
    if not ends or ends[1] == ends[2] or not all(end in layout.numbers for end in ends.groups()):
        raise CommandError(f"{excerpt(move)} is not a move from one cell to another, such as a1b2")
    return layout.numbers[ends[1]], layout.numbers[ends[2]]


def put(board: PieceMap, piece: str, cell: int) -> list[Shift]:
    """Put a piece on a cell. Any other piece there goes off the board."""
    shifts = [Shift(piece, board.cell_of(piece), cell)]
    occupant = board.piece_at(cell)
    if occupant and occupant != piece:
        shifts.append(Shift(occupant, cell, OFF))
    board.apply(shifts)
    return shifts


def replay(
    start: Mapping[str, int], moves: Sequence[Move], asides: Iterable[Aside], layout: Layout
) -> Iterator[PieceMap]:
    """One board, twice for each number of plies: before their asides, and after them."""
    board = PieceMap(start)
    by_plies = defaultdict(list)
    for aside in asides:
        by_plies[aside.plies].append(aside)
    for plies in range(len(moves) + 1):
        if plies:
            put(board, moves[plies - 1].piece, move_ends(moves[plies - 1].move, layout)[1])
        yield board
        for aside in by_plies[plies]:
            put(board, aside.piece, OFF if aside.cell is None else layout.numbers[aside.cell])
        yield board


def asides_between(before: PieceMap, after: PieceMap, plies: int, layout: Layout) -> list[Aside]:
    return [
        Aside(plies, piece, None if cell == OFF else layout.names[cell])
        for piece, cell in after.cells.items()
        if cell != before.cell_of(piece)
    ]
