"""The library's `PieceTracker`, which follows each chess piece by name: "the b8 knight is on d5"."""

import operator
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Final

from piecetrack.core.errors import IdentityError
from piecetrack.core.layout import OFF
from piecetrack.core.pieces import PieceMap, Shift

SLOT_NONE: Final = -1
"""The square is empty."""

SLOT_UNKNOWN: Final = -2
"""The square holds a piece whose origin is not known."""


class StartingSlot(IntEnum):
    """A piece, named by where it starts. Of like pieces, number 1 starts nearest the a-file."""

    R1 = 0
    R2 = 1
    B1 = 2
    B2 = 3
    N1 = 4
    N2 = 5
    Q = 6
    K = 7
    P1 = 8
    P2 = 9
    P3 = 10
    P4 = 11
    P5 = 12
    P6 = 13
    P7 = 14
    P8 = 15


_SLOTS = {f"{side}:{slot.name}": slot for side in ("white", "black") for slot in StartingSlot}
_START = (
    (56, 63, 58, 61, 57, 62, 59, 60, *range(48, 56)),
    (0, 7, 2, 5, 1, 6, 3, 4, *range(8, 16)),
)


class PieceTracker:
    """Which piece stands on each square, from a8 = 0 to h1 = 63. A new tracker is empty.

    It does not judge legality. A call that would lose or double a piece raises `IdentityError`, and changes
    nothing.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._set_up({})

    def init_starting_position(self) -> None:
        self.init_from_reverse_map(_START)

    def init_from_reverse_map(self, square_for_slot: Sequence[Sequence[int]]) -> None:
        """Two rows of 16, white first: each slot's square, or -1 for a piece in storage."""
        try:
            rows = [list(row) for row in square_for_slot]
        except TypeError:
            rows = []
        if [len(row) for row in rows] != [16, 16]:
            raise IdentityError("the map must be two rows of 16 squares, white first")
        squares = [OFF if square == -1 else _square(square) for square in rows[0] + rows[1]]
        self._set_up(dict(zip(_SLOTS, squares, strict=True)))

    def init_from_fen(self, fen: str, *, chess960: bool = False) -> None:
        """Name what can be deduced from a FEN, or its placement alone. The rest is `SLOT_UNKNOWN`.

        `chess960` is needed only once neither the castling rights nor the starting array show it.
        """
        # Imported here, so that importing piecetrack does not load the chess library.
        import chess

        from piecetrack.games.chess.origins import name_pieces

        try:
            board = chess.Board(fen, chess960=True)
        except ValueError as error:
            raise IdentityError(f"not a FEN: {error}") from None
        board.chess960 = chess960 or board.has_chess960_castling_rights()
        pieces = name_pieces(board)
        self._set_up({piece: OFF if square == OFF else square ^ 56 for piece, square in pieces.items()})

    def reveal(self, square: int, slot: int) -> None:
        """Name the piece of unknown origin on `square`."""
        piece = self._piece_on(square)
        name = _name(_is_white(piece), slot)
        if piece == name:
            return
        if piece in _SLOTS:
            raise IdentityError(f"the piece on {_square_name(square)} is already known to be {piece}")
        if name in self._captured:
            raise IdentityError(f"{name} was captured on {_square_name(self._captured[name])}")
        self._pieces.rename(piece, name)

    def apply_move(
        self,
        from_square: int,
        to_square: int,
        is_white: bool,
        is_capture: bool,
        captured_square: int = -1,
        captured_is_white: bool = False,
    ) -> None:
        """A capture takes the opposing piece on `captured_square`: by default, on `to_square`."""
        move = self._shift(from_square, to_square, is_white)
        if not is_capture:
            self._pieces.apply([move])
            return
        square = _captured_square(to_square, is_white, captured_square, captured_is_white)
        victim = self._piece_of(not is_white, square)
        self._pieces.apply([move, Shift(victim, square, OFF)])
        self._captured[victim] = square

    def undo_move(
        self,
        from_square: int,
        to_square: int,
        is_white: bool,
        is_capture: bool,
        captured_square: int = -1,
        captured_is_white: bool = False,
        captured_slot: int = SLOT_NONE,
    ) -> None:
        """Takes the arguments of `apply_move`, and what `get_slot_at` said of the victim before it."""
        back = self._shift(to_square, from_square, is_white)
        if not is_capture:
            self._pieces.apply([back])
            return
        square = _captured_square(to_square, is_white, captured_square, captured_is_white)
        victim = self._victim(not is_white, captured_slot, square)
        self._pieces.apply([back, Shift(victim, OFF, square)])
        self._captured.pop(victim, None)

    def apply_rook_castle(self, rook_from: int, rook_to: int, is_white: bool) -> None:
        """The rook's half of castling. The king's half is an `apply_move`."""
        self._pieces.apply([self._shift(rook_from, rook_to, is_white)])

    def undo_rook_castle(self, rook_from: int, rook_to: int, is_white: bool) -> None:
        self.apply_rook_castle(rook_to, rook_from, is_white)

    def apply_castle(
        self, king_from: int, king_to: int, rook_from: int, rook_to: int, is_white: bool
    ) -> None:
        """Both halves at once. In Chess960, each piece may land where the other stood, or stay put."""
        king = self._shift(king_from, king_to, is_white)
        self._pieces.apply([king, self._shift(rook_from, rook_to, is_white)])

    def undo_castle(self, king_from: int, king_to: int, rook_from: int, rook_to: int, is_white: bool) -> None:
        self.apply_castle(king_to, king_from, rook_to, rook_from, is_white)

    def get_slot_at(self, square: int) -> int:
        """A `StartingSlot`, `SLOT_NONE` or `SLOT_UNKNOWN`."""
        piece = self._pieces.piece_at(_square(square))
        return SLOT_NONE if piece is None else _SLOTS.get(piece, SLOT_UNKNOWN)

    def get_square_for_slot(self, is_white: bool, slot: int) -> int:
        """The square, or -1 if no piece on the board is known to be this one."""
        return self._pieces.cell_of(_name(is_white, slot))

    def is_piece_alive(self, is_white: bool, slot: int) -> bool:
        return self.get_square_for_slot(is_white, slot) != OFF

    def __str__(self) -> str:
        labels = [_label(self._pieces.piece_at(square)) for square in range(64)]
        rows = [(str(8 - row), *labels[8 * row : 8 * row + 8]) for row in range(8)]
        lines = ("".join(f"{label:<4}" for label in row) for row in [*rows, ("", *"abcdefgh")])
        return "\n".join(line.rstrip() for line in lines)

    def _set_up(self, squares: Mapping[str, int]) -> None:
        self._pieces = PieceMap(squares)
        self._captured: dict[str, int] = {}
        """Where each piece was captured, so that an undo can't bring back the wrong one."""

    def _piece_on(self, square: int) -> str:
        piece = self._pieces.piece_at(_square(square))
        if piece is None:
            raise IdentityError(f"there is no piece on {_square_name(square)}")
        return piece

    def _piece_of(self, is_white: bool, square: int) -> str:
        piece = self._piece_on(square)
        if _is_white(piece) != bool(is_white):
            raise IdentityError(f"{_square_name(square)} holds {piece}, not a {_side(is_white)} piece")
        return piece

    def _shift(self, origin: int, target: int, is_white: bool) -> Shift:
        return Shift(self._piece_of(is_white, origin), _square(origin), _square(target))

    def _victim(self, is_white: bool, slot: int, square: int) -> str:
        if slot == SLOT_UNKNOWN:
            for piece, captured_on in reversed(self._captured.items()):
                if captured_on == square and piece not in _SLOTS and _is_white(piece) == is_white:
                    return piece
            raise IdentityError(f"no unknown {_side(is_white)} piece was captured on {_square_name(square)}")
        piece = _name(is_white, slot)
        if self._pieces.cell_of(piece) != OFF:
            raise IdentityError(f"{piece} is still on the board")
        if self._captured.get(piece, square) != square:
            raise IdentityError(f"{piece} was captured on {_square_name(self._captured[piece])}, not there")
        return piece


def _captured_square(to_square: int, is_white: bool, captured_square: int, captured_is_white: bool) -> int:
    # The victim is always of the other side. False is also the default, so it is not held against black.
    if is_white and captured_is_white:
        raise IdentityError("white can't capture a white piece")
    return _square(to_square if captured_square == -1 else captured_square)


def _square(square: int) -> int:
    return _number("square", square, 64)


def _name(is_white: bool, slot: int) -> str:
    return f"{_side(is_white)}:{StartingSlot(_number('slot', slot, len(StartingSlot))).name}"


def _number(what: str, value: int, count: int) -> int:
    if not hasattr(value, "__index__") or not 0 <= operator.index(value) < count:
        raise IdentityError(f"a {what} is a whole number from 0 to {count - 1}, not {value!r}")
    return operator.index(value)


def _side(is_white: bool) -> str:
    return "white" if is_white else "black"


def _is_white(piece: str) -> bool:
    return piece.startswith("white")


def _square_name(square: int) -> str:
    return f"{'abcdefgh'[square % 8]}{8 - square // 8}"


def _label(piece: str | None) -> str:
    if piece is None:
        return "."
    return piece[0] + (_SLOTS[piece].name if piece in _SLOTS else "?")
