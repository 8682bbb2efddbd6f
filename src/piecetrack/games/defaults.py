"""Base classes with the defaults of `Rules` and `Position`, and helpers for boards held as bytes."""

from collections.abc import Mapping, Sequence

from piecetrack.games.protocol import EMPTY, Action


class PositionDefaults:
    """For a game with no gesture for the result, no illegal moves that stand, and no likelier moves."""

    __slots__ = ()

    threatened = 0

    def result_gestures(self, handled: int, target: int) -> Sequence[Action]:
        return ()

    def illegal_actions(self, origin: int, target: int) -> Sequence[Action]:
        return ()

    def surprise(self, action: Action) -> float:
        return 0.0


class RulesDefaults:
    """For a game on a chequered board, whose moves are numbered in pairs and whose pieces are all known."""

    lines: Sequence[tuple[int, int]] = ()
    paired = True

    def could_be(self, piece: str, slot: str) -> bool:
        return False


def number_pieces(board: bytes, order: Sequence[int], sides: Mapping[int, str]) -> dict[str, int]:
    """Names such as `white:1` for the pieces on a board, and their cells.

    They are numbered in this `order` of cells. `sides` gives the side of each kind.
    """
    pieces: dict[str, int] = {}
    counts = dict.fromkeys(sides.values(), 0)
    for cell in order:
        if board[cell] != EMPTY:
            side = sides[board[cell]]
            counts[side] += 1
            pieces[f"{side}:{counts[side]}"] = cell
    return pieces


def board_after(board: bytes, action: Action) -> bytes:
    """The board once the action is made."""
    after = bytearray(board)
    for cell, kind in action.changes:
        after[cell] = kind
    return bytes(after)
