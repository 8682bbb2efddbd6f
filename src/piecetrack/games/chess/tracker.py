"""The library's `PieceTracker`, which follows each chess piece by name: "the b8 knight is on d5"."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Final, Self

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
_PAWNS = tuple(name for name, slot in _SLOTS.items() if slot >= StartingSlot.P1)
_START = (
    (56, 63, 58, 61, 57, 62, 59, 60, *range(48, 56)),
    (0, 7, 2, 5, 1, 6, 3, 4, *range(8, 16)),
)
_UCI = re.compile(r"([a-h][1-8])([a-h][1-8])[qrbn]?")


class PieceTracker:
    """Which piece stands on each square, from a8 = 0 to h1 = 63. A new tracker is empty.

    It does not judge legality. A call that would lose or double a piece raises `IdentityError`, and changes
    nothing.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._set_up({}, ())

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
        self._set_up(dict(zip(_SLOTS, squares, strict=True)), _PAWNS)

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
        pawns = [piece for piece, at in pieces.items() if at != OFF and board.piece_type_at(at) == chess.PAWN]
        pawns += [piece for piece in _PAWNS if pieces.get(piece, OFF) == OFF]  # an undo may bring them back
        self._set_up({piece: OFF if at == OFF else at ^ 56 for piece, at in pieces.items()}, pawns)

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
        self._pawns.pop(name, None)
        if piece in self._pawns:
            self._pawns[name] = self._pawns.pop(piece)

    def apply_uci(self, move: object) -> None:
        """Make a move such as `e2e4` or a `chess.Move`, with its capture, castling or en passant.

        Castling may also be written as the king taking its own rook, as in Chess960.
        """
        if str(move) == "0000":
            return
        if not (found := _UCI.fullmatch(str(move))) or found[1] == found[2]:
            raise IdentityError(f"{move!r} is not a move in UCI, such as e2e4 or e7e8q")
        origin, target = ("abcdefgh".index(name[0]) + 8 * (8 - int(name[1])) for name in found.groups())
        piece, a_file = self._piece_on(origin), origin - origin % 8
        is_white = _is_white(piece)
        if (rook := self._castling_rook(piece, origin, target)) is not None:
            king_file, rook_file = (6, 5) if rook > origin else (2, 3)
            self.apply_castle(origin, a_file + king_file, rook, a_file + rook_file, is_white)
        elif self._is_en_passant(piece, origin, target):
            self.apply_move(origin, target, is_white, True, a_file + target % 8)
        else:
            self.apply_move(origin, target, is_white, self._pieces.piece_at(target) is not None)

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
        if is_capture:
            square = _captured_square(to_square, is_white, captured_square, captured_is_white)
            victim = self._piece_of(not is_white, square)
            self._pieces.apply([move, Shift(victim, square, OFF)])
            self._captured[victim] = square
        else:
            self._pieces.apply([move])
        self._count_arrival(move.piece, move.target, 1)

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
        if is_capture:
            square = _captured_square(to_square, is_white, captured_square, captured_is_white)
            victim = self._victim(not is_white, captured_slot, square)
            self._pieces.apply([back, Shift(victim, OFF, square)])
            self._captured.pop(victim, None)
        else:
            self._pieces.apply([back])
        self._count_arrival(back.piece, back.origin, -1)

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

    def copy(self) -> Self:
        """A tracker that goes on independently of this one."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._pieces, twin._captured, twin._pawns = self._pieces.copy(), {**self._captured}, {**self._pawns}
        return twin

    __copy__ = copy

    def __eq__(self, other: object) -> bool:
        """Whether every square holds a piece of the same side and slot."""
        return self._labels() == other._labels() if isinstance(other, PieceTracker) else NotImplemented

    # Programs written for release 0.1 may have trackers as keys, and go on changing them.
    __hash__ = object.__hash__

    def __str__(self) -> str:
        labels = self._labels()
        rows = [(str(8 - row), *labels[8 * row : 8 * row + 8]) for row in range(8)]
        lines = ("".join(f"{label:<4}" for label in row) for row in [*rows, ("", *"abcdefgh")])
        return "\n".join(line.rstrip() for line in lines)

    def _labels(self) -> list[str]:
        return [_label(self._pieces.piece_at(square)) for square in range(64)]

    def _set_up(self, squares: Mapping[str, int], pawns: Iterable[str]) -> None:
        self._pieces = PieceMap(squares)
        self._captured: dict[str, int] = {}
        """Where each piece was captured, so that an undo can't bring back the wrong one."""
        self._pawns = dict.fromkeys(pawns, 0)
        """How often each pawn has landed on the last rank. Unless that is 0, it has been promoted."""
        for pawn in self._pawns:
            self._count_arrival(pawn, squares.get(pawn, OFF), 1)

    def _count_arrival(self, piece: str, square: int, step: int) -> None:
        if piece in self._pawns and square // 8 == (0 if _is_white(piece) else 7):
            self._pawns[piece] = max(self._pawns[piece] + step, 0)

    def _castling_rook(self, piece: str, origin: int, target: int) -> int | None:
        """The square of the rook that castles in this move, if any."""
        is_white = _is_white(piece)
        corner = 56 if is_white else 0
        if _SLOTS.get(piece) is not StartingSlot.K or not origin // 8 == target // 8 == corner // 8:
            return None
        if self._pieces.piece_at(target) is None and origin % 8 == 4 and abs(target - origin) == 2:
            target = corner + 7 if target > origin else corner
            if not self._may_be_rook(is_white, target):
                raise IdentityError(f"there is no {_side(is_white)} rook on {_square_name(target)}")
        return target if self._may_be_rook(is_white, target) else None

    def _may_be_rook(self, is_white: bool, square: int) -> bool:
        slots = StartingSlot.R1, StartingSlot.R2, SLOT_UNKNOWN
        return self.get_slot_at(square) in slots and _is_white(self._piece_on(square)) == is_white

    def _is_en_passant(self, piece: str, origin: int, target: int) -> bool:
        rows = (3, 2) if _is_white(piece) else (4, 5)
        is_diagonal = (origin // 8, target // 8) == rows and abs(origin % 8 - target % 8) == 1
        return is_diagonal and self._pawns.get(piece) == 0 and self._pieces.piece_at(target) is None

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
