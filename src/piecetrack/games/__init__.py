"""The rules of each game, behind one protocol."""

from piecetrack.games.registry import CHESS, DRAUGHTS, FREE, GAMES, GO, rules_for

__all__ = ["CHESS", "DRAUGHTS", "FREE", "GAMES", "GO", "rules_for"]
