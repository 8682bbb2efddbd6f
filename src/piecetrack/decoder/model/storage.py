"""The evidence that slots and the off-board pad give about captures."""

from piecetrack.core.layout import OFF, PAD, Layout
from piecetrack.decoder.hypothesis import Hypothesis
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.steps import Step
from piecetrack.games.protocol import Rules


def stored(old: Hypothesis, step: Step, rules: Rules, layout: Layout, sensor: SensorModel) -> Hypothesis:
    """The hypothesis once a storage cell has gained a piece, which should be off the board or in hand.

    An unused slot costs nothing, and a wrongly used one costs every hypothesis the same, so neither changes
    the game.
    """
    slot, node = layout.names[step.cell], old.ply.node
    in_hand = old.handled | sensor.silent(old, step)
    if slot == PAD:
        return _on_pad(old, in_hand, sensor)
    cells = node.pieces.cells
    if rules.pieces.get(slot, OFF) != OFF:
        candidates = [cells[slot]]
    else:
        candidates = [at for piece, at in cells.items() if rules.could_be(piece, slot)]
    fits = any(at == OFF or in_hand >> at & 1 for at in candidates)
    return old.copy() if fits else old.paying(sensor.costs.wrong_slot)


def _on_pad(old: Hypothesis, in_hand: int, sensor: SensorModel) -> Hypothesis:
    new = old.copy()
    for ply in old.ply.parent, old.ply:
        if ply and ply.node.action and len(ply.node.action.taken) > (ply.index <= old.stored):
            new.stored = ply.index
            return new
    if in_hand & ~old.ply.node.movers:
        new.stored = old.ply.index + 1
    else:
        new.pay(sensor.costs.idle_pad)
    return new
