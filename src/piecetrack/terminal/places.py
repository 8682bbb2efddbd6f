"""Where a layout's cells go in lines of text."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from math import inf

from piecetrack.core.layout import Layout

Rows = tuple[tuple[tuple[int, str], ...], ...]
"""From the far side: each row's cells from left to right, with the number of blanks before each."""

_SAME_ROW = 0.45
"""Cells are in one row if their heights differ by less than this share of the usual spacing."""


@lru_cache(maxsize=16)
def arranged(layout: Layout, cell_width: int, columns: int, lines: float = inf) -> Rows | None:
    """The cells by their places, each `cell_width` wide. None if they need more columns or lines."""
    rows: list[list[int]] = []
    cells = layout.cells
    for number in sorted(range(layout.grid_size), key=lambda each: -cells[each].y):
        if not rows or cells[rows[-1][0]].y - cells[number].y >= _SAME_ROW * layout.spacing:
            rows.append([])
        rows[-1].append(number)
    if len(rows) > lines:
        return None
    left = min(cell.x for cell in cells)
    span = max(cell.x for cell in cells) - left
    # As wide as neighbours need, or narrower, as long as the cells of each row can be pushed apart.
    scale = min((cell_width + 1) / layout.spacing, (columns - cell_width) / span) if 0 < span < inf else 0
    result = []
    for row in rows:
        row.sort(key=lambda each: cells[each].x)
        starts = [round((cells[each].x - left) * scale) if scale > 0 else 0 for each in row]
        for n in range(1, len(row)):
            starts[n] = max(starts[n], starts[n - 1] + cell_width + 1)
        limit = columns - cell_width
        for n in reversed(range(len(row))):
            starts[n] = min(starts[n], limit)
            limit = starts[n] - cell_width - 1
        if starts[0] < 0:
            return None
        blanks = (start - before - cell_width for before, start in pairwise([-cell_width, *starts]))
        result.append(tuple(zip(blanks, (cells[each].name for each in row), strict=True)))
    return tuple(result)


def plain_lines(rows: Rows, text_of: Callable[[str], str]) -> Iterator[str]:
    """`text_of` gives what is shown for a cell, at the width for which the rows were arranged."""
    return ("".join(" " * blanks + text_of(name) for blanks, name in row).rstrip() for row in rows)
