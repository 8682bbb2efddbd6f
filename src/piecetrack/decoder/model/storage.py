"""What storage says about captures."""

from piecetrack.core.layout import OFF, PAD, Layout
from piecetrack.decoder import costs
from piecetrack.decoder.costs import Cost
from piecetrack.games.positions import Node
from piecetrack.games.protocol import Rules


def storage_price(rules: Rules, layout: Layout, cell: int, node: Node, in_hand: int) -> Cost | None:
    """What a line pays when a storage cell gains a piece: nothing if it has such a piece to spare.

    A slot left unused costs nothing, and one used wrongly costs every line the same. Both are forgiven.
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
