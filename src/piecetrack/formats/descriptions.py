"""Times, doubts and faults in words, as files, the terminal and the page all show them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from piecetrack.record.entries import Entry
from piecetrack.record.game import Fault, Game, Move, Unexplained
from piecetrack.record.results import DRAW, own_sides, player_tag, winner_of
from piecetrack.record.stored_game import StoredGame


def format_time(ms: int) -> str:
    """A trace time, such as `0:01:22.540`."""
    return f"{hours_minutes_seconds(ms // 1000)}.{ms % 1000:03}"


def hours_minutes_seconds(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def describe_doubt(alternatives: Sequence[str]) -> str:
    return f"unsure: could also be {' or '.join(alternatives)}" if alternatives else "unsure"


def describe_result(result: str, tags: Mapping[str, str]) -> str:
    """Such as `Ana wins, 1-0`. A winner who has no name is called by their side."""
    side = {"1-0": "White", "0-1": "Black"}.get(result)
    if side is None:
        return "no result" if result == "*" else f"a draw, {result}"
    return f"{tags.get(side, '').strip('?') or side} wins, {result}"


def describe_outcome(stored_game: StoredGame) -> str:
    """The result of any game: as `describe_result`, or such as `green wins` if it has sides of its own."""
    game, tags, sides = stored_game.game, stored_game.tags, own_sides(stored_game.setup)
    if not sides:
        return describe_result(game.result, tags)
    return describe_win(game.result, winner_of(game, sides), tags)


def describe_win(result: str, winner: str | None, tags: Mapping[str, str]) -> str:
    """A result in a game's own names, such as `green wins`, `Ana (green) wins` or `a draw`."""
    if winner is None or result in ("*", DRAW):
        return {"*": "no result", DRAW: "a draw"}.get(result, result)
    return f"{_with_player(winner, tags)} wins"


def describe_sides(sides: Sequence[str], tags: Mapping[str, str]) -> list[str]:
    """Such as `Ana (red)` and `blue`. Players who were named as White or Black are not left out."""
    players = {player_tag(side): side for side in sides}
    players |= {tag: tag.lower() for tag in ("White", "Black") if tag not in players and tags.get(tag)}
    return [_with_player(side, tags) for side in players.values()]


def _with_player(side: str, tags: Mapping[str, str]) -> str:
    player = tags.get(player_tag(side), "").strip("?")
    return f"{player} ({side})" if player else side


def describe_entry(entry: Entry) -> str:
    """Such as `red:car placed on go`, `red:car off` or `red:car back on go`. A move is its text."""
    if entry.move:
        return entry.move.text
    return f"{entry.piece} {entry.kind}" + (f" on {entry.cell}" if entry.cell else "")


def describe_fault(fault: Fault) -> str:
    return f"the sensor of {fault.cell} seems {fault.kind}"


def describe_continuation(moves: Sequence[Move]) -> str:
    """Such as `continuation: g8f6 (illegal) Nc3 a6`. It has no numbers, as a move may be out of turn."""
    return " ".join(["continuation:", *(move.text + " (illegal)" * (not move.legal) for move in moves)])


def unexplained_beside_continuation(game: Game) -> list[Unexplained]:
    """The unexplained readings, without the moves that the continuation already shows."""
    return [
        replace(each, then=()) if game.continuation and each.kind == "illegal-move" else each
        for each in game.unexplained
    ]


def describe_unexplained(unexplained: Unexplained) -> str:
    where = f" on {' '.join(unexplained.cells)}" if unexplained.cells else ""
    then = f"; play went on with {' '.join(unexplained.then)}" if unexplained.then else ""
    return f"unexplained readings at {format_time(unexplained.at_ms)}{where}: {unexplained.reason}{then}"
