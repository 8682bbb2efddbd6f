"""A pairing as a file or an arbiter gives it, whichever the format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

MOST_BOARDS = 99_999
MOST_ROUNDS = 999

Forfeit = Literal["1-0", "0-1", "0-0"]
"""The score of a game that is not played. With `0-0`, neither player came."""


@dataclass(frozen=True)
class Pairing:
    """Two players and their board, or one player who has a bye."""

    board: int | None
    """None for a bye."""
    tags: Mapping[str, str] = field(default_factory=dict)
    """As in PGN: `White`, `WhiteElo`, `WhiteTitle`, `WhiteFideId`, the same for Black, `Event` and so on."""
    forfeit: Forfeit | None = None
    result: str = "*"
    """What the file states of a game that was played. It is never given to a recorded game."""

    @property
    def white(self) -> str:
        return self.tags.get("White", "")

    @property
    def black(self) -> str:
        return self.tags.get("Black", "")
