"""Where cells lie, in squares from the centre of a1."""

from collections.abc import Mapping

from piecetrack.core.layout import PAD, Layout

_SLOT_COLUMNS = 2.0, 1.5
"""In squares: from the board's outer column to the first column of slots, and from that to the next."""


def usual_places(layout: Layout) -> dict[str, tuple[float, float]]:
    """The default place of each storage cell.

    The first side's slots lie in columns to the left of the board, and all others to the right.
    """
    storage = layout.names[layout.grid_size :]
    if storage == (PAD,):
        return {PAD: (layout.columns + 0.25, (layout.rows - 1) / 2)}
    places: dict[str, tuple[float, float]] = {}
    counts = {True: 0, False: 0}
    for name in storage:
        left = name.partition(":")[0] == storage[0].partition(":")[0]
        column, y = divmod(counts[left], layout.rows)
        counts[left] += 1
        away = _SLOT_COLUMNS[0] + column * _SLOT_COLUMNS[1]
        places[name] = (-away if left else layout.columns - 1 + away, y)
    return places


def places(layout: Layout, placed: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """The place of every cell. `placed` gives the storage cells that don't lie in their default place."""
    squares = {
        name: divmod(cell, layout.columns)[::-1] for cell, name in enumerate(layout.names[: layout.grid_size])
    }
    return squares | {name: placed.get(name, usual) for name, usual in usual_places(layout).items()}
