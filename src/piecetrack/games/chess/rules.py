"""The `Rules` and `Position` of chess and Chess960, on top of the `chess` library."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache, partial

import chess

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF
from piecetrack.games.chess import illegal, origins, sense
from piecetrack.games.chess.notation import san
from piecetrack.games.protocol import EMPTY, Action, Carry

_PROMOTIONS = (chess.QUEEN, chess.KNIGHT, chess.ROOK, chess.BISHOP)  # most often chosen first
_FAR_FROM_PROMOTION = (
    chess.BB_ALL & ~chess.BB_BACKRANKS & ~chess.BB_RANK_2,
    chess.BB_ALL & ~chess.BB_BACKRANKS & ~chess.BB_RANK_7,
)
"""For Black and for White, the squares from which a pawn's move is no promotion."""
_CENTRE = (chess.D4, chess.E4, chess.D5, chess.E5)
_RESULT_BY_LIGHT_SQUARES = ("0-1", "1/2-1/2", "1-0")
_KINDS = [
    [0, *(ord(chess.Piece(kind, side).symbol()) for kind in chess.PIECE_TYPES)] for side in (False, True)
]

# Composed positions may have any material and any check; they need only be playable.
_UNPLAYABLE = {
    chess.STATUS_MISSING_KING: "a side has no king",
    chess.STATUS_TOO_MANY_KINGS: "a side has more than one king",
    chess.STATUS_PAWNS_ON_BACKRANK: "a pawn stands on the first or last rank",
    chess.STATUS_OPPOSITE_CHECK: "the side that is not to move is in check",
    chess.STATUS_INVALID_EP_SQUARE: "no pawn has just passed its en passant square",
}


class ChessRules:
    """The `Rules` of chess or Chess960, from the usual start or a FEN."""

    size = (8, 8)
    slots = origins.SLOTS
    sides = ("white", "black")
    kinds: Mapping[int, str] = {
        kinds[kind]: f"{side} {chess.piece_name(kind)}"
        for side, kinds in zip(("black", "white"), _KINDS, strict=True)
        for kind in chess.PIECE_TYPES
    }
    lines = ()
    paired = True

    def __init__(self, fen: str | None, *, chess960: bool) -> None:
        board = self._board = _start(fen, chess960)
        self.start = ChessPosition(board, None)
        self.fen = board.fen() if chess960 or board.fen() != chess.STARTING_FEN else None
        self.board = bytes(self.start.kind_at(square) for square in chess.SQUARES)
        self.colours = {
            kind: colour for colour, kinds in zip("bw", _KINDS, strict=True) for kind in kinds[1:]
        }
        self.pieces = origins.name_pieces(board)

    def could_be(self, piece: str, slot: str) -> bool:
        unknown = piece not in self.slots
        return (
            unknown and self.pieces[slot] == OFF and origins.could_be(self._board, self.pieces[piece], slot)
        )


