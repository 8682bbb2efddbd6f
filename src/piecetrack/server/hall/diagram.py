"""A game's latest position, as the wall draws it."""

import json
import re

from piecetrack.core.layout import OFF
from piecetrack.games import CHESS
from piecetrack.record.game import Move
from piecetrack.record.history import History
from piecetrack.record.setup import side_of

_PROMOTIONS = {"q": "queen", "r": "rook", "b": "bishop", "n": "knight"}


def diagram_of(history: History) -> str:
    """A JSON object: the `pieces` by their labels, the `last` move and its `cells`.

    It follows the play past an illegal move that stood. It is text because a delay keeps thousands.
    """
    names, game = history.setup.layout.names, history.game
    placed, kinds = history.last
    cells = {piece: names[cell] for piece, cell in placed.items() if cell != OFF}
    labels = {piece: history.label(piece, kinds.get(piece)) for piece in cells}
    played, ply = game.moves + game.continuation, len(game.moves) - 1
    carries = history.carries(ply, game.moves[ply].move) if game.moves else ()
    touched = [names[cell] for carry in carries for cell in carry if cell != OFF]
    for move in game.continuation:
        touched = _play_unchecked(move, cells, labels, is_chess=game.game in CHESS)
    pieces: dict[str, list[str]] = {}
    for piece, cell in cells.items():
        pieces.setdefault(labels.get(piece, piece), []).append(cell)
    last = f"{history.move_number(len(played) - 1)} {played[-1].text}" if played else None
    return json.dumps({"pieces": pieces, "last": last, "cells": touched}, separators=(",", ":"))


def _play_unchecked(
    move: Move, cells: dict[str, str], labels: dict[str, str], *, is_chess: bool
) -> list[str]:
    """Returns the cells that the move names."""
    ends: list[str] = re.findall(r"[a-z]\d+", move.move)
    if not ends:
        return []
    for piece in move.captured:
        cells.pop(piece, None)
    side, target = side_of(move.piece), ends[-1]
    if is_chess and move.text.startswith("O-O"):
        is_long, rank = move.text.startswith("O-O-O"), target[1:]
        rooks = [each for each, cell in cells.items() if labels[each] == f"{side} rook" and cell[1:] == rank]
        if rooks:
            rook = (min if is_long else max)(rooks, key=cells.__getitem__)
            cells[rook] = f"{'d' if is_long else 'f'}{rank}"
        target = f"{'c' if is_long else 'g'}{rank}"
    elif is_chess and move.move[-1] in _PROMOTIONS:
        labels[move.piece] = f"{side} {_PROMOTIONS[move.move[-1]]}"
    cells[move.piece] = target
    return ends
