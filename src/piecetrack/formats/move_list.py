"""A game that has no format of its own, as a list of moves.

Every line is a `;` comment, so that a file which also holds chess is still PGN.
"""

from collections.abc import Iterator, Mapping

from piecetrack.core.text import printable
from piecetrack.formats.branches import describe_variation
from piecetrack.formats.descriptions import describe_doubt, describe_fault, describe_unexplained, format_time
from piecetrack.games import FREE
from piecetrack.record.game import Game, Move


def game_to_list(game: Game, tags: Mapping[str, str]) -> str:
    return "".join(f"; {printable(line)}\n" for line in _move_list(game, tags)) + "\n"


def _move_list(game: Game, tags: Mapping[str, str]) -> Iterator[str]:
    yield f"Game: {game.game}"
    yield from (f"{name}: {value}" for name, value in tags.items())
    if game.game == FREE:
        yield f"Set up: {_placement(game.placed)}"
    elif game.start:
        yield f"Start: {game.start}"
    yield from (f"{number}. {_move_line(move)}" for number, move in enumerate(game.moves, 1))
    for each in game.variations:
        yield f"After {each.ply} moves, {describe_variation(each)}"
    if game.result != "*":
        yield f"Result: {game.result}"
    yield f"Position: {_placement(game.position)}"
    yield f"Off: {', '.join(game.off) or 'none'}"
    yield from map(describe_fault, game.faults)
    yield from map(describe_unexplained, game.unexplained)


def _move_line(move: Move) -> str:
    taken = f" takes {', '.join(move.captured)}" if move.captured else ""
    doubt = "" if move.sure else f" ({describe_doubt(move.alternatives)})"
    return f"{format_time(move.done_ms)} {f'{move.piece} {move.text}'.lstrip()}{taken}{doubt}"


def _placement(pieces: Mapping[str, str]) -> str:
    return ", ".join(f"{piece} {cell}" for cell, piece in pieces.items()) or "none"
