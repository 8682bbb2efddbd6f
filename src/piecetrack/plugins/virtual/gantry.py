"""A magnet under the virtual board. The pieces that it drags trip the sensors that they pass."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import ceil, dist

from piecetrack.core.places import places
from piecetrack.planner.drags import Drag, GantryError, Point
from piecetrack.plugins.virtual.board import VirtualBoard

_SQUARES_A_SECOND = 7
_STEP = 0.35
_LONGEST_LAG_SECONDS = 0.5


class VirtualGantry:
    """A `Gantry`. Make it on the board's loop: `carry` runs on a worker thread, and posts each step there."""

    piece_size = 0.45
    bounds = None

    def __init__(
        self, board: VirtualBoard, slots: Mapping[str, Point], speed: float, moved: Callable[[], None]
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._moved = moved
        self._board = board
        self._slots = slots
        self._seconds = _STEP / _SQUARES_A_SECOND / speed
        self._halt = threading.Event()

    def carry(self, drags: Sequence[Drag], beginning: Callable[[int], None]) -> None:
        self._halt.clear()
        points = places(self._board.pieces.setup.layout, self._slots)
        for number, drag in enumerate(drags):
            self._wait_for_board()
            beginning(number)
            for here, there in pairwise(_steps(drag.path)):
                if self._halt.wait(self._seconds):
                    error = GantryError("it was told to stop")
                    error.had_piece, error.left_at = True, here
                    raise error
                self._loop.call_soon_threadsafe(self._pull, here, there, points)

    def halt(self) -> None:
        self._halt.set()

    def release(self) -> None:
        """It holds nothing between drags."""

    def close(self) -> None:
        self.halt()

    def _wait_for_board(self) -> None:
        """Let a busy loop catch up, so that the pieces are never far behind the magnet."""
        caught_up = threading.Event()
        self._loop.call_soon_threadsafe(caught_up.set)
        caught_up.wait(_LONGEST_LAG_SECONDS)

    def _pull(self, here: Point, there: Point, points: Mapping[str, Point]) -> None:
        self._board.pull(here, there, points)
        self._moved()


def _steps(path: Sequence[Point]) -> Iterator[Point]:
    yield path[0]
    for (x, y), end in pairwise(path):
        count = ceil(dist((x, y), end) / _STEP)
        yield from ((x + (end[0] - x) * n / count, y + (end[1] - y) * n / count) for n in range(1, count + 1))
