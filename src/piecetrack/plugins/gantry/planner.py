"""The library's `Planner`, which plans for a magnet as `route` does, and moves nothing."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from piecetrack.core.errors import SetupError
from piecetrack.core.places import places
from piecetrack.core.readings import Storage
from piecetrack.hardware.board import Board, sized_for
from piecetrack.hardware.board_file.reader import read_board
from piecetrack.planner.drags import Drag, GantryError, Point
from piecetrack.planner.game_points import history_of, last_move, position_points, suits_a_magnet
from piecetrack.planner.gcode import program
from piecetrack.planner.geometry import bounding_box
from piecetrack.planner.plan import plan
from piecetrack.record.setup import Setup


class Planner:
    """Plans the drags with which a magnet moves pieces, so that no two touch.

    `piece_size` is the diameter of a base, in squares. By default it is that of the `board` file's gantry.
    """

    def __init__(
        self,
        piece_size: float | None = None,
        *,
        setup: Setup | None = None,
        board: str | os.PathLike[str] | None = None,
    ) -> None:
        setup = setup or Setup()
        fittings = Board() if board is None else read_board(board, setup.layout if setup.cells else None)
        setup = sized_for(fittings, setup)
        self._gantry = gantry = fittings.gantry
        if piece_size is None:
            if gantry is None:
                raise GantryError("give a piece_size, such as 0.7, or a board file with a [gantry]")
            piece_size = gantry.piece_size
        self._piece_size = piece_size
        self._setup = replace(setup, storage=Storage.SLOTS) if suits_a_magnet(setup) else setup
        self._places = places(self._setup.layout, fittings.slots)
        self._bounds = gantry.bounds if gantry else bounding_box(self._places.values())

    def last_move(self, moves: str | Iterable[str]) -> list[Drag]:
        """The drags that make the last of a game's moves. A captured piece goes to its slot."""
        if not suits_a_magnet(self._setup):
            raise SetupError("game", "a move needs a game with rules and a slot for each piece: use between")
        history = history_of(self._setup, moves.split() if isinstance(moves, str) else moves)
        return plan(*last_move(history, self._places), self._piece_size, self._bounds)

    def between(self, before: Mapping[str, str], after: Mapping[str, str]) -> list[Drag]:
        """The drags from one position to another. Each maps cells to pieces, as `Game.position` does."""
        pieces = dict.fromkeys([*before.values(), *after.values()])
        start, end = (self._points(position, pieces) for position in (before, after))
        return plan(start, end, self._piece_size, self._bounds)

    def gcode(self, drags: Sequence[Drag]) -> list[str]:
        """The lines that make the drags on the board file's GRBL gantry, once it has been homed."""
        if self._gantry is None:
            raise GantryError("G-code needs a board file with a [gantry]")
        return program(drags, self._gantry)

    def _points(self, position: Mapping[str, str], pieces: Iterable[str]) -> dict[str, Point]:
        return position_points(self._setup, position, pieces, self._places)
