"""The tree of positions keeps few maps of the pieces, and still has one for every node."""

import gc
from random import Random

from piecetrack import Setup
from piecetrack.core.pieces import PieceMap
from piecetrack.games.positions import start_nodes
from piecetrack.games.protocol import legal_actions


def played(plies):
    """The nodes of a random game, and where its pieces were as each was reached."""
    setup, rng = Setup(), Random(1)
    nodes = start_nodes(setup.rules, setup.layout)[:1]
    cells = [dict(nodes[0].pieces.cells)]
    for _ in range(plies):
        nodes.append(nodes[-1].after(rng.choice(list(legal_actions(nodes[-1].position)))))
        cells.append(dict(nodes[-1].pieces.cells))
    return nodes, cells


def test_a_long_game_keeps_few_maps_of_the_pieces():
    nodes, _ = played(80)
    assert sum(isinstance(each, PieceMap) for each in gc.get_referents(*nodes)) <= 8


def test_the_pieces_of_earlier_plies_can_be_asked_for_in_any_order():
    nodes, cells = played(80)
    for ply in Random(2).choices(range(81), k=300):
        assert nodes[ply].pieces.cells == cells[ply]
