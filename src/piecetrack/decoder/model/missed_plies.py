"""Plies that were never seen, inferred from the position after them."""

from piecetrack.core.layout import cells_in
from piecetrack.decoder.hypothesis import Hypothesis, Successors
from piecetrack.decoder.model.sensors import SensorModel
from piecetrack.decoder.ply import Ply
from piecetrack.decoder.start_positions import differences
from piecetrack.decoder.steps import Step
from piecetrack.games.positions import Node

MAX_UNSEEN = 4
"""The most plies in a row that can be inferred."""
_LONGER_GAP_ODDS = 0.2
_MAX_POSITIONS = 600
"""A bound on the work for one gap. Real gaps need far fewer; noise would take any number."""


def add_missed_plies(old: Hypothesis, step: Step, sensor: SensorModel, out: Successors) -> None:
    """Add a successor for each series of unseen plies that makes the board agree."""
    costs, node = sensor.costs, old.ply.node
    wrong = differences(node.board.translate(sensor.state_of_kind), step.state)
    excused = (old.unseated | old.ghosts | old.suspect | old.owed) & ~step.changed
    for plies in range(1, MAX_UNSEEN + 1):
        paid = costs.gap, *(costs.gap_ply,) * plies
        if not out.allows(old, sum(paid)):
            return
        for nodes, left in _find(node, wrong, excused, plies, step.state, sensor.state_of_kind):
            new = old.paying(*paid)
            for each in nodes:
                new.ply = Ply(new.ply, each, step.ms, step.ms, (costs.gap_ply,))
                new.unpriced += (new.ply,)
            new.unseated, new.ghosts, new.owed = left & ~step.filled, left & step.filled, 0
            new.suspect &= ~step.changed
            if excused & ~old.suspect:  # a longer gap may fit with no misread square
                new.doubts = {**new.doubts, (old.ply.index + 1, None): _LONGER_GAP_ODDS}
            out.add(new)


def _find(
    start: Node, wrong: int, excused: int, plies: int, state: bytes, state_of_kind: bytes
) -> list[tuple[tuple[Node, ...], int]]:
    """Each series of exactly `plies` moves after which only excused cells disagree, with those cells."""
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
                if not action.cells & wrong or action.choice:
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
    return found
