"""A little chess sense, to choose between games that the readings can't tell apart.

A move's probability is exp(appeal - competition). Its appeal is a weighted sum of its features. The
competition should be the logarithm of exp(appeal) summed over all legal moves; that is too slow, so a second
weighted sum estimates it from the position. `benchmarks/fit_sense.py` fits both sets of weights.

Material is counted in square roots of pawns: a free knight is taken nearly as surely as a free queen.
"""

from math import sqrt
from operator import mul

import chess

APPEAL = {
    "capture": 1.0,
    "recapture": 1.1,
    "material won": 1.3,
    "material lost": -1.9,
    "threat escaped": 1.2,
    "threat made": 1.2,
    "check": 1.7,
    "towards the centre": 0.2,
    "forwards": 0.2,
    "development": 0.7,
}
COMPETITION = {
    "constant": 1.0,
    "in check": -1.7,
    "best capture": 0.2,
    "best recapture": 1.0,
    "worst threat": 0.6,
}
MIN_SURPRISE, MAX_SURPRISE = -3.0, 4.0
"""The limits of surprise. Players blunder, and find sacrifices that this model takes for blunders."""

_VALUES = (0, 1, 3, 3, 5, 9, 100)  # by piece type
_CENTRALITY = [min(file, 7 - file) + min(rank, 7 - rank) for rank in range(8) for file in range(8)]


def surprise(board: chess.Board, origin: int, target: int, last: int | None, against: float) -> float:
    """How much less likely this legal move is than the average move played, as a natural logarithm.

    `last` is where the previous move landed, and `against` is the position's `competition`. A promotion is
    taken to be to a queen. Castling is not judged.
    """
    appeal: float = sum(map(mul, APPEAL.values(), move_features(board, origin, target, last)))
    return max(MIN_SURPRISE, min(MAX_SURPRISE, against - appeal))


def competition(board: chess.Board, last: int | None) -> float:
    """An estimate of the logarithm of exp(appeal), summed over all legal moves."""
    total: float = sum(map(mul, COMPETITION.values(), position_features(board, last)))
    return total


def move_features(board: chess.Board, origin: int, target: int, last: int | None) -> tuple[float, ...]:
    """The features of a move, in the order of `APPEAL`."""
    side, kind = board.turn, board.piece_type_at(origin) or chess.PAWN
    value, victim = _VALUES[kind], _VALUES[board.piece_type_at(target) or 0]
    occupied = board.occupied ^ 1 << origin | 1 << target
    escaped = 0 if kind == chess.KING else _exchange(board, not side, origin, value, board.occupied)
    if kind == chess.PAWN and not victim and (target - origin) % 8:  # en passant
        victim, occupied = 1, occupied & ~(1 << (target ^ 8))
    if kind == chess.PAWN and chess.BB_BACKRANKS >> target & 1:
        kind = chess.QUEEN
    won = victim + _VALUES[kind] - value - _exchange(board, not side, target, _VALUES[kind], occupied)
    attacked = _attacks(kind, side, target, occupied) & board.occupied_co[not side]
    more_valuable = board.queens if value < 9 else 0
    more_valuable |= (board.rooks if value < 5 else 0) | (board.knights | board.bishops if value < 3 else 0)
    advance = (target >> 3) - (origin >> 3)
    return (
        victim > 0,
        target == last,
        sqrt(won) if won > 0 else 0,
        sqrt(-won) if won < 0 else 0,
        sqrt(escaped),
        won >= 0 and attacked & more_valuable != 0,
        attacked & board.kings != 0,
        _CENTRALITY[target] - _CENTRALITY[origin],
        advance > 0 if side else advance < 0,
        value == 3 and origin >> 3 == (0 if side else 7),
    )


def position_features(board: chess.Board, last: int | None) -> tuple[float, ...]:
    """The features of a position, in the order of `COMPETITION`."""
    side = board.turn
    ours, theirs = _reach(board, side), _reach(board, not side)
    recapture = 0 if last is None else _best_gain(board, side, ours & 1 << last)
    if theirs & board.occupied_co[side] & board.kings:  # in check, most other captures are illegal
        return 1, 1, 0, recapture, 0
    return 1, 0, _best_gain(board, side, ours), recapture, _best_gain(board, not side, theirs)


def _best_gain(board: chess.Board, side: chess.Color, squares: int) -> float:
    """The square root of the most that `side` wins by an exchange on one of these squares."""
    best = 0
    for square in chess.scan_forward(squares & board.occupied_co[not side] & ~board.kings):
        stake = _VALUES[board.piece_type_at(square) or 0]
        if stake > best:
            best = max(best, _exchange(board, side, square, stake, board.occupied))
    return sqrt(best)


def _exchange(board: chess.Board, side: chess.Color, square: int, stake: int, occupied: int) -> int:
    """The pawns that `side` wins if both sides capture on `square` while it pays. Pins are ignored."""
    if attackers := board.attackers_mask(side, square, occupied) & occupied:
        kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
        for kind, pieces in enumerate(kinds, chess.PAWN):
            if cheapest := attackers & pieces:
                rest = occupied ^ (cheapest & -cheapest)
                return max(0, stake - _exchange(board, not side, square, _VALUES[kind], rest))
    return 0


def _reach(board: chess.Board, side: chess.Color) -> int:
    """Every square that `side` attacks."""
    pawns = board.pawns & board.occupied_co[side]
    beside = (pawns & ~chess.BB_FILE_A) >> 1 | (pawns & ~chess.BB_FILE_H) << 1
    reach = beside << 8 if side else beside >> 8
    for square in chess.scan_reversed(board.occupied_co[side] ^ pawns):
        reach |= board.attacks_mask(square)
    return reach


def _attacks(kind: int, side: chess.Color, square: int, occupied: int) -> int:
    if kind == chess.PAWN:
        return chess.BB_PAWN_ATTACKS[side][square]
    attacks = chess.BB_KNIGHT_ATTACKS[square] if kind == chess.KNIGHT else 0
    if kind in (chess.BISHOP, chess.QUEEN):
        attacks = chess.BB_DIAG_ATTACKS[square][chess.BB_DIAG_MASKS[square] & occupied]
    if kind in (chess.ROOK, chess.QUEEN):
        attacks |= chess.BB_RANK_ATTACKS[square][chess.BB_RANK_MASKS[square] & occupied]
        attacks |= chess.BB_FILE_ATTACKS[square][chess.BB_FILE_MASKS[square] & occupied]
    return attacks
