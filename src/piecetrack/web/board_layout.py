"""Where the page draws each cell, in squares from the centre of a1."""

from collections.abc import Mapping, Sequence

from piecetrack.core.layout import PAD, Layout
from piecetrack.core.places import usual_places

_SMALL = 0.5


def board_layout(
    layout: Layout, lines: Sequence[tuple[int, int]] | None, placed: Mapping[str, tuple[float, float]]
) -> dict[str, object]:
    """Each cell has its true place, and a `folded` one above or below the board for narrow screens."""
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
    return {"columns": columns, "rows": rows, "cells": cells, "lines": drawn, "style": style}
