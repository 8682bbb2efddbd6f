"""The cells of a board and where they lie.

Cells are numbered: the grid first, and then the storage. A rectangular grid is numbered row by row from a1,
and named cells in the order in which they are given. A set of cells is a bit mask.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import dist, inf
from statistics import median
from string import ascii_lowercase
from typing import Literal, NamedTuple

OFF = -1
"""The cell number of a piece that is not on the grid."""

PAD = "off"
"""The name of the off-board pad."""

MAX_COLUMNS = len(ascii_lowercase)
MAX_ROWS = 99
MAX_CELLS = 4096
MAX_HELD = 64
"""The most pieces that one cell can hold."""

_TOUCHING, _SHARING_AN_EDGE = 1.5, 1.2
"""How far off a named cell's neighbours may be, compared with its nearest. A diagonal is 1.41."""


class Cell(NamedTuple):
    """A named cell. `x` runs to the right and `y` away from the first side, in any unit."""

    name: str
    x: float
    y: float
    holds: int = 1
    """How many pieces fit on it."""
    shape: Literal["round", "square", "hex"] = "round"
    """How it is drawn. A hex has a corner at the top."""


def cells_in(mask: int) -> Iterator[int]:
    """The numbers of the cells in a mask, lowest first."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


class Layout:
    """The cells of one board, grid and storage. `names` lists them, and `numbers` gives their numbers.

    With `named` cells, those are the grid, and `columns` and `rows` say nothing of its shape.
    """

    def __init__(
        self, columns: int, rows: int, storage: Sequence[str] = (), named: Sequence[Cell] = ()
    ) -> None:
        self.is_rectangle = not named
        self.columns, self.rows = (len(named), 1) if named else (columns, rows)
        self.cells = tuple(named) or tuple(
            Cell(f"{letter}{y + 1}", x, y, 1, "square")
            for y in range(rows)
            for x, letter in enumerate(ascii_lowercase[:columns])
        )
        """The cells of the grid."""
        self.grid_size = len(self.cells)
        self.names = (*(cell.name for cell in self.cells), *storage)
        self.numbers = {name: cell for cell, name in enumerate(self.names)}

    def find(self, name: str) -> int | None:
        """The number of a cell as a user spells it, in any letter case."""
        return self._folded.get(name.casefold())

    def distance(self, one: int, other: int) -> float:
        """How far apart two cells of the grid are, where neighbours are usually 1 apart."""
        return dist(self._points[one], self._points[other]) / self.spacing

    @cached_property
    def spacing(self) -> float:
        """The usual distance from a cell to its nearest neighbour, in the unit of their places."""
        return 1.0 if self.is_rectangle or self.grid_size == 1 else median(self.nearest) or 1.0

    def names_in(self, mask: int) -> tuple[str, ...]:
        return tuple(self.names[cell] for cell in cells_in(mask))

    def mask_of(self, names: Iterable[str]) -> int:
        return sum({1 << self.numbers[name] for name in names})

    def between(self, one: int, other: int) -> int:
        """The cells of a rectangle that are strictly between two on one row, column or diagonal."""
        (row, column), (other_row, other_column) = divmod(one, self.columns), divmod(other, self.columns)
        rows, columns = abs(other_row - row), abs(other_column - column)
        if one == other or (rows and columns and rows != columns) or not self.is_rectangle:
            return 0
        return sum(1 << cell for cell in range(one, other, (other - one) // max(rows, columns))[1:])

    @cached_property
    def neighbours(self) -> tuple[int, ...]:
        """For each cell, a mask of the cells that touch it at an edge or a corner."""
        if not self.is_rectangle:
            return self._within(_TOUCHING)
        return self._around([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])

    @cached_property
    def beside(self) -> tuple[int, ...]:
        """For each cell, a mask of the cells that share an edge with it."""
        if not self.is_rectangle:
            return self._within(_SHARING_AN_EDGE)
        return self._around([(-1, 0), (1, 0), (0, -1), (0, 1)])

    @cached_property
    def rotations(self) -> tuple[tuple[int, ...], ...]:
        """For 0 to 3 quarter turns, the cell that each grid cell lies on.

        An entry is empty if the grid can't be turned so: by a quarter unless square, or at all if named.
        """
        upright = tuple(range(self.grid_size))
        if not self.is_rectangle:
            return upright, (), (), ()
        if self.columns != self.rows:
            return upright, (), upright[::-1], ()
        side = self.columns
        quarter = tuple((side - 1 - cell % side) * side + cell // side for cell in upright)
        return upright, quarter, upright[::-1], quarter[::-1]

    @cached_property
    def _folded(self) -> dict[str, int]:
        return {name.casefold(): cell for name, cell in self.numbers.items()}

    @cached_property
    def _points(self) -> list[tuple[float, float]]:
        return [(cell.x, cell.y) for cell in self.cells]

    @cached_property
    def nearest(self) -> list[float]:
        """For each cell, how far off its nearest neighbour is."""
        nearest = [inf] * self.grid_size
        for one, other, apart in self._pairs(nearest):
            nearest[one], nearest[other] = min(nearest[one], apart), min(nearest[other], apart)
        return nearest

    def _pairs(self, reach: Sequence[float]) -> Iterator[tuple[int, int, float]]:
        """Each cell with at least those others that are within its `reach`, and how far apart they are."""
        points = self._points
        axis = max((0, 1), key=lambda each: len({point[each] for point in points}))
        order = sorted(range(self.grid_size), key=lambda cell: points[cell][axis])
        for at, one in enumerate(order):
            for others in range(at + 1, len(order)), range(at - 1, -1, -1):
                for other in map(order.__getitem__, others):
                    if abs(points[other][axis] - points[one][axis]) > reach[one]:
                        break
                    yield one, other, dist(points[one], points[other])

    def _within(self, times_nearest: float) -> tuple[int, ...]:
        masks, reach = [0] * len(self.names), [times_nearest * each for each in self.nearest]
        for one, other, apart in self._pairs(reach):
            if apart <= reach[one]:
                masks[one] |= 1 << other
                masks[other] |= 1 << one
        return tuple(masks)

    def _around(self, steps: Sequence[tuple[int, int]]) -> tuple[int, ...]:
        masks = [0] * len(self.names)
        for cell in range(self.grid_size):
            row, column = divmod(cell, self.columns)
            for x, y in steps:
                if 0 <= column + x < self.columns and 0 <= row + y < self.rows:
                    masks[cell] |= 1 << cell + y * self.columns + x
        return tuple(masks)
