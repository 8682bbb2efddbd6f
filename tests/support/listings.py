"""Entries for a hall's listing, made from moves."""

from dataclasses import replace

from piecetrack import Move, Setup
from piecetrack.record.edits import from_moves
from piecetrack.record.history import History
from piecetrack.record.stored_game import StoredGame
from piecetrack.server.hall.diagram import diagram_of
from piecetrack.server.hall.listing import Key, ListedGame

KING_LEAPS = (
    Move("e1e3", "Ke3", "white:K", (), 0, 0, legal=False),
    Move("g8f6", "Nf6", "black:N2", (), 0, 0),
)
"""A continuation after `e4 e5`."""


def history_of(_board, stored_game):
    return History(stored_game.setup, stored_game.game)


def put(listing, name, moves="", *, round=1, number=1, is_board=False, forfeit=None, tags=(), **changes):
    """`changes` are to the game."""
    game = replace(from_moves(Setup(), moves.split()).game, **changes)
    tags = {"White": f"White {name}", "Black": f"Black {name}", **dict(tags)}
    stored_game = StoredGame(1, Setup(), game, tags)
    diagram = diagram_of(history_of(None, stored_game)) if is_board else ""
    key = Key(None if is_board else round, name)
    listing.put(key, ListedGame(key, number, round, name, stored_game, forfeit, diagram=diagram))


def texts(listing, round):
    """Each game's moves and result."""
    games = (entry.stored_game.game for entry in listing.in_order(round))
    return [" ".join([*(move.text for move in game.moves), game.result]) for game in games]
