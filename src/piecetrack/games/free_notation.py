"""How a move of a game with no rules is written."""

from piecetrack.core.layout import Layout


def move_name(layout: Layout, origin: int, target: int) -> str:
    """`a1b2` on a rectangle, and `go-lane` among named cells."""
    return ("" if layout.is_rectangle else "-").join((layout.names[origin], layout.names[target]))


def move_text(layout: Layout, origin: int, target: int, *, captures: bool, piece: str = "") -> str:
    """Such as `a1xb2` or `go-lane (red:car)`. Give the `piece` if its origin had several."""
    mark = "-" if not captures else "x" if layout.is_rectangle else " x "
    return layout.names[origin] + mark + layout.names[target] + (f" ({piece})" if piece else "")


def alternative_name(move: str, piece: str) -> str:
    """A move from a cell that had several pieces, as `Move.alternatives` lists it: `go-lane:red:car`."""
    return f"{move}:{piece}"
