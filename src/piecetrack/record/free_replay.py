"""Replays a game with no rules: where each piece stands, from the set-up, moves and asides."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from piecetrack.core.layout import OFF, Layout
from piecetrack.core.stacks import numbered
from piecetrack.record.free_spelling import read_move
from piecetrack.record.game import Aside, Move


class CellsAfterMove(NamedTuple):
    """Each piece's cell after a move, before and after the asides that followed it."""

    before_asides: Mapping[str, int]
    after_asides: Mapping[str, int]


def cells_of(
    pieces: Iterable[str], position: Mapping[str, str], stacks: Mapping[str, tuple[str, ...]], layout: Layout
) -> dict[str, int]:
    """Each piece's cell. The pieces keep their order, except among those that share a cell."""
    cells = dict.fromkeys(pieces, OFF) | numbered(position, stacks, layout)
    queues = {layout.numbers[name]: iter(stack) for name, stack in stacks.items()}
    return {next(queues[cell]) if cell in queues else piece: cell for piece, cell in cells.items()}


def pieces_on(cells: Mapping[str, int], cell: int) -> list[str]:
    """First come first."""
    return [piece for piece, at in cells.items() if at == cell]


def ends_of(move: Move, cells: Mapping[str, int], layout: Layout) -> tuple[int, int]:
    """The origin and the target. Where the name allows several, the piece's cell before the move decides."""
    ends = read_move(move.move, layout).ends
    return next((each for each in ends if each[0] == cells.get(move.piece)), ends[0])


def put(cells: dict[str, int], piece: str, cell: int) -> None:
    cells.pop(piece, None)
    cells[piece] = cell


def after_move(cells: Mapping[str, int], move: Move, layout: Layout) -> dict[str, int]:
    after, (_, target) = {**cells, **dict.fromkeys(move.captured, OFF)}, ends_of(move, cells, layout)
    put(after, move.piece, target)
    return _within_room(after, [target], layout)


def after_asides(cells: Mapping[str, int], asides: Sequence[Aside], layout: Layout) -> Mapping[str, int]:
    if not asides:
        return cells
    after = dict(cells)
    for aside in asides:
        put(after, aside.piece, OFF if aside.cell is None else layout.numbers[aside.cell])
    # Room is checked only now, since release 0.1 stored the asides between two moves in no order.
    return _within_room(after, {after[aside.piece] for aside in asides} - {OFF}, layout)


def positions(
    cells: Mapping[str, int], first: int, moves: Sequence[Move], asides: Iterable[Aside], layout: Layout
) -> Iterator[CellsAfterMove]:
    """The position after `first` plies, whose `cells` are given, and after each of the moves that follow."""
    by_plies = defaultdict(list)
    for aside in asides:
        by_plies[aside.plies].append(aside)
    position = CellsAfterMove(cells, after_asides(cells, by_plies[first], layout))
    yield position
    for plies, move in enumerate(moves, first + 1):
        cells = after_move(position.after_asides, move, layout)
        position = CellsAfterMove(cells, after_asides(cells, by_plies[plies], layout))
        yield position


def _within_room(cells: dict[str, int], filled: Iterable[int], layout: Layout) -> dict[str, int]:
    """A damaged record may overfill a cell. The pieces that came first then go off."""
    for cell in filled:
        cells |= dict.fromkeys(pieces_on(cells, cell)[: -layout.cells[cell].holds], OFF)
    return cells
