"""Physical pieces on physical sensors. Nothing here knows the rules, or what the table has concluded."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from zlib import crc32

from piecetrack.core.errors import CommandError
from piecetrack.core.layout import PAD
from piecetrack.core.readings import Sensor, state_for_piece, tag_state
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
    name: str = ""
    """In a game with no rules: the piece of the game file that it was made as."""
    tag: str = ""


class VirtualPieces:
    """All the pieces of the virtual board, and what the sensors read of them."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.all: list[VirtualPiece] = []
        self.dead: set[str] = set()
        """Sensors that are switched off."""
        self._arrivals: list[VirtualPiece] = []

    def add(self, name: str, piece_type: PieceType) -> VirtualPiece:
        """Put a new piece on the table. If the setup has no tag for it, it gets the same one at every run."""
        taken = {piece.tag for piece in self.all}
        tag = self.tag_of(name)
        seed = 0
        while not tag or tag in taken or (seed and tag in self.setup.tag_ids):
            tag, seed = f"{crc32(name.encode(), seed):08X}", seed + 1
        self.all.append(VirtualPiece(piece_type, name=name, tag=tag))
        return self.all[-1]

    def tag_of(self, name: str | None) -> str:
        """The tag that the setup gives a piece, if any."""
        pairs = zip(self.setup.pieces, self.setup.tag_ids, strict=False)
        return next((tag for piece, tag in pairs if piece == name), "")

    def stock(self, types: Mapping[str, PieceType]) -> None:
        """Put on the table whatever is lacking of these pieces, such as a second queen."""
        lacking = Counter(types.values()) - Counter(piece.type for piece in self.all)
        made = {piece.name for piece in self.all}
        for name in sorted(types, key=made.__contains__) if lacking else ():
            if lacking[types[name]]:
                lacking[types[name]] -= 1
                self.add(name, types[name])

    def keep_spare(self, types: Iterable[PieceType]) -> None:
        """Have one of each lying on the table, as in a bowl of stones."""
        lying = {piece.type for piece in self.all if piece.cell is None and not piece.point}
        self.all += [VirtualPiece(piece_type) for piece_type in types if piece_type not in lying]

    def on(self, cell: str) -> list[VirtualPiece]:
        """The newcomer is last. While it pushes another off, there is one more than the cell holds."""
        return [piece for piece in self._arrivals if piece.cell == cell]

    def is_full(self, cell: str) -> bool:
        layout = self.setup.layout
        number = layout.numbers[cell]
        return len(self.on(cell)) >= (layout.cells[number].holds if number < layout.grid_size else 1)

    def in_the_way(self, cell: str | None, side: str | None = None) -> list[VirtualPiece]:
        """What must leave a full cell for a piece of that side: its first piece, if possible of another."""
        if not (cell and self.is_full(cell)):
            return []
        return [min(self.on(cell), key=lambda piece: piece.type.side == side)]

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
        stacks: dict[str, list[VirtualPiece]] = {}
        for piece in self._arrivals:
            if piece.cell and piece.cell not in self.dead and (piece.held or not self._is_touch):
                stacks.setdefault(piece.cell, []).append(piece)
        return {cell: self._state_for(stack) for cell, stack in stacks.items()}

    @property
    def _is_touch(self) -> bool:
        return self.setup.sensor == Sensor.TOUCH

    def _state_for(self, stack: list[VirtualPiece]) -> str:
        """Only a tag sensor reads more than the last piece to come."""
        piece, piece_type = stack[-1], stack[-1].type
        if self.setup.sensor == Sensor.TAG and piece.cell != PAD:
            return tag_state(each.tag for each in stack)
        # The pieces of a game with no rules have no letter, and read as pawns.
        letter = piece_type.kind or ("P" if piece_type.colour == "w" else "p")
        return state_for_piece(Sensor(self.setup.sensor), piece_type.colour, letter, piece.cell)
