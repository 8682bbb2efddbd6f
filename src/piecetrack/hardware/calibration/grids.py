"""A board's cells as the rows in which a `WiringSolver` looks for patterns."""

from collections.abc import Sequence
from itertools import groupby

from piecetrack.games.chess.origins import SLOTS
from piecetrack.hardware.board import Board, storage_cells


def square_rows(board: Board) -> list[Sequence[str]]:
    """The near row first. Cells that don't lie in rows of one length make one row, as they are listed."""
    cells = sorted(board.grid.cells, key=lambda cell: (cell.y, cell.x))
    rows: list[Sequence[str]] = [
        [cell.name for cell in row] for _, row in groupby(cells, lambda cell: cell.y)
    ]
    is_grid = len(set(map(len, rows))) == 1 and min(len(rows), len(rows[0])) > 2
    return rows if is_grid or not board.has_named_cells else [board.squares]


def slot_rows(board: Board) -> list[Sequence[str]]:
    slots = storage_cells(board)
    return [slots[n : n + 8] for n in range(0, len(slots), 8)] if slots == SLOTS else [slots]
