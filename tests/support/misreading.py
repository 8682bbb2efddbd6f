"""A game that the live pass gets wrong and a second look gets right, however the decoder is tuned."""

from dataclasses import replace

from piecetrack.decoder import search
from piecetrack.decoder.follower import Follower

BEFORE = "e2e4 d7d5 a2a3 f7f5"
AFTER = "g8f6 b2b3"
TELLING = {"d5": "f5f4 h2h3", "f5": "d5d4 h2h3"}
"""For each victim of the e-pawn: later moves, which show that the other pawn still stands."""


def narrow_the_live_search(monkeypatch):
    """It keeps one hypothesis and never goes back, so it stays with its first guess at a victim."""
    narrow = replace(search.LIVE, beam=1, margin=0.0, work_per_step=0)
    monkeypatch.setattr(Follower, "_widths", (narrow, search.WIDE))


def other_victim(moves):
    """The one that the live pass did not guess."""
    return "d5" if moves.split()[4] == "e4f5" else "f5"
