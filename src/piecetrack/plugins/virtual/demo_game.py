"""The game that the demo plays."""

import chess

from piecetrack.record.setup import Setup
from piecetrack.simulator import Script, Simulation, simulate

TITLE = "Morphy v the Duke of Brunswick and Count Isouard, Paris 1858"
TAGS = {
    "Event": "A night at the opera",
    "Site": "Paris FRA",
    "Date": "1858.??.??",
    "White": "Morphy, Paul",
    "Black": "Duke of Brunswick and Count Isouard",
}
MOVES = """e4 e5 Nf3 d6 d4 Bg4 dxe5 Bxf3 Qxf3 dxe5 Bc4 Nf6 Qb3 Qe7 Nc3 c6 Bg5 b5 Nxb5 cxb5 Bxb5+ Nbd7
    O-O-O Rd8 Rxd7 Rxd7 Rd1 Qe6 Bxd7+ Nxd7 Qb8+ Nxb8 Rd8#"""
_SEED = 168  # of players who show many kinds of untidiness in one short game


def opera_game(setup: Setup | None = None) -> Simulation:
    board = chess.Board()
    return simulate([Script([board.push_san(text).uci() for text in MOVES.split()])], setup, seed=_SEED)
