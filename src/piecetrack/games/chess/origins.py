"""Which starting piece each piece in a chess position is, as far as that can be deduced.

Each piece gets the set of slots that it could have come from, and is named when one is left. Two things are
assumed, since a position can't prove them and players take them for granted: a piece is no promoted pawn
unless its side has too many of its kind, and a back rank that looks untouched is untouched.
"""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import chess

from piecetrack.core.layout import OFF

SLOT_NAMES = ("R1", "R2", "B1", "B2", "N1", "N2", "Q", "K", *(f"P{n}" for n in range(1, 9)))
SLOTS = tuple(f"{side}:{slot}" for side in ("white", "black") for slot in SLOT_NAMES)

_SIDES = {"white": chess.WHITE, "black": chess.BLACK}
_PAWN_SLOTS = SLOT_NAMES[8:]
_USUAL_ORDER = ("R1", "N1", "B1", "Q", "K", "B2", "N2", "R2")
_USUAL_START = {
    f"{side}:{slot}": 8 * rank + file
    for side, ranks in (("white", (0, 1)), ("black", (7, 6)))
    for rank, slots in zip(ranks, (_USUAL_ORDER, _PAWN_SLOTS), strict=True)
    for file, slot in enumerate(slots)
}
_USUAL_BOARD = chess.BaseBoard()
_IMPOSSIBLE = 1000


def name_pieces(board: chess.Board) -> dict[str, int]:
    """Each piece's name and square. A slot that no piece is known to own is `OFF`."""
    pieces = dict.fromkeys(SLOTS, OFF)
    if _placement(board) == _placement(_USUAL_BOARD):
        return pieces | _USUAL_START
    for side, colour in _SIDES.items():
        candidates = _candidates(board, colour)
        known = _known(candidates)
        pieces.update((f"{side}:{slot}", square) for square, slot in known.items())
        unknown = sorted(candidates.keys() - known.keys())
        pieces.update((f"{side}:?{number}", square) for number, square in enumerate(unknown, 1))
    return pieces


def could_be(board: chess.Board, square: int, slot: str) -> bool:
    """Whether the piece of unknown origin on `square` might be the one that lives in `slot`."""
    side, _, name = slot.partition(":")
    return side in _SIDES and name in _candidates(board, _SIDES[side]).get(square, ())


def _placement(board: chess.BaseBoard) -> tuple[int, ...]:
    kinds = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    return board.occupied_co[chess.WHITE], *kinds


def _candidates(board: chess.Board, colour: chess.Color) -> dict[int, set[str]]:
    """For each of a side's squares, the slots that its piece could have come from."""
    captures = max(0, 16 - board.occupied_co[not colour].bit_count())
    pawns = _pawn_origins(board.pieces_mask(chess.PAWN, colour), colour, captures)
    candidates = {square: {_PAWN_SLOTS[file] for file in files} for square, files in pawns.items()}
    for squares, slots in _like_pieces(board, colour):
        at_start = 1 if squares & board.bishops else len(slots)
        promoted = _PAWN_SLOTS if (squares & ~board.kings).bit_count() > at_start else ()
        candidates.update((square, {*slots, *promoted}) for square in chess.scan_forward(squares))
    candidates.update((square, {slot}) for square, slot in _unmoved_pieces(board, colour).items())

    taken: set[str] = set()
    while newly_taken := set(_known(candidates).values()) - taken:
        taken |= newly_taken
        for choices in candidates.values():
            if len(choices) > 1:
                choices -= newly_taken
    return candidates


def _known(candidates: Mapping[int, set[str]]) -> dict[int, str]:
    """The squares that have only one possible slot, and that slot."""
    forced = {square: min(slots) for square, slots in candidates.items() if len(slots) == 1}
    claims = Counter(forced.values())  # a composed position can force two pieces into one slot
    return {square: slot for square, slot in forced.items() if claims[slot] == 1}


def _like_pieces(board: chess.Board, colour: chess.Color) -> list[tuple[int, tuple[str, ...]]]:
    """The groups of pieces, pawns aside, that can't be told apart, each with its slots."""
    own = board.occupied_co[colour]
    groups: list[tuple[int, tuple[str, ...]]] = [
        (board.kings & own, ("K",)),
        (board.queens & own, ("Q",)),
        (board.rooks & own, ("R1", "R2")),
        (board.knights & own, ("N1", "N2")),
    ]
    bishops = board.bishops & own
    dark, light = bishops & chess.BB_DARK_SQUARES, bishops & chess.BB_LIGHT_SQUARES
    first, second = (dark, light) if colour == chess.WHITE else (light, dark)
    if board.chess960:  # either colour may have started nearer the a-file
        return [*groups, (first, ("B1", "B2")), (second, ("B1", "B2"))]
    return [*groups, (first, ("B1",)), (second, ("B2",))]


def _unmoved_pieces(board: chess.Board, colour: chess.Color) -> dict[int, str]:
    """The pieces of the back rank that are where they started."""
    home, front = (0, chess.BB_RANK_2) if colour == chess.WHITE else (56, chess.BB_RANK_7)
    own = board.occupied_co[colour]
    squares = range(home, home + 8)
    letters = "".join(str(board.piece_at(square)) if own >> square & 1 else "-" for square in squares).upper()
    walled_in = board.pawns & own & front == front
    if sorted(letters) == sorted("RNBQKBNR") and (
        walled_in or (letters == "RNBQKBNR" and not board.chess960)
    ):
        return {
            home + file: letter if letter in "QK" else f"{letter}{letters[: file + 1].count(letter)}"
            for file, letter in enumerate(letters)
        }
    king = home + letters.find("K")
    rooks = chess.scan_forward(board.clean_castling_rights() & own)
    return {rook: "R1" if rook < king else "R2" for rook in rooks}


@lru_cache(maxsize=64)
def _pawn_origins(pawns: int, colour: chess.Color, captures: int) -> Mapping[int, list[int]]:
    """The files that each pawn may have started on.

    Each had a file of its own, and every step sideways took a rank and one of the `captures`.
    """
    squares = list(chess.scan_forward(pawns))
    reach = []  # for each pawn: a file of origin, and the captures needed to come from it
    for square in squares:
        rank, file = divmod(square, 8)
        advanced = rank - 1 if colour == chess.WHITE else 6 - rank
        reach.append({origin: abs(origin - file) for origin in range(8) if abs(origin - file) <= advanced})

    @lru_cache(maxsize=256)
    def fewest(used: int) -> int:
        """The captures needed by the remaining pawns, once the first few have the `used` files."""
        index = used.bit_count()
        if index == len(squares):
            return 0
        costs = (cost + fewest(used | 1 << file) for file, cost in reach[index].items() if ~used >> file & 1)
        return min(costs, default=_IMPOSSIBLE)

    if fewest(0) > captures:  # no game leads here, so each pawn is judged alone
        return {square: list(files) for square, files in zip(squares, reach, strict=True)}
    origins = {}
    spent = {0: 0}  # for each set of files that the pawns so far can have used, the fewest captures
    for square, files in zip(squares, reach, strict=True):
        steps = [
            (total + cost, used | 1 << file, file)
            for used, total in spent.items()
            for file, cost in files.items()
            if ~used >> file & 1 and total + cost + fewest(used | 1 << file) <= captures
        ]
        origins[square] = sorted({file for _, _, file in steps})
        spent = {used: total for total, used, _ in sorted(steps, reverse=True)}
    return origins
