"""What a list of games shows of each."""

from collections.abc import Mapping
from typing import NamedTuple

from piecetrack.record.stored_game import StoredGame


class GameSummary(NamedTuple):
    """A stored game without its moves."""

    number: int
    game: str
    size: tuple[int, int]
    tags: Mapping[str, str]
    result: str
    plies: int
    sure: bool
    follows: int | None
    deleted: bool
    variations: int
    """How many it has."""
    continuation: int
    """How many plies were played from an illegal move on."""


def summary_of(stored_game: StoredGame) -> GameSummary:
    game = stored_game.game
    return GameSummary(
        stored_game.number,
        game.game,
        game.size,
        stored_game.tags,
        game.result,
        len(game.moves),
        game.sure,
        stored_game.follows,
        stored_game.deleted,
        len(game.variations),
        len(game.continuation),
    )
