"""The points on which a game's pieces stand, with captured ones in their own slots."""

from collections.abc import Iterator, Mapping

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF
from piecetrack.games import FREE
from piecetrack.games.protocol import Rules
from piecetrack.planner.drags import Point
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
