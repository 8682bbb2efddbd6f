"""Where pieces stand on a board whose cells may hold several.

A position is a dict from each piece to its cell or `OFF`, in the order in which they came there.
"""

from collections.abc import Mapping

from piecetrack.core.layout import OFF, Layout


def stacks_of(cells: Mapping[str, int]) -> dict[int, tuple[str, ...]]:
    """The pieces on each occupied cell, first come first."""
    stacks: dict[int, tuple[str, ...]] = {}
    for piece, cell in cells.items():
        if cell != OFF:
            stacks[cell] = (*stacks.get(cell, ()), piece)
    return stacks


def named(cells: Mapping[str, int], layout: Layout) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
    """A position as a `Game` has it: the last piece on each cell, and the stacks of several."""
    stacks = {layout.names[cell]: pieces for cell, pieces in stacks_of(cells).items()}
    several = {name: pieces for name, pieces in stacks.items() if len(pieces) > 1}
    return {name: pieces[-1] for name, pieces in stacks.items()}, several


def numbered(
    position: Mapping[str, str], stacks: Mapping[str, tuple[str, ...]], layout: Layout
) -> dict[str, int]:
    """The reverse of `named`, for the pieces that are on the board."""
    return {
        piece: layout.numbers[name] for name, last in position.items() for piece in stacks.get(name, (last,))
    }
