"""What the sensors read at the start of a game with rules, and whether the pieces stand ready for one."""

from collections.abc import Sequence
from operator import ne

from piecetrack.core.layout import Layout
from piecetrack.core.readings import Sensor, state_for_piece
from piecetrack.games.positions import Node, start_nodes
from piecetrack.games.protocol import EMPTY, Rules

_DIGITS = bytes.maketrans(b"\0\1", b"01")


def states_by_kind(rules: Rules, sensor: Sensor | str) -> bytes:
    """A table for `bytes.translate`, which turns a board of pieces into what its sensors read."""
    table = bytearray([EMPTY]) * 256
    for kind, colour in rules.colours.items():
        table[kind] = ord(state_for_piece(Sensor(sensor), colour, chr(kind)))
    return bytes(table)


def differences(board: Sequence[object], other: Sequence[object]) -> int:
    """The cells on which two boards differ. `other` may go on into storage."""
    return int(bytes(map(ne, board, other)).translate(_DIGITS)[::-1], 2)


def occupied(board: bytes) -> int:
    """The cells that hold a piece."""
    return differences(board, bytes([EMPTY]) * len(board))


class StartPositions:
    """A game's starting position, for each way round that the board can lie, upright first."""

    def __init__(self, rules: Rules, layout: Layout, sensor: Sensor | str) -> None:
        self.nodes = start_nodes(rules, layout)
        self.boards = {node.rotation: node.board for node in self.nodes}
        table = states_by_kind(rules, sensor)
        self.states = [node.board.translate(table) for node in self.nodes]
        """What the grid reads in each."""

    def ready(self, state: bytes, tolerance: int = 0, ignored: int = 0) -> list[tuple[Node, int]]:
        """The starts that a board with these readings is set up for, each with the cells that differ.

        No more than `tolerance` cells may differ, apart from the `ignored` ones.
        """
        differing = (differences(start, state) & ~ignored for start in self.states)
        pairs = zip(self.nodes, differing, strict=True)
        return [(node, cells) for node, cells in pairs if cells.bit_count() <= tolerance]
