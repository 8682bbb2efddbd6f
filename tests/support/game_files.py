"""Reading PGN, PDN and SGF in tests."""

from piecetrack.formats.game_records import parse_games


def played_games(name, content, encoding=None):
    """Each game that has moves. The first that can't be read raises its error."""
    return [game.read() for game in parse_games(name, content, encoding) if game.has_moves]
