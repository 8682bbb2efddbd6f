"""Drags, which a plan is made of, and the gantry that makes them.

Lengths are in squares, with the centre of a1 at (0, 0).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from piecetrack.core.errors import PiecetrackError

Point = tuple[float, float]


class GantryError(PiecetrackError):
    """The pieces can't be moved, or moving had to stop. The magnet is off, except after a `MagnetError`."""

    had_piece = False
    """Whether the magnet had taken hold of a piece, and not yet finished its drag."""
    left_at: Point | None = None
    """Where it let go of that piece, if that is known."""


class MagnetError(GantryError):
    """The controller is out of reach, so the magnet may be on, unlike after any other `GantryError`."""


class Drag(NamedTuple):
    """One piece, moved by the magnet from switching on to switching off."""

    piece: str
    path: tuple[Point, ...]
    """Straight lines, from where the piece stands to where it is left."""


class Bounds(NamedTuple):
    """Where the magnet can go."""

    left: float
    bottom: float
    right: float
    top: float


class Gantry(Protocol):
    """A machine that moves a magnet under the board. Its methods block, except `halt`."""

    @property
    def piece_size(self) -> float:
        """The diameter of a piece's base."""

    @property
    def bounds(self) -> Bounds | None:
        """Where the magnet can go, or None if it has no limits."""

    def carry(self, drags: Sequence[Drag], beginning: Callable[[int], None]) -> None:
        """Make the drags, and return once all motion has ended. `beginning(n)` is called when n are over."""

    def halt(self) -> None:
        """From any thread, without waiting: make a `carry` in progress stop, and raise `GantryError`."""

    def release(self) -> None:
        """Make sure that the magnet is off, whoever left it on. Raises `MagnetError` if it can't."""

    def close(self) -> None:
        """Let go of the machine's connection."""