class ChessPosition:
    """A `Position` of chess. Its `board` is shared, so must not be changed."""

    __slots__ = ("_sense", "board", "last", "movers", "turn")

    passing = None
    takeable = 0

    def __init__(self, board: chess.Board, last: int | None) -> None:
        self.board = board
        self.last = last
        """Where the last move landed."""
        self.movers = board.occupied_co[board.turn]
        self.turn = 0 if board.turn else 1
        self._sense: sense.Sense | None = None

    def kind_at(self, square: int) -> int:
        kind = self.board.piece_type_at(square)
        return _KINDS[self.board.occupied_co[chess.WHITE] >> square & 1][kind] if kind else EMPTY

    def actions_from(self, origin: int) -> Sequence[Action]:
        if not self.movers >> origin & 1:
            return ()
        board = self.board
        kind = self.kind_at(origin)
        mask = 1 << origin
        # Castling is left out here: it targets the mover's own rook. After an illegal move a king may hang.
        allowed = chess.BB_ALL & ~self.movers & ~board.kings
        actions = []
        if not mask & (board.pawns | board.kings) and self._king_is_safe_without(origin):
            occupied = board.occupied
            for target in chess.scan_reversed(board.attacks_mask(origin) & allowed):
                actions.append(_action(origin, target, kind, target if occupied >> target & 1 else OFF, None))
        elif mask & board.pawns & _FAR_FROM_PROMOTION[board.turn] and self._is_unrestricted_pawn(origin):
            actions = self._pawn_actions(origin, kind)
        else:
            passed = board.ep_square if board.pawns & mask else None
            for move in board.generate_legal_moves(mask, allowed):
                target = move.to_square
                victim = target if board.occupied >> target & 1 else target ^ 8 if target == passed else OFF
                actions.append(_action(origin, target, kind, victim, move.promotion))
        if board.castling_rights & self.movers and mask & (board.castling_rights | board.kings):
            rooks = chess.BB_ALL if mask & board.kings else mask
            for move in board.generate_castling_moves(to_mask=rooks):
                actions.append(_castling(move.from_square, move.to_square, board.chess960))
        return actions

    def entries(self, targets: int) -> Sequence[Action]:
        return ()

    def _king_is_safe_without(self, origin: int) -> bool:
        """Whether the king is safe even without this piece, whose moves then need no test for check."""
        board = self.board
        king = (board.kings & self.movers).bit_length() - 1
        return not board.attackers_mask(not board.turn, king, board.occupied ^ 1 << origin)

    def _is_unrestricted_pawn(self, origin: int) -> bool:
        """Whether a pawn can't expose its king, and has no capture en passant to consider."""
        passed = self.board.ep_square
        if passed is not None and chess.BB_PAWN_ATTACKS[self.board.turn][origin] >> passed & 1:
            return False
        return self._king_is_safe_without(origin)

    def _pawn_actions(self, origin: int, kind: int) -> list[Action]:
        """The moves of an unrestricted pawn that can't promote, in the order of `generate_legal_moves`."""
        board = self.board
        victims = chess.BB_PAWN_ATTACKS[board.turn][origin] & board.occupied & ~self.movers & ~board.kings
        actions = [_action(origin, target, kind, target, None) for target in chess.scan_reversed(victims)]
        step, home = (8, chess.BB_RANK_2) if board.turn else (-8, chess.BB_RANK_7)
        for target in (origin + step, origin + 2 * step)[: 1 + (home >> origin & 1)]:
            if board.occupied >> target & 1:
                break
            actions.append(_action(origin, target, kind, OFF, None))
        return actions

    def sources(self, target: int) -> int:
        board = self.board
        pushed = board.pawns & chess.BB_FILES[target & 7]
        castled = board.kings if chess.BB_BACKRANKS >> target & 1 else 0
        return (board.attackers_mask(board.turn, target) | pushed | castled) & self.movers

    def result_gestures(self, handled: int, target: int) -> Sequence[Action]:
        board = self.board
        if target not in _CENTRE or not handled & board.kings:
            return ()
        kings = list(chess.scan_forward(board.kings))
        actions = []
        for first, second in (kings, kings[::-1]):
            if first == target or not handled >> first & 1:
                continue
            for other in _CENTRE:
                if other != target:
                    carries = (first, target, self.kind_at(first)), (second, other, self.kind_at(second))
                    in_the_way = (1 << target | 1 << other) & board.occupied & ~board.kings
                    actions.append(_result_gesture(carries, in_the_way))
        return actions

    def illegal_actions(self, origin: int, target: int) -> Sequence[Action]:
        board = self.board
        side = board.color_at(origin)
        if side is None or (board.occupied_co[side] | board.kings) >> target & 1:
            return ()
        if board.pawns >> origin & 1 and chess.BB_BACKRANKS >> target & 1:
            return ()
        actions = []
        move = chess.Move(origin, target)
        if not board.is_legal(move):
            carries = ((origin, target, self.kind_at(origin)),)
            taken = (target,) if board.occupied >> target & 1 else ()
            oversight = board.is_pseudo_legal(move)
            why = partial(illegal.why_not_move, board, move)
            actions.append(Action(move.uci(), carries, taken, legal=False, oversight=oversight, explain=why))
        king = chess.E1 if board.turn else chess.E8
        for towards in () if board.chess960 else (king + 2, king - 2):
            castling = _castling(king, towards, False)
            (_, _, king_kind), (rook, _, rook_kind) = castling.carries
            if (
                any(carry[:2] == (origin, target) for carry in castling.carries)
                and (self.kind_at(king), self.kind_at(rook)) == (king_kind, rook_kind)
                and not board.occupied & chess.between(king, rook)
                and not board.is_legal(chess.Move(king, towards))
            ):
                why = partial(illegal.why_not_castle, board, king, rook)
                actions.append(
                    Action(castling.name, castling.carries, legal=False, oversight=True, explain=why)
                )
        return actions

    def after(self, action: Action) -> "ChessPosition":
        board = self.board.copy(stack=False)
        origin, target, _ = action.carries[0]
        if action.legal and not (action.taken or action.choice is not None or board.kings >> origin & 1):
            _push_quiet(board, origin, target)
        elif action.legal:
            board.push(_move(action.name))
        else:
            board.turn = bool(board.color_at(origin))
            board.push(chess.Move.null())
            for square, kind in action.changes:
                board.set_piece_at(square, None if kind == EMPTY else chess.Piece.from_symbol(chr(kind)))
            board.castling_rights = board.clean_castling_rights()
        return ChessPosition(board, target)

    def text(self, action: Action, after: object) -> str:
        assert isinstance(after, ChessPosition)
        return san(self.board, _move(action.name), after.board) if action.legal else action.name

    def surprise(self, action: Action) -> float:
        if not action.legal or action.result:
            return 0.0
        if self._sense is None:
            self._sense = sense.Sense(self.board, self.last)
        origin, target, _ = action.carries[0]
        return self._sense.surprise(origin, action.carries[1][0] if len(action.carries) > 1 else target)

    def result(self) -> str:
        # Only what ends a game on the spot: players who overlook a dead position or a repetition play on.
        board = self.board
        unblocked = board.pawns & self.movers & ~(board.occupied >> 8 if board.turn else board.occupied << 8)
        if unblocked and self._king_is_safe_without(unblocked.bit_length() - 1):  # a pawn can move
            return "*"
        if board.is_checkmate():
            return "0-1" if board.turn else "1-0"
        return "1/2-1/2" if board.is_stalemate() or board.is_insufficient_material() else "*"

    @property
    def ply(self) -> int:
        return self.board.ply()

    @property
    def threatened(self) -> int:
        return self.board.kings & self.movers if self.board.is_check() else 0

    def rearranged(self, board: bytes, turn: int) -> str:
        new = self.board.copy(stack=False)
        changed = [square for square, kind in enumerate(board) if kind != self.kind_at(square)]
        for square in changed:
            kind = board[square]
            new.set_piece_at(square, None if kind == EMPTY else chess.Piece.from_symbol(chr(kind)))
        if changed or turn != self.turn:
            new.turn, new.ep_square = turn == 0, None
        new.castling_rights = new.clean_castling_rights()
        return new.fen()


