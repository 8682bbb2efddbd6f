"""A game that has no format of its own, as a list of moves.

Every line is a `;` comment, so that a file which also holds chess is still PGN.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from piecetrack.core.errors import SetupError
from piecetrack.core.text import printable
from piecetrack.formats.branches import describe_variation
from piecetrack.formats.descriptions import (
    describe_doubt,
    describe_entry,
    describe_fault,
    describe_unexplained,
    describe_win,
    format_time,
)
from piecetrack.games import FREE
from piecetrack.record.entries import entries, pieces_with_cells
from piecetrack.record.game import Game, Move
from piecetrack.record.results import own_sides, winner_of
from piecetrack.record.setup import Setup


def game_to_list(game: Game, tags: Mapping[str, str]) -> str:
    return "".join(f"; {printable(line)}\n" for line in _move_list(game, tags)) + "\n"


def _move_list(game: Game, tags: Mapping[str, str]) -> Iterator[str]:
    yield f"Game: {game.game}"
    yield from (f"{name}: {value}" for name, value in tags.items())
    if game.game == FREE:
        yield f"Set up: {_placement(pieces_with_cells(game.placed, game.placed_stacks))}"
    elif game.start:
        yield f"Start: {game.start}"
    for entry in entries(game, set_up=False):
        yield f"{entry.plies + 1}. {_move_line(entry.move)}" if entry.move else describe_entry(entry)
    for each in game.variations:
        yield f"After {each.ply} moves, {describe_variation(each)}"
    if game.result != "*":
        yield f"Result: {_result(game, tags)}"
    yield f"Position: {_placement(pieces_with_cells(game.position, game.stacks))}"
    yield f"Off: {', '.join(game.off) or 'none'}"
    yield from map(describe_fault, game.faults)
    yield from map(describe_unexplained, game.unexplained)


def _result(game: Game, tags: Mapping[str, str]) -> str:
    if game.game == FREE:
        return describe_win(game.result, game.winner, tags)
    with suppress(SetupError):  # a user's own rules may not be at hand
        if sides := own_sides(Setup(game=game.game, start=game.start)):
            return describe_win(game.result, winner_of(game, sides), tags)
    return game.result


def _move_line(move: Move) -> str:
    taken = f" takes {', '.join(move.captured)}" if move.captured else ""
    doubt = "" if move.sure else f" ({describe_doubt(move.alternatives)})"
    text = move.text.removesuffix(f" ({move.piece})")
    return f"{format_time(move.done_ms)} {f'{move.piece} {text}'.lstrip()}{taken}{doubt}"


def _placement(pieces: Mapping[str, str]) -> str:
    return ", ".join(f"{piece} {cell}" for piece, cell in pieces.items()) or "none"
