"""What players call the squares, in games where that is not the name of the cell."""

import re
from collections.abc import Mapping
from functools import lru_cache

from piecetrack.games import DRAUGHTS, GO
from piecetrack.games.draughts import DraughtsRules
from piecetrack.games.go import COLUMNS
from piecetrack.record.setup import Setup

_CELL = re.compile(r"\b[a-z]\d+\b")


@lru_cache(maxsize=16)
def square_numbers(setup: Setup) -> Mapping[str, str]:
    """The number of each dark square in draughts. Other games have none."""
    if setup.game not in DRAUGHTS:
        return {}
    rules = setup.rules
    assert isinstance(rules, DraughtsRules)
    return {setup.layout.names[cell]: str(number) for number, cell in enumerate(rules.squares, 1)}


def with_players_names(text: str, setup: Setup) -> str:
    """A prompt with its cells by number in draughts, and by the players' letters in Go."""
    names = _go_points(setup) if setup.game == GO else square_numbers(setup)
    return _CELL.sub(lambda found: names.get(found[0], found[0]), text) if names else text


@lru_cache(maxsize=16)
def _go_points(setup: Setup) -> Mapping[str, str]:
    layout = setup.layout
    return {name: COLUMNS[ord(name[0]) - ord("a")] + name[1:] for name in layout.names[: layout.grid_size]}