_move = cache(chess.Move.from_uci)


def _push_quiet(board: chess.Board, origin: int, target: int) -> None:
    """A quicker `board.push`, for a move that is no capture, no promotion and not the king's."""
    ends = 1 << origin | 1 << target
    board.ep_square = None
    board.halfmove_clock += 1
    if board.pawns & ends:
        board.pawns ^= ends
        board.halfmove_clock = 0
        if abs(target - origin) == 16:
            board.ep_square = (origin + target) // 2
    elif board.knights & ends:
        board.knights ^= ends
    elif board.bishops & ends:
        board.bishops ^= ends
    elif board.rooks & ends:
        board.rooks ^= ends
    else:
        board.queens ^= ends
    if board.promoted & ends:
        board.promoted ^= ends
    board.occupied ^= ends
    board.occupied_co[board.turn] ^= ends
    board.castling_rights &= ~ends
    board.fullmove_number += not board.turn
    board.turn = not board.turn


@cache
def _action(origin: int, target: int, kind: int, victim: int, promotion: int | None) -> Action:
    path = chess.between(origin, target)
    if kind in b"Nn":  # a slid knight may take any of the ways round
        (low, high), (left, right) = sorted((origin >> 3, target >> 3)), sorted((origin & 7, target & 7))
        path = sum(chess.BB_RANKS[low : high + 1]) & sum(chess.BB_FILES[left : right + 1])
    return Action(
        chess.Move(origin, target, promotion).uci(),
        ((origin, target, _KINDS[target > origin][promotion] if promotion else kind),),
        () if victim == OFF else (victim,),
        path=path,
        choice=_PROMOTIONS.index(promotion) if promotion else None,
    )


@cache
def _castling(king: int, towards: int, chess960: bool) -> Action:
    corner = king & ~7
    kingside = towards > king
    rook = towards if chess960 else corner + (7 if kingside else 0)
    king_to, rook_to = (corner + 6, corner + 5) if kingside else (corner + 2, corner + 3)
    kinds = _KINDS[corner == 0]
    return Action(
        chess.Move(king, towards).uci(),
        ((king, king_to, kinds[chess.KING]), (rook, rook_to, kinds[chess.ROOK])),
        path=chess.between(king, king_to) | chess.between(rook, rook_to),
    )


@lru_cache(maxsize=256)
def _result_gesture(carries: tuple[Carry, Carry], in_the_way: int) -> Action:
    """The kings put in the centre: on two light squares for `1-0`, two dark for `0-1`, or else a draw."""
    light = sum(chess.BB_LIGHT_SQUARES >> target & 1 for _, target, _ in carries)
    result = _RESULT_BY_LIGHT_SQUARES[light]
    return Action(result, carries, tuple(chess.scan_forward(in_the_way)), result=result)


@lru_cache(maxsize=16)
def _start(fen: str | None, chess960: bool) -> chess.Board:
    try:
        board = chess.Board(chess.STARTING_FEN if fen is None else fen, chess960=chess960)
    except ValueError as error:
        raise SetupError("start", f"the start is not a FEN: {error}") from None
    status = board.status()
    problems = [problem for flag, problem in _UNPLAYABLE.items() if status & flag]
    if problems:
        raise SetupError("start", f"the start can't be played from: {'; '.join(problems)}")
    rights = board.clean_castling_rights()
    board.chess960 = True
    if not chess960 and board.clean_castling_rights() & ~rights and board.chess960_pos() is not None:
        raise SetupError("start", "the start is a Chess960 position, so the game must be chess960")
    board.chess960 = chess960
    board.castling_rights = rights
    return board
