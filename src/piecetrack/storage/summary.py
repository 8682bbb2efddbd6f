"""What a list of games shows of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from piecetrack.record.results import own_sides, winner_of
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
    sides: Sequence[str] = ()
    """Empty in a game with rules, of White and Black."""
    winner: str | None = None
    """Which of those won."""


def summary_of(stored_game: StoredGame) -> GameSummary:
    game, sides = stored_game.game, own_sides(stored_game.setup)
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
        sides,
        winner_of(game, sides),
    )
