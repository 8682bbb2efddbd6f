"""Everything that happened in a game, in order: placing, moves, and pieces going off and coming back."""

from collections.abc import Iterator, Mapping
from heapq import merge
from typing import Literal, NamedTuple

from piecetrack.record.game import Aside, Game, Move


class Entry(NamedTuple):
    """One line of a game's record. A game with rules has only moves."""

    kind: Literal["placed", "move", "off", "back"]
    plies: int
    """How many moves came before it."""
    piece: str
    cell: str | None = None
    """Where the piece was placed, or came back."""
    move: Move | None = None


def entries(game: Game, *, set_up: bool = True) -> Iterator[Entry]:
    """A piece that first comes onto the board during play is `placed` then, even without the `set_up`."""
    placed = placed_cells(game)
    if set_up:
        yield from (Entry("placed", 0, piece, cell) for piece, cell in placed.items())
    seen = set(placed)
    asides: list[tuple[int, Aside | Move]] = [(aside.plies, aside) for aside in game.asides]
    for plies, item in merge(asides, enumerate(game.moves), key=lambda pair: pair[0]):
        if isinstance(item, Move):
            yield Entry("move", plies, item.piece, move=item)
        elif item.cell is None:
            yield Entry("off", plies, item.piece)
        else:
            yield Entry("back" if item.piece in seen else "placed", plies, item.piece, item.cell)
        seen.add(item.piece)


def placed_cells(game: Game) -> dict[str, str]:
    """Each piece that was set up, and its cell."""
    return pieces_with_cells(game.placed, game.placed_stacks)


def pieces_with_cells(position: Mapping[str, str], stacks: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    return {piece: cell for cell, last in position.items() for piece in stacks.get(cell, (last,))}
