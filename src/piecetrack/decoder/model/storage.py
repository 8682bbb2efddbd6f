"""The evidence that slots and the off-board pad give about captures."""

from piecetrack.core.layout import OFF, PAD, Layout
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost
from piecetrack.games.positions import Node
from piecetrack.games.protocol import Rules


def storage_cost(rules: Rules, layout: Layout, cell: int, node: Node, in_hand: int) -> Cost | None:
    """The cost of a storage cell gaining a piece: none if such a piece is off the board or in hand.

    An unused slot costs nothing, and a wrongly used one costs every hypothesis the same, so neither changes
    the game.
    """
    slot = layout.names[cell]
    if slot == PAD:
        just_captured = any(last and last.action and last.action.taken for last in (node, node.parent))
        return None if just_captured or in_hand & ~node.movers else costs.IDLE_PAD
    cells = node.pieces.cells
    if rules.pieces.get(slot, OFF) != OFF:
        candidates = [cells[slot]]
    else:
        candidates = [at for piece, at in cells.items() if rules.could_be(piece, slot)]
    return None if any(at == OFF or in_hand >> at & 1 for at in candidates) else costs.WRONG_SLOT
