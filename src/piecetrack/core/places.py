"""Where cells lie, in squares from the centre of a1, or in the unit of named cells."""

from collections.abc import Mapping

from piecetrack.core.layout import PAD, Layout

_SLOT_COLUMNS = 2.0, 1.5
"""In squares: from the board's outer column to the first column of slots, and from that to the next."""


def usual_places(layout: Layout) -> dict[str, tuple[float, float]]:
    """The default place of each storage cell.

    The first side's slots lie in columns to the left of the board, and all others to the right.
    """
    storage = layout.names[layout.grid_size :]
    xs, ys, unit = [cell.x for cell in layout.cells], [cell.y for cell in layout.cells], layout.spacing
    left_edge, right_edge, bottom, top = min(xs), max(xs), min(ys), max(ys)
    if storage == (PAD,):
        return {PAD: (right_edge + 1.25 * unit, (bottom + top) / 2)}
    places: dict[str, tuple[float, float]] = {}
    counts = {True: 0, False: 0}
    for name in storage:
        left = name.partition(":")[0] == storage[0].partition(":")[0]
        column, y = divmod(counts[left], round((top - bottom) / unit) + 1)
        counts[left] += 1
        away = unit * (_SLOT_COLUMNS[0] + column * _SLOT_COLUMNS[1])
        places[name] = (left_edge - away if left else right_edge + away, bottom + y * unit)
    return places


def places(layout: Layout, placed: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """The place of every cell. `placed` gives the storage cells that don't lie in their default place."""
    squares = {cell.name: (cell.x, cell.y) for cell in layout.cells}
    return squares | {name: placed.get(name, usual) for name, usual in usual_places(layout).items()}
