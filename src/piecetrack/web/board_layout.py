"""Where the page draws each cell, in squares from the centre of a1."""

from collections.abc import Mapping
from string import ascii_lowercase

from piecetrack.core.layout import PAD
from piecetrack.core.places import usual_places
from piecetrack.games import GO
from piecetrack.games.go import COLUMNS
from piecetrack.record.history import History
from piecetrack.table.square_names import square_numbers

_SMALL = 0.5


def board_layout(history: History, placed: Mapping[str, tuple[float, float]]) -> dict[str, object]:
    """Each cell has its true place, and a `folded` one above or below the board for narrow screens."""
    layout, lines = history.setup.layout, history.rules.lines if history.rules else None
    columns, rows = layout.columns, layout.rows
    cells: list[dict[str, object]] = []
    for cell, name in enumerate(layout.names[: layout.grid_size]):
        y, x = divmod(cell, columns)
        cells.append(
            {"name": name, "role": "square", "dark": not (x + y) % 2, "at": (x, y, 1), "folded": (x, y, 1)}
        )
    storage = layout.names[layout.grid_size :]
    for name, usual in usual_places(layout).items():
        near = name.partition(":")[0] == storage[0].partition(":")[0]
        group = [
            other for other in storage if (other.partition(":")[0] == storage[0].partition(":")[0]) == near
        ]
        line, place = divmod(group.index(name), round(columns / _SMALL))
        depth = 0.85 + line * _SMALL
        folded = (_SMALL * (place + 0.5) - 0.5, -depth if near else rows - 1 + depth, _SMALL)
        if name == PAD:
            folded = ((columns - 1) / 2, -1.05, 0.9)
        at = (*placed.get(name, usual), 0.9)
        cells.append({"name": name, "role": "pad" if name == PAD else "slot", "at": at, "folded": folded})
    drawn = [(layout.names[one], layout.names[other]) for one, other in lines or ()]
    style = "plain" if lines is None else "lined" if lines else "chequered"
    letters = COLUMNS if history.game.game == GO else ascii_lowercase
    return {
        "columns": columns,
        "rows": rows,
        "cells": cells,
        "lines": drawn,
        "style": style,
        "letters": letters,
        "numbers": square_numbers(history.setup) or None,
    }
