"""The cells of a board and where they lie.

Cells are numbered: the grid first, row by row from a1, then the storage. A set of cells is a bit mask.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from string import ascii_lowercase

OFF = -1
"""The cell number of a piece that is not on the grid."""

PAD = "off"
"""The name of the off-board pad."""

MAX_COLUMNS = len(ascii_lowercase)
MAX_ROWS = 99


def cells_in(mask: int) -> Iterator[int]:
    """The numbers of the cells in a mask, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Layout:
    """The cells of one board, grid and storage. `names` lists them, and `numbers` gives their numbers."""

    def __init__(self, columns: int, rows: int, storage: Sequence[str] = ()) -> None:
        self.columns = columns
        self.rows = rows
        self.grid_size = columns * rows
        squares = [f"{letter}{row + 1}" for row in range(rows) for letter in ascii_lowercase[:columns]]
        self.names = (*squares, *storage)
        self.numbers = {name: cell for cell, name in enumerate(self.names)}

    def names_in(self, mask: int) -> tuple[str, ...]:
        return tuple(self.names[cell] for cell in cells_in(mask))

    def mask_of(self, names: Iterable[str]) -> int:
        return sum({1 << self.numbers[name] for name in names})

    def between(self, one: int, other: int) -> int:
        """The cells strictly between two that share a row, a column or a diagonal."""
        (row, column), (other_row, other_column) = divmod(one, self.columns), divmod(other, self.columns)
        rows, columns = abs(other_row - row), abs(other_column - column)
        if one == other or (rows and columns and rows != columns):
            return 0
        return sum(1 << cell for cell in range(one, other, (other - one) // max(rows, columns))[1:])

    @cached_property
    def neighbours(self) -> tuple[int, ...]:
        """For each cell, a mask of the cells that touch it at an edge or a corner."""
        return self._around([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])

    @cached_property
    def beside(self) -> tuple[int, ...]:
        """For each cell, a mask of the cells that share an edge with it."""
        return self._around([(-1, 0), (1, 0), (0, -1), (0, 1)])

    @cached_property
    def rotations(self) -> tuple[tuple[int, ...], ...]:
        """For 0 to 3 quarter turns, the cell that each grid cell lies on.

        A grid that is not square can't be given one or three, so those entries are empty.
        """
        upright = tuple(range(self.grid_size))
        if self.columns != self.rows:
            return upright, (), upright[::-1], ()
        side = self.columns
        quarter = tuple((side - 1 - cell % side) * side + cell // side for cell in upright)
        return upright, quarter, upright[::-1], quarter[::-1]

    def _around(self, steps: Sequence[tuple[int, int]]) -> tuple[int, ...]:
        masks = [0] * len(self.names)
        for cell in range(self.grid_size):
            row, column = divmod(cell, self.columns)
            for x, y in steps:
                if 0 <= column + x < self.columns and 0 <= row + y < self.rows:
                    masks[cell] |= 1 << cell + y * self.columns + x
        return tuple(masks)
