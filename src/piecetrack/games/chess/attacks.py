"""Which squares pieces attack, and who wins an exchange. Pins are ignored."""

import chess
from chess import (
    BB_DIAG_ATTACKS,
    BB_DIAG_MASKS,
    BB_FILE_ATTACKS,
    BB_FILE_MASKS,
    BB_RANK_ATTACKS,
    BB_RANK_MASKS,
    BISHOP,
    KING,
    KNIGHT,
    PAWN,
    QUEEN,
    ROOK,
)

VALUES = (0, 1, 3, 3, 5, 9, 100)
"""In pawns, by piece type."""


def attacks(kind: int, side: chess.Color, square: int, occupied: int) -> int:
    """The squares that such a piece would attack from `square`."""
    if kind == KNIGHT:
        return chess.BB_KNIGHT_ATTACKS[square]
    if kind == BISHOP:
        return BB_DIAG_ATTACKS[square][BB_DIAG_MASKS[square] & occupied]
    if kind == KING:
        return chess.BB_KING_ATTACKS[square]
    if kind == PAWN:
        return chess.BB_PAWN_ATTACKS[side][square]
    lines = (
        BB_RANK_ATTACKS[square][BB_RANK_MASKS[square] & occupied]
        | BB_FILE_ATTACKS[square][BB_FILE_MASKS[square] & occupied]
    )
    return lines if kind == ROOK else lines | BB_DIAG_ATTACKS[square][BB_DIAG_MASKS[square] & occupied]


def pawn_attacks(side: chess.Color, pawns: int) -> int:
    beside = (pawns & ~chess.BB_FILE_A) >> 1 | (pawns & ~chess.BB_FILE_H) << 1
    return beside << 8 if side else beside >> 8


def reach(board: chess.Board, side: chess.Color) -> tuple[list[tuple[int, int, int]], list[int], int, int]:
    """What a side attacks.

    These are the type, square and attacks of each piece but the pawns; by piece type, the squares that
    something cheaper attacks; the squares attacked; and those attacked twice, two pawns counting as one.
    """
    own, occupied = board.occupied_co[side], board.occupied
    once, twice = pawn_attacks(side, board.pawns & own), 0
    pieces, by_cheaper = [], [0, 0]
    kinds = board.knights, board.bishops, board.rooks, board.queens, board.kings
    for kind, squares in zip((KNIGHT, BISHOP, ROOK, QUEEN, KING), kinds, strict=True):
        by_cheaper.append(by_cheaper[KNIGHT] if kind == BISHOP else once)
        squares &= own
        while squares:
            square = squares.bit_length() - 1
            squares ^= 1 << square
            attacked = attacks(kind, side, square, occupied)
            twice |= once & attacked
            once |= attacked
            pieces.append((kind, square, attacked))
    return pieces, by_cheaper, once, twice


def exchange(board: chess.Board, side: chess.Color, square: int, stake: int, occupied: int) -> int:
    """The pawns that `side` wins if both sides capture on `square` while it pays."""
    if attackers := board.attackers_mask(side, square, occupied) & occupied:
        kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
        for kind, pieces in enumerate(kinds, PAWN):
            if cheapest := attackers & pieces:
                rest = occupied ^ (cheapest & -cheapest)
                return max(0, stake - exchange(board, not side, square, VALUES[kind], rest))
    return 0
