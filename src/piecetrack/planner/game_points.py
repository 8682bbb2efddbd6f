"""The points on which a game's pieces stand, with captured ones in their own slots."""

from collections.abc import Iterable, Iterator, Mapping

from piecetrack.core.errors import CommandError, SetupError
from piecetrack.core.layout import OFF
from piecetrack.games import FREE
from piecetrack.games.protocol import Rules
from piecetrack.planner.drags import GantryError, Point
from piecetrack.record.edits import from_moves, parse_move, with_move
from piecetrack.record.history import History
from piecetrack.record.setup import Setup


def suits_a_magnet(setup: Setup) -> bool:
    """Whether a magnet can play the game. It needs rules, and a slot for each captured piece."""
    return setup.game != FREE and bool(setup.rules.slots)


def starting_points(setup: Setup, places: Mapping[str, Point]) -> dict[str, Point]:
    """The point of every piece at the start, stored ones too. `places` says where each cell lies."""
    rules, names = setup.rules, setup.layout.names
    stored = {piece: places[slot] for piece, slot in _home_slots(rules).items()}
    return stored | {piece: places[names[cell]] for piece, cell in rules.pieces.items() if cell != OFF}


def move_targets(history: History, places: Mapping[str, Point]) -> Iterator[dict[str, Point]]:
    """For each move, the pieces that it moves and where to, captured ones first."""
    slots, names = _home_slots(history.setup.rules), history.setup.layout.names
    for ply, move in enumerate(history.game.moves):
        before = history.placement(ply).cells
        carried = [target for _, target in history.carries(ply, move.move)]
        standing = {cell: piece for piece, cell in history.placement(ply + 1).cells.items()}
        cells = dict.fromkeys(move.captured, OFF) | {standing[cell]: cell for cell in carried}
        for piece, cell in cells.items():
            if OFF in (before.get(piece, OFF), cell) and piece not in slots:
                raise SetupError(
                    "moves", f"move {move.move!r}, ply {ply + 1} of the game, needs a slot for {piece}"
                )
        yield {piece: places[slots[piece] if cell == OFF else names[cell]] for piece, cell in cells.items()}


def _home_slots(rules: Rules) -> dict[str, str]:
    """Each piece's slot. One of unknown origin takes a slot of its side whose piece is not on the board."""
    homes = {slot: slot for slot in rules.slots}
    for piece in [piece for piece in rules.pieces if piece not in homes]:
        side = piece.partition(":")[0]
        spare = [slot for slot in homes if slot.startswith(f"{side}:") and rules.pieces.get(slot, OFF) == OFF]
        if spare:
            homes[piece] = homes.pop(next((slot for slot in spare if rules.could_be(piece, slot)), spare[-1]))
    return homes


def history_of(setup: Setup, moves: Iterable[str]) -> History:
    """The game with these moves, each by its name or in the game's notation. It must have one."""
    history = from_moves(setup, ())
    for ply, word in enumerate(moves):
        try:
            history = with_move(history, ply, parse_move(history, ply, word, 0, 0))
        except CommandError:
            alike = [name for name in history.legal_moves(ply) if word in (name[:-1], name.partition(":")[0])]
            cause = f"could be {' or '.join(alike)}" if len(alike) > 1 else "is not legal"
            raise SetupError("moves", f"move {word!r}, ply {ply + 1} of the game, {cause}") from None
    if not history.game.moves:
        raise SetupError("moves", 'give at least one move, such as "e2e4"')
    return history


def last_move(history: History, places: Mapping[str, Point]) -> tuple[dict[str, Point], dict[str, Point]]:
    """The point of every piece before the last move, and the targets of that move."""
    *earlier, targets = move_targets(history, places)
    moved = {piece: point for step in earlier for piece, point in step.items()}
    return starting_points(history.setup, places) | moved, targets


def position_points(
    setup: Setup, position: Mapping[str, str], pieces: Iterable[str], places: Mapping[str, Point]
) -> dict[str, Point]:
    """The point of every piece in a position. One that it lacks is in its slot: `pieces` must have one."""
    standing: dict[str, Point] = {}
    for cell, piece in position.items():
        if cell not in places:
            raise GantryError(f"{cell!r} is no cell of the board: a position maps cells to pieces")
        if piece in standing:
            raise GantryError(f"{piece} can't stand on two cells")
        standing[piece] = places[cell]
    slots = _home_slots(setup.rules) if suits_a_magnet(setup) else {name: name for name in setup.pieces}
    points = {piece: places[slot] for piece, slot in slots.items() if slot in places} | standing
    for piece in pieces:
        if piece not in points:
            raise GantryError(f"{piece} is in only one of the positions, and has no slot")
    return points
