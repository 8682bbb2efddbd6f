"""The second look: the readings are followed again, with hindsight and a wider search."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from piecetrack.decoder.hints import Hints
from piecetrack.record.game import Game


def with_hindsight(hints: Hints, cells: Iterable[int], until: float) -> Hints:
    """The hints for a second look at the readings up to this time, which came from these cells."""
    worked = sum({1 << cell for cell in cells})
    return replace(hints, worked=worked, wide_until=until)


def with_live_times(games: Sequence[Game], live_games: Sequence[Game]) -> list[Game]:
    """The games of a second look, with what only the live pass knows: what it announced, and when."""
    timed = []
    for game in games:
        live = min(live_games, key=lambda each: abs(each.began_ms - game.began_ms), default=game)
        announced = {(ply, move.move): move.at_ms for ply, move in enumerate(live.moves)}
        times = ((move, announced.get((ply, move.move), move.at_ms)) for ply, move in enumerate(game.moves))
        moves = (move if ms == move.at_ms else replace(move, at_ms=ms) for move, ms in times)
        timed.append(replace(game, moves=tuple(moves), withdrawn=live.withdrawn))
    return timed
