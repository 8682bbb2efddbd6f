"""Which individual piece is where, in any game."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF


class Shift(NamedTuple):
    """One piece's part in a move. Either end may be `OFF`."""

    piece: str
    origin: int
    target: int


class PieceMap:
    """Named pieces, each on a cell of its own or `OFF`. It knows no rules."""

    __slots__ = ("_cells", "_pieces")

    def __init__(self, cells: Mapping[str, int]) -> None:
        self._cells = dict(cells)
        self._pieces: dict[int, str] = {}
        for piece, cell in cells.items():
            if cell != OFF and self._pieces.setdefault(cell, piece) != piece:
                raise IdentityError(f"{self._pieces[cell]} and {piece} can't stand on the same cell")

    @property
    def cells(self) -> Mapping[str, int]:
        """Every piece, and its cell or `OFF`."""
        return MappingProxyType(self._cells)

    def piece_at(self, cell: int) -> str | None:
        return self._pieces.get(cell)

    def cell_of(self, piece: str) -> int:
        return self._cells.get(piece, OFF)

    def apply(self, shifts: Sequence[Shift]) -> None:
        """Make all the shifts at once, or none. Pieces may swap, and a new name enters from `OFF`."""
        if len(shifts) == 1:  # most moves are one piece going to an empty cell, so that is kept quick
            piece, origin, target = shifts[0]
            if self._pieces.get(origin) == piece and target != OFF and target not in self._pieces:
                self._pieces[target] = self._pieces.pop(origin)
                self._cells[piece] = target
                return
        origins = {shift.origin for shift in shifts}
        targets = [shift.target for shift in shifts if shift.target != OFF]
        if len({shift.piece for shift in shifts}) < len(shifts):
            raise IdentityError("a piece can't go two ways in one move")
        if len(set(targets)) < len(targets):
            raise IdentityError("two pieces can't land on the same cell")
        for piece, origin, target in shifts:
            if self._cells.get(piece, OFF) != origin:
                raise IdentityError(f"{piece} is not where the move takes it from")
            if target in self._pieces and target not in origins:
                raise IdentityError(f"{piece} can't land on {self._pieces[target]}")
        for origin in origins:
            self._pieces.pop(origin, None)
        for piece, _, target in shifts:
            self._cells[piece] = target
            if target != OFF:
                self._pieces[target] = piece

    def undo(self, shifts: Sequence[Shift]) -> None:
        """The exact inverse of `apply`, except that a name once entered stays known, as `OFF`."""
        self.apply([Shift(piece, target, origin) for piece, origin, target in shifts])

    def rename(self, piece: str, name: str) -> None:
        """Rename a piece, as when its origin becomes known. No piece on the board may have the new name."""
        if piece not in self._cells:
            raise IdentityError(f"there is no piece {piece}")
        if self.cell_of(name) != OFF:
            raise IdentityError(f"{name} is already on the board")
        cell = self._cells[name] = self._cells.pop(piece)
        if cell != OFF:
            self._pieces[cell] = name

    def copy(self) -> "PieceMap":
        twin = PieceMap.__new__(PieceMap)
        twin._cells = self._cells.copy()
        twin._pieces = self._pieces.copy()
        return twin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PieceMap) and self._cells == other._cells
