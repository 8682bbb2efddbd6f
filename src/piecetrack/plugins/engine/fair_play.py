"""When no engine may be used: Lichess bars one for as long as a game there lasts."""

from piecetrack.record.stored_game import StoredGame


def is_unfinished_online(stored_game: StoredGame) -> bool:
    """Such a game counts even while Lichess is out of reach."""
    return "GameId" in stored_game.tags and stored_game.game.result == "*"
