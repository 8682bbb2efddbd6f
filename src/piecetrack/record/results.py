"""Results and players, by the names of a game's own sides."""

from collections.abc import Sequence
from typing import NamedTuple

from piecetrack.core.errors import CommandError, SetupError
from piecetrack.games import FREE, GAMES
from piecetrack.record.game import Game
from piecetrack.record.setup import Setup

DRAW = "1/2-1/2"
RESULTS = ("1-0", "0-1", DRAW, "*")
_DRAW_WORDS = ("draw", "1/2", "½-½")
_USUAL_SIDES = ("white", "black")


class Outcome(NamedTuple):
    """A result as a `Game` has it."""

    result: str
    winner: str | None = None


def own_sides(setup: Setup) -> tuple[str, ...]:
    """The sides, if results are worded with their names. Empty in a game with rules, of White and Black."""
    if setup.game == FREE:
        return setup.sides
    try:
        sides = () if setup.game in GAMES else setup.sides
    except SetupError:  # a user's own rules are not at hand
        return ()
    return () if {side.casefold() for side in sides} == set(_USUAL_SIDES) else sides


def parse_outcome(words: str, setup: Setup) -> Outcome:
    """A result as a user types it: the side that won, `draw`, or one of `RESULTS`. Raises `CommandError`."""
    sides, typed = own_sides(setup), words.strip().casefold()
    named = {side.casefold(): side for side in sides or _USUAL_SIDES}
    if typed in RESULTS:
        result, winner = typed, winning_side(typed, sides)
    elif winner := named.get(typed.removesuffix(" wins")):
        result = "1-0" if winner == winning_side("1-0", sides or _USUAL_SIDES) else "0-1"
    elif typed in _DRAW_WORDS:
        result = DRAW
    else:
        raise CommandError(f"a result is one of {', '.join((*sides, 'draw', '*') if sides else RESULTS)}")
    return Outcome(result, winner if setup.game == FREE else None)


def winning_side(result: str, sides: Sequence[str]) -> str | None:
    """The side that `1-0` or `0-1` stands for, if only one can be meant."""
    named = {side.casefold(): side for side in sides}
    first = named.get("white", sides[0] if sides else None)
    others = [side for side in sides if side != first]
    if result == "0-1":
        return others[0] if len(others) == 1 else None
    return first if result == "1-0" else None


def winner_of(game: Game, sides: Sequence[str]) -> str | None:
    """The side that won, among the `own_sides`."""
    return game.winner if game.winner and game.result != "*" else winning_side(game.result, sides)


def player_tag(side: str) -> str:
    """The tag that names a side's player: `Red` for red, as PGN has `White`."""
    return side[0].upper() + side[1:]
