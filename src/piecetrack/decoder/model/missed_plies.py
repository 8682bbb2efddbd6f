"""Plies that were never seen, inferred from the position after them."""

from piecetrack.core.layout import cells_in
from piecetrack.games.positions import Node

MAX_UNSEEN = 4
"""The most plies in a row that can be inferred."""
MIN_GAP_CELLS = 5
"""A scan with so many changes follows missed readings. To lose track there costs the same at any size."""
_MAX_POSITIONS = 600
"""A bound on the work for one gap. Real gaps need far fewer; noise would take any number."""


def find_missed_plies(
    start: Node, wrong: int, excused: int, plies: int, state: bytes, state_of_kind: bytes
) -> tuple[list[tuple[tuple[Node, ...], int]], int]:
    """Each series of exactly `plies` moves after which only excused cells disagree, with those cells.

    Also returns how many positions were examined.
    """
    found = []
    budget = _MAX_POSITIONS
    stack: list[tuple[tuple[Node, ...], Node, int]] = [((), start, wrong)]
    while stack and budget:
        nodes, node, wrong = stack.pop()
        left = plies - len(nodes) - 1
        # A ply mends two cells, and castling, which seldom comes twice, two more.
        room = 2 * left + 2 if left else 0
        origins = node.movers if left else node.movers & wrong
        for actions in (*map(node.actions_from, cells_in(origins)), node.entries(wrong & ~excused)):
            for action in actions:
                if not action.cells & wrong:
                    continue
                after = wrong & ~action.cells
                for cell, kind in action.changes:
                    after |= (state_of_kind[kind] != state[cell]) << cell
                if (after & ~excused).bit_count() > room:
                    continue
                child = node.after(action)
                if not left:
                    found.append(((*nodes, child), after))
                elif budget:
                    budget -= 1
                    stack.append(((*nodes, child), child, after))
        stack.sort(key=lambda entry: -2 * len(entry[0]) - entry[2].bit_count())  # likeliest last
    return found, _MAX_POSITIONS - budget
