"""Physical pieces on physical sensors. Nothing here knows the rules, or what the table has concluded."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from piecetrack.core.errors import CommandError
from piecetrack.core.readings import Sensor, state_for_piece
from piecetrack.record.setup import Setup


@dataclass(frozen=True)
class PieceType:
    """What a piece looks like, to a player and to each kind of sensor."""

    side: str
    label: str
    kind: str
    colour: str


@dataclass(eq=False)
class VirtualPiece:
    """One piece of the virtual board, and where it is."""

    type: PieceType
    cell: str | None = None
    """None: in the air, or on the table beside the board."""
    held: bool = False
    point: tuple[float, float] | None = None
    """Exactly where the magnet has left it, which may be between cells."""
    lifted_from: str | None = None
    """Where it was lifted from."""


class VirtualPieces:
    """All the pieces of the virtual board, and what the sensors read of them."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.all: list[VirtualPiece] = []
        self.dead: set[str] = set()
        """Sensors that are switched off."""
        self._arrivals: list[VirtualPiece] = []

    def stock(self, types: Iterable[PieceType]) -> None:
        """Put on the table whatever is lacking, such as a second queen."""
        lacking = Counter(types) - Counter(piece.type for piece in self.all)
        self.all += [VirtualPiece(piece_type) for piece_type in lacking.elements()]

    def keep_spare(self, types: Iterable[PieceType]) -> None:
        """Have one of each lying on the table, as in a bowl of stones."""
        lying = {piece.type for piece in self.all if piece.cell is None and not piece.point}
        self.all += [VirtualPiece(piece_type) for piece_type in types if piece_type not in lying]

    def on(self, cell: str) -> list[VirtualPiece]:
        """Two, while one pushes the other off. The newcomer is last."""
        return [piece for piece in self._arrivals if piece.cell == cell]

    def put(self, piece: VirtualPiece, cell: str | None) -> None:
        self.check(cell)
        piece.point = None
        piece.lifted_from, piece.cell = piece.cell or (piece.lifted_from if piece.held else None), cell
        self._arrivals = [other for other in self._arrivals if other is not piece] + [piece] * bool(cell)

    def check(self, cell: str | None) -> None:
        if cell is not None and cell not in self.setup.layout.numbers:
            raise CommandError("the board has no such cell")

    def sensed(self) -> dict[str, str]:
        """The cells that read anything."""
        states = {
            piece.cell: self._state_for(piece) for piece in self._arrivals if piece.held or not self._is_touch
        }
        return {cell: state for cell, state in states.items() if cell and cell not in self.dead}

    @property
    def _is_touch(self) -> bool:
        return self.setup.sensor == Sensor.TOUCH

    def _state_for(self, piece: VirtualPiece) -> str:
        piece_type = piece.type
        # The pieces of a game with no rules have no letter, and read as pawns.
        letter = piece_type.kind or ("P" if piece_type.colour == "w" else "p")
        return state_for_piece(Sensor(self.setup.sensor), piece_type.colour, letter, piece.cell)
