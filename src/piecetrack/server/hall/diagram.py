"""A game's latest position, as the wall draws it."""

import json

from piecetrack.core.layout import OFF
from piecetrack.games.protocol import PASS
from piecetrack.record.history import History
from piecetrack.record.replay import replay_continuation


def diagram_of(history: History) -> str:
    """A JSON object: the `pieces` by their labels, the `last` move and its `cells`.

    It follows the play past an illegal move that stood. It is text because a delay keeps thousands.
    """
    layout, game = history.setup.layout, history.game
    cells, kinds = history.last
    played, ply = game.moves + game.continuation, len(game.moves) - 1
    carries = history.carries(ply, game.moves[ply].move) if game.moves else ()
    if history.rules and (later := replay_continuation(history.nodes[-1], game.continuation, layout)):
        node = later[-1]
        cells = node.pieces.cells
        kinds = {piece: node.board[cell] for piece, cell in cells.items() if cell != OFF}
        carries = (
            [each[:2] for each in node.action.carries] if node.action and node.action is not PASS else ()
        )
    pieces: dict[str, list[str]] = {}
    for piece, cell in cells.items():
        if cell != OFF:
            pieces.setdefault(history.label(piece, kinds.get(piece)), []).append(layout.names[cell])
    diagram = {
        "pieces": pieces,
        "last": f"{history.move_number(len(played) - 1)} {played[-1].text}" if played else None,
        "cells": [layout.names[cell] for carry in carries for cell in carry if cell != OFF],
    }
    return json.dumps(diagram, separators=(",", ":"))
