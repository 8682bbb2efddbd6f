"""Where the page draws each cell, in the usual distance between neighbours, from the lower left."""

from collections.abc import Mapping
from math import sqrt
from statistics import median_low
from string import ascii_lowercase

from piecetrack.core.layout import PAD, Layout
from piecetrack.core.places import usual_places
from piecetrack.games import GO
from piecetrack.games.go import COLUMNS
from piecetrack.record.history import History
from piecetrack.record.setup import Picture
from piecetrack.table.square_names import square_numbers

_SMALL = 0.5
_SMALLEST_CELL, _LARGEST_CELL = 0.3, 3.0
_DIGITS = 3

_Spot = tuple[float, float, float]
"""A centre and a size."""


def board_layout(
    history: History, placed: Mapping[str, tuple[float, float]], picture: Picture | None = None
) -> dict[str, object]:
    """Storage has its true place, and a `folded` one above or below the board for narrow screens."""
    layout, lines = history.setup.layout, history.rules.lines if history.rules else None
    left, bottom = min(cell.x for cell in layout.cells), min(cell.y for cell in layout.cells)

    def scaled(x: float, y: float) -> tuple[float, float]:
        return round((x - left) / layout.spacing, _DIGITS), round((y - bottom) / layout.spacing, _DIGITS)

    right, top = scaled(max(cell.x for cell in layout.cells), max(cell.y for cell in layout.cells))
    cells: list[dict[str, object]] = [
        {"name": cell.name, "role": "square", "shape": cell.shape, "at": (*scaled(cell.x, cell.y), size)}
        for cell, size in zip(layout.cells, _sizes(layout), strict=True)
    ]
    folded = _folded(layout, right, top)
    for name, usual in usual_places(layout).items():
        at = (*scaled(*placed.get(name, usual)), 0.9)
        cells.append(
            {"name": name, "role": "pad" if name == PAD else "slot", "at": at, "folded": folded[name]}
        )
    style = "plain" if lines is None else "lined" if lines else "chequered"
    return {
        "columns": right + 1,
        "rows": top + 1,
        "cells": cells,
        "lines": [(layout.names[one], layout.names[other]) for one, other in lines or ()],
        "style": style if layout.is_rectangle else "named",
        "letters": COLUMNS if history.game.game == GO else ascii_lowercase,
        "numbers": square_numbers(history.setup) or None,
        "picture": picture and (*scaled(picture.left, picture.bottom), *scaled(picture.right, picture.top)),
    }


def _sizes(layout: Layout) -> list[float]:
    """A cell that holds more than most is larger. None reaches more than halfway to its nearest neighbour."""
    if layout.is_rectangle or layout.grid_size == 1:
        return [1] * layout.grid_size
    usual = median_low(cell.holds for cell in layout.cells)
    wanted = (min(sqrt(max(cell.holds / usual, 1)), _LARGEST_CELL) for cell in layout.cells)
    return [
        round(max(min(size, room / layout.spacing), _SMALLEST_CELL), _DIGITS)
        for size, room in zip(wanted, layout.nearest, strict=True)
    ]


def _folded(layout: Layout, right: float, top: float) -> dict[str, _Spot]:
    """The first side's slots go in lines below the board, and all others above it."""
    storage = layout.names[layout.grid_size :]
    beyond = (max(_sizes(layout)) - 1) / 2
    if storage == (PAD,):
        return {PAD: (right / 2, -1.05 - beyond, 0.9)}
    spots, counts = {}, {True: 0, False: 0}
    for name in storage:
        near = name.partition(":")[0] == storage[0].partition(":")[0]
        line, place = divmod(counts[near], round((right + 1) / _SMALL))
        counts[near] += 1
        depth = 0.85 + beyond + line * _SMALL
        spots[name] = (_SMALL * (place + 0.5) - 0.5, -depth if near else top + depth, _SMALL)
    return spots
