"""The names of the games, and finding the rules that a name stands for."""

import sys
from functools import lru_cache

from piecetrack.core.errors import SetupError
from piecetrack.games.protocol import Rules

FREE = "free"
"""The game with no rules."""

CHESS = ("chess", "chess960")
DRAUGHTS = ("draughts", "english-draughts")
GO = "go"
GAMES = (*CHESS, *DRAUGHTS, GO, FREE)
ENTRY_POINTS = "piecetrack.games"


@lru_cache(maxsize=16)
def rules_for(game: str, start: str | None, size: tuple[int, int] | None = None) -> Rules:
    """The rules of a game, from this start. Raises `SetupError`.

    Each game is imported only when it is played, since the chess library is slow to load.
    """
    if game in CHESS:
        from piecetrack.games.chess.rules import ChessRules

        return ChessRules(start, chess960=game == "chess960")
    if game in DRAUGHTS:
        from piecetrack.games.draughts import DraughtsRules

        return DraughtsRules(start, english=game != "draughts")
    if game == GO:
        from piecetrack.games.go import GoRules

        return GoRules(start, size)
    from piecetrack.games.own import OwnRules

    return OwnRules(game, _own_class(game), start)


def _own_class(game: str) -> object:
    """The user's class that `game` names.

    The name may come from a trace or a request, so only what the user has installed or imported is looked up.
    """
    from importlib.metadata import entry_points

    module, colon, name = game.partition(":")
    if colon:
        if module not in sys.modules:
            raise SetupError(
                "game", f"the rules {game} are not loaded: name them with --game, or import them"
            )
        return vars(sys.modules[module]).get(name)
    installed = entry_points(group=ENTRY_POINTS)
    if game not in installed.names:
        raise SetupError(
            "game", f"game {game!r} is not one of {', '.join([*GAMES, *sorted(installed.names)])}"
        )
    try:
        return installed[game].load()
    except Exception as error:
        raise SetupError("game", f"the rules of {game} can't be loaded: {error!r}") from error
