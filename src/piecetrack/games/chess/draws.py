"""The draws of the Laws of Chess that end no record by themselves, since players may overlook them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import chess

_FIFTY_MOVES = 100
_SEVENTY_FIVE_MOVES = 150


class Draw(NamedTuple):
    """A reason why a game is drawn, or may be."""

    rule: str
    plies: int
    """After how many plies it arose."""
    is_automatic: bool
    """If not, a player has to claim it."""


def find_draw(boards: Sequence[chess.Board]) -> Draw | None:
    """From a game's positions: its first automatic draw, or else one that can be claimed in the last."""
    seen: Counter[Hashable] = Counter()
    for plies, board in enumerate(boards):
        seen[position := _identity(board)] += 1
        if seen[position] >= 5:
            return Draw("fivefold repetition", plies, True)
        if board.halfmove_clock >= _SEVENTY_FIVE_MOVES and not board.is_checkmate():
            return Draw("75 moves with no capture or pawn move", plies, True)
        if _is_blocked(board):
            return Draw("a dead position", plies, True)
    last, plies = boards[-1], len(boards) - 1
    if seen[_identity(last)] >= 3:
        return Draw("threefold repetition", plies, False)
    if last.halfmove_clock >= _FIFTY_MOVES:
        since = plies - last.halfmove_clock + _FIFTY_MOVES
        return Draw("50 moves with no capture or pawn move", since, False)
    return None


def can_mate(board: chess.Board, colour: chess.Color) -> bool:
    """False only where that is certain: too little material, or a wall of pawns that no king can pass."""
    return not (board.has_insufficient_material(colour) or _is_blocked(board))


def _identity(board: chess.Board) -> Hashable:
    """What must be equal for a position to count as repeated."""
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    en_passant = board.ep_square if board.has_legal_en_passant() else None
    return pieces, board.occupied_co[chess.WHITE], board.turn, board.castling_rights, en_passant


def _is_blocked(board: chess.Board) -> bool:
    """Only kings and pawns are left, no pawn can ever move, and no king can reach one to take it."""
    if not board.pawns or board.occupied != board.pawns | board.kings:
        return False
    white, black = (board.pawns & board.occupied_co[colour] for colour in (chess.WHITE, chess.BLACK))
    if white << 8 & ~board.pawns or black >> 8 & ~board.pawns or board.has_legal_en_passant():
        return False
    for colour, own, theirs in (chess.WHITE, white, black), (chess.BLACK, black, white):
        guarded = 0
        for pawn in chess.scan_forward(theirs):
            guarded |= chess.BB_PAWN_ATTACKS[not colour][pawn]
        reached, edge = 0, board.kings & board.occupied_co[colour]
        while edge:
            reached |= edge
            for square in chess.scan_forward(edge):
                edge |= chess.BB_KING_ATTACKS[square]
            edge &= ~(reached | own | guarded)
        if guarded & own or reached & theirs:
            return False
    return True
