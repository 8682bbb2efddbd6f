"""What most games have no use for."""

from collections.abc import Mapping, Sequence

from piecetrack.games.protocol import EMPTY, Action


class PlainPosition:
    """No gestures, no illegal moves that stand, and no sense of which moves are good."""

    __slots__ = ()

    threatened = 0

    def signals(self, handled: int, target: int) -> Sequence[Action]:
        return ()

    def forced(self, origin: int, target: int) -> Sequence[Action]:
        return ()

    def surprise(self, action: Action) -> float:
        return 0.0


class PlainRules:
    """Pieces are numbered by side, and none is of unknown origin."""

    lines: Sequence[tuple[int, int]] = ()
    paired = True

    def could_be(self, piece: str, slot: str) -> bool:
        return False


def numbered(board: bytes, order: Sequence[int], sides: Mapping[int, str]) -> dict[str, int]:
    """Names for the pieces on a board, in this order of cells. `sides` gives the side of each kind."""
    pieces: dict[str, int] = {}
    counts = dict.fromkeys(sides.values(), 0)
    for cell in order:
        if board[cell] != EMPTY:
            side = sides[board[cell]]
            counts[side] += 1
            pieces[f"{side}:{counts[side]}"] = cell
    return pieces


def changed(board: bytes, action: Action) -> bytes:
    after = bytearray(board)
    for cell, kind in action.changes:
        after[cell] = kind
    return bytes(after)
