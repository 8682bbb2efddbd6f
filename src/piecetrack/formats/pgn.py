"""The library's `game_to_pgn`: `game_to_text`, under the name that chess programs expect."""

from collections.abc import Mapping

from piecetrack.formats.game_records import game_to_text
from piecetrack.record.game import Game


def game_to_pgn(game: Game, tags: Mapping[str, str] | None = None) -> str:
    """The game and the blank line that ends it. `tags` fill in the usual ones, or come after them.

    PGN has no notation for any game but chess, so any other comes in its own format.
    """
    return game_to_text(game, tags)
