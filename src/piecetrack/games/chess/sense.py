"""A little chess sense: how likely a player is to choose a move.

Each feature of a move picks one weight from a small table. The move's odds are exp(the sum of those weights),
and its probability is its share of the odds of all legal moves. Judging every move is too slow, so that total
is estimated: sound captures, promotions, castling and replies to check are judged in full, and safe quiet
moves by their squares alone, times a factor for the piece's situation.

`benchmarks/fit_sense.py` fits the weights and factors, and writes them to `sense_weights.py`, which says what
each table's rows mean.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from math import exp, log
from operator import getitem

import chess
from chess import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK

from piecetrack.games.chess.attacks import VALUES, attacks, exchange, pawn_attacks, reach
from piecetrack.games.chess.sense_weights import APPEAL, QUIET_FACTORS

USUAL = 2.5
"""The -ln(probability) of a move whose surprise is 0."""
AT_RANDOM = 0.03
"""The share of moves taken to be random. Players blunder, and find sacrifices that look like blunders."""

_MOST_CHOICES = 54  # keeps surprise under 5, even in a composed position
_TABLES = tuple(APPEAL.values())
_GRADES = (0, 1, 2, 2, *[3] * 20)  # by pawns won or lost
_DISTANCES = [[chess.square_distance(a, b) for b in chess.SQUARES] for a in chess.SQUARES]
_LINES = [
    [attacks(kind, True, square, 0) if KNIGHT <= kind <= QUEEN else 0 for square in chess.SQUARES]
    for kind in range(KING + 1)
]
"""By piece type and a king's square, where the piece would give check on an empty board."""
_AHEAD = [
    [
        sum(1 << b for b in chess.SQUARES if abs(a % 8 - b % 8) < 2 and (b // 8 - a // 8) * forwards > 0)
        for a in chess.SQUARES
    ]
    for forwards in (-1, 1)
]
"""By side and square, the squares ahead on the same file and its neighbours."""


class Sense:
    """What the side to move sees in a position. `last` is where the previous move landed.

    Only the fitting passes other `factors`.
    """

    __slots__ = (
        "_board",
        "_choices",
        "_dangers",
        "_hanging",
        "_held",
        "_last",
        "_last_attacks",
        "_loose",
        "_ours",
        "_ours_twice",
        "_phase",
        "_theirs",
        "_theirs_twice",
        "_unsafe",
        "total",
    )

    def __init__(
        self, board: chess.Board, last: int | None, factors: Sequence[float] = QUIET_FACTORS
    ) -> None:
        self._board, self._last = board, last
        self._last_attacks = 0 if last is None else board.attacks_mask(last)
        pieces = (board.occupied ^ board.pawns).bit_count()
        self._phase = 2 if pieces <= 8 else 1 if pieces <= 13 or board.fullmove_number > 12 else 0
        side = board.turn
        _, self._unsafe, self._theirs, self._theirs_twice = reach(board, not side)
        movers, _, self._ours, self._ours_twice = reach(board, side)
        self._loose = board.occupied_co[not side] & ~self._theirs & ~board.kings
        attacked = board.occupied_co[side] & self._theirs & ~board.kings
        self._held = attacked & ~self._ours_twice  # by one defender at most
        self._dangers: dict[int, int] = {}
        self._hanging = 0
        if attacked:
            self._find_dangers(attacked)
        self.total, self._choices = self._estimate(movers, factors)
        """The estimated odds of all legal moves together."""

    def surprise(self, origin: int, target: int) -> float:
        """-ln(probability) - `USUAL`. A promotion is to a queen, and a castling king targets its rook."""
        odds = self._move_odds(origin, target)
        share = odds / self.total if odds < self.total else 1.0
        return -log((1 - AT_RANDOM) * share + AT_RANDOM / self._choices) - USUAL

    def _move_odds(self, origin: int, target: int) -> float:
        return exp(sum(map(getitem, _TABLES, self.features(origin, target))))

    def _find_dangers(self, attacked: int) -> None:
        """Grade each attacked piece of ours, from 1 if it is safe to 4 if over 3 pawns would be lost."""
        board = self._board
        for square in chess.scan_reversed(attacked):
            kind, bit = board.piece_type_at(square) or PAWN, 1 << square
            if not bit & self._ours:
                loss = VALUES[kind]
            elif bit & (self._unsafe[kind] | self._theirs_twice):
                loss = exchange(board, not board.turn, square, VALUES[kind], board.occupied)
            else:
                loss = 0
            self._dangers[square] = 1 + _GRADES[loss]
            if loss:
                self._hanging |= bit

    def features(self, origin: int, target: int) -> tuple[int, ...]:
        """The row that a move picks from each table of `APPEAL`."""
        board, last, hanging = self._board, self._last, self._hanging
        side, kind = board.turn, board.piece_type_at(origin) or PAWN
        us, them = board.occupied_co[side], board.occupied_co[not side]
        start, end = 1 << origin, 1 << target
        if end & us:
            rows = _square_features(self._phase, True, KING, chess.E1, chess.G1)
            return (*rows, 1 if target > origin else 2, *[0] * 11)
        rows = _square_features(self._phase, side, kind, origin, target)
        victim = (board.piece_type_at(target) or 0) if end & them else 0
        occupied = board.occupied ^ start | end
        becomes, theme = kind, 0
        if kind == PAWN:
            if not victim and (target - origin) % 8:  # en passant
                victim, occupied = PAWN, occupied & ~(1 << (target ^ 8))
            if end & chess.BB_BACKRANKS:
                becomes, theme = QUEEN, 3
            elif not _AHEAD[side][target] & board.pawns & them:
                theme = 4
            elif self._phase < 2 and _AHEAD[not side][origin] & board.kings & us & ~chess.BB_FILE_E:
                theme = 5
            elif chess.BB_PAWN_ATTACKS[not side][target] & board.pawns & us:
                theme = 6
        elif start & (board.kings | board.castling_rights) and board.castling_rights & us:
            theme = 7 if kind == KING else 8
        elif kind == ROOK:
            was_open = not chess.BB_FILES[origin & 7] & board.pawns & us
            theme = 9 + was_open + 2 * (not chess.BB_FILES[target & 7] & board.pawns & us)
        won = VALUES[victim] + VALUES[becomes] - VALUES[kind]
        contested = (start | end) & self._theirs  # a piece may shield its own target
        if contested and kind != KING:
            won -= exchange(board, not side, target, VALUES[becomes], occupied)
        safe = won >= 0
        before, after = attacks(kind, side, origin, board.occupied), attacks(becomes, side, target, occupied)
        new = after & ~before
        threats = new & them & (self._loose | _dearer(board, kind)) if safe else 0
        danger = self._dangers.get(origin, 0)
        others = hanging & ~start
        if not others or not safe:
            rescue = 0
        elif victim and board.attacks_mask(target) & others:
            rescue = 1
        elif new & others:
            rescue = 2 if new & others & board.pawns else 3
        else:
            rescue = 4 if end & self._last_attacks and not victim else 5
        room = ~us & ~self._unsafe[kind]
        gained = (after & room).bit_count() - (before & room).bit_count()
        king = _DISTANCES[(board.kings & them).bit_length() - 1]
        return (
            *rows,
            theme,
            victim and victim + 5 * (0 if target != last else 1 if board.halfmove_clock else 2),
            (11 if victim else 4) + (_GRADES[won] if safe else -_GRADES[-won]),
            danger and danger + 4 * (start & self._last_attacks != 0) + 8 * (not safe or victim > 0),
            rescue,
            1 + safe + 2 * (victim > 0) if after & board.kings & them else 0,
            threats and (1 + (threats & ~board.pawns != 0) + 2 * (threats & threats - 1 != 0)),
            kind if last is not None and (new & them) >> last & 1 and safe else 0,
            kind if before & self._held & ~after else 0,
            0 if kind == PAWN else 5 + (-4 if gained < -4 else 4 if gained > 4 else gained),
            king[target] != king[origin] and 1 + 2 * self._phase + (king[target] < king[origin]),
            safe and (new & them & self._ours != 0) + 2 * (new & us & self._theirs != 0) + 4 * (kind == PAWN),
        )

    def _estimate(self, movers: list[tuple[int, int, int]], factors: Sequence[float]) -> tuple[float, int]:
        """Roughly the odds of all legal moves, and their number. `movers` are the pieces from `reach`."""
        board, phase, theirs, dangers = self._board, self._phase, self._theirs, self._dangers
        side, occupied = board.turn, board.occupied
        us = board.occupied_co[side]
        if board.kings & us & theirs:
            moves = board.generate_legal_moves(to_mask=chess.BB_ALL ^ board.kings)
            replies = {(move.from_square, move.to_square) for move in moves}
            return sum([self._move_odds(*reply) for reply in replies]), len(replies) or 1
        victims, empty = (occupied ^ us) & ~board.kings, chess.BB_ALL ^ occupied
        calm = 19 * phase + (6 if self._hanging else 0)  # the first row for a piece that is not attacked
        total, choices, forcing = self._pawn_moves(victims, factors, calm)
        outnumbered, by_cheaper, held = theirs & ~self._ours_twice, self._unsafe, self._held
        their_king = (board.kings & ~us).bit_length() - 1
        for kind, origin, attacked in movers:
            unsafe = theirs if kind == KING else by_cheaper[kind] | outnumbered
            if taken := attacked & victims:
                if taken & unsafe:
                    taken &= ~unsafe if kind == KING else ~(unsafe & _cheaper(board, kind))
                if taken:
                    forcing += [(origin, target) for target in chess.scan_reversed(taken)]
            targets = attacked & empty
            choices += targets.bit_count()
            if targets := targets ^ targets & unsafe:
                if origin in dangers:
                    row = 56 + dangers[origin] + 4 * (self._last_attacks >> origin & 1)
                elif kind == KING and board.castling_rights & us:
                    row = 19 * phase + 18
                else:
                    row = 19 * phase + 11 + kind if attacked & held else calm + kind - 1
                total += factors[row] * _square_odds(phase, side, kind, origin, targets)
                if checks := targets & _LINES[kind][their_king]:
                    checks &= attacks(kind, side, their_king, occupied)
                    total += factors[65 + phase] * checks.bit_count()
        return total + self._forcing_odds(forcing), min(choices + len(forcing), _MOST_CHOICES) or 1

    def _pawn_moves(
        self, victims: int, factors: Sequence[float], row: int
    ) -> tuple[float, int, list[tuple[int, int]]]:
        """Roughly the odds and the number of the pawns' pushes, and their captures and promotions."""
        board, phase, side = self._board, self._phase, self._board.turn
        pawns, empty = board.pawns & board.occupied_co[side], chess.BB_ALL ^ board.occupied
        steps = (pawns << 8 if side else pawns >> 8) & empty
        leaps = (steps << 8 & chess.BB_RANK_4 if side else steps >> 8 & chess.BB_RANK_5) & empty
        forcing = []
        if promotions := steps & chess.BB_BACKRANKS:
            forcing = [(target ^ 8, target) for target in chess.scan_reversed(promotions)]
            steps ^= promotions
        passed = 0 if board.ep_square is None else 1 << board.ep_square
        if taken := (victims | passed) & pawn_attacks(side, pawns):
            for target in chess.scan_reversed(taken):
                origins = chess.BB_PAWN_ATTACKS[not side][target] & pawns
                forcing += [(origin, target) for origin in chess.scan_reversed(origins)]
        safe, pushes = self._ours | ~self._theirs, steps | leaps
        odds = factors[row] * _push_odds(phase, side, steps & safe, leaps & safe)
        odds += (
            factors[68 + phase] * (pushes & safe & pawn_attacks(not side, victims & ~board.pawns)).bit_count()
        )
        return odds, pushes.bit_count(), forcing

    def _forcing_odds(self, moves: list[tuple[int, int]]) -> float:
        """The odds of castling, and of those of these moves that leave the king safe."""
        board, side, occupied = self._board, self._board.turn, self._board.occupied
        king = (board.kings & board.occupied_co[side]).bit_length() - 1
        odds = 0.0
        for origin, target in moves:
            could_be_pinned = self._theirs >> origin & 1 and chess.BB_RAYS[king][origin]
            if not (could_be_pinned and board.is_into_check(chess.Move(origin, target))):
                odds += self._move_odds(origin, target)
        if rooks := board.castling_rights & board.occupied_co[side]:
            for rook in chess.scan_reversed(rooks):
                if not chess.between(king, rook) & occupied and any(
                    board.generate_castling_moves(to_mask=1 << rook)
                ):
                    odds += self._move_odds(king, rook)
        return odds


def _dearer(board: chess.Board, kind: int) -> int:
    """The pieces, other than kings, that are worth more than one of this kind."""
    if kind == PAWN:
        return board.occupied ^ board.pawns ^ board.kings
    return board.rooks | board.queens if kind <= BISHOP else board.queens if kind == ROOK else 0


def _cheaper(board: chess.Board, kind: int) -> int:
    """The pieces that are worth less than a knight, bishop, rook or queen."""
    if kind <= BISHOP:
        return board.pawns
    return board.pawns | board.knights | board.bishops | (board.rooks if kind == QUEEN else 0)


@cache
def _square_features(phase: int, side: chess.Color, kind: int, origin: int, target: int) -> tuple[int, ...]:
    """The rows of the first tables of `APPEAL`, which depend on no other piece."""
    if not side:
        origin, target = origin ^ 56, target ^ 56
    (from_rank, from_file), (to_rank, to_file) = divmod(origin, 8), divmod(target, 8)
    piece = kind - 1
    return (
        piece * 32 + to_rank * 4 + min(to_file, 7 - to_file),
        piece * 8 + from_rank,
        piece * 4 + min(from_file, 7 - from_file),
        piece * 9 + phase * 3 + (to_rank >= from_rank) + (to_rank > from_rank),
        piece * 4 + min(_DISTANCES[origin][target], 4) - 1,
        piece * 3 + phase + 18 * (from_rank == 0 if kind != PAWN else 2 <= from_file <= 4),
    )


@lru_cache(maxsize=8192)
def _square_odds(phase: int, side: chess.Color, kind: int, origin: int, targets: int) -> float:
    """The odds of a piece's moves to these squares, by `_square_features` alone."""
    odds = 0.0
    while targets:
        target = targets.bit_length() - 1
        targets ^= 1 << target
        odds += _step_odds(phase, side, kind, origin, target)
    return odds


@lru_cache(maxsize=2048)
def _push_odds(phase: int, side: chess.Color, steps: int, leaps: int) -> float:
    """The same for the pawns that reach these squares by a single step, and by a double one."""
    back, odds = -8 if side else 8, 0.0
    for targets, offset in (steps, back), (leaps, 2 * back):
        for target in chess.scan_reversed(targets):
            odds += _step_odds(phase, side, PAWN, target + offset, target)
    return odds


@cache
def _step_odds(phase: int, side: chess.Color, kind: int, origin: int, target: int) -> float:
    return exp(sum(map(getitem, _TABLES, _square_features(phase, side, kind, origin, target))))
