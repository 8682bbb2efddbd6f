"""All that the decoder knows about a game.

A move is described by what it does physically. A kind of piece is one byte, such as `ord("N")`, and a
board is one such byte for each cell of the grid.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from piecetrack.core.layout import OFF, cells_in

EMPTY = ord("0")

Carry = tuple[int, int, int]
"""A piece's origin (`OFF` if it enters the board), its target, and its kind once there."""


class Action:
    """A move as the hands make it. The first carry is the piece that the move is credited to."""

    __slots__ = (
        "carries",
        "cells",
        "changes",
        "choice",
        "legal",
        "name",
        "origins",
        "oversight",
        "path",
        "restless",
        "result",
        "stops",
        "taken",
        "targets",
        "turned",
    )

    def __init__(
        self,
        name: str,
        carries: tuple[Carry, ...],
        taken: tuple[int, ...] = (),
        *,
        path: int = 0,
        stops: int = 0,
        turned: tuple[tuple[int, int], ...] = (),
        choice: int | None = None,
        result: str | None = None,
        legal: bool = True,
        oversight: bool = False,
    ) -> None:
        self.name = name
        """Unique in its position. Anything from a colon on only tells it from others with the same ends."""
        self.carries = carries
        self.taken = taken
        self.path = path
        """The cells that a sliding piece may cross."""
        self.stops = stops
        """The cells where it may touch down on the way."""
        self.turned = turned
        """Pieces that are turned over or crowned where they stand, and what each becomes."""
        self.restless = sum({1 << cell for cell, _ in turned}) if turned else 0
        self.choice = choice
        """Among moves that differ only in what the piece becomes: 0 for the usual one, then 1, 2, ..."""
        self.result = result
        """Set on a gesture that shows the result, which is no move of the game."""
        self.legal = legal
        self.oversight = oversight
        """Set on an illegal move that the piece could make, were it not for a check or the like."""

        after = dict.fromkeys(taken, EMPTY) | dict(turned)
        self.origins = self.targets = self.cells = 0
        for origin, target, kind in carries:
            if target != OFF and (origin != target or len(carries) == 1):
                if origin != OFF:
                    self.origins |= 1 << origin
                    after.setdefault(origin, EMPTY)
                self.targets |= 1 << target
                after[target] = kind
        for cell in after:
            self.cells |= 1 << cell
        self.changes = tuple(after.items())
        """Each cell involved, and what stands there afterwards."""

    @property
    def bystanders(self) -> int:
        """The cells that it changes, though no carried piece leaves or reaches them."""
        return self.cells & ~self.origins & ~self.targets

    def __repr__(self) -> str:
        return f"<Action {self.name}>"


PASS = Action("pass", ((OFF, OFF, EMPTY),))


def is_move(action: Action | None) -> bool:
    """Whether it belongs in the record of a game."""
    return action is not None and action.legal and not action.result


class Position(Protocol):
    """One moment of a game. It never changes."""

    @property
    def movers(self) -> int:
        """The cells of the side to move."""

    @property
    def turn(self) -> int:
        """The side to move, counted from 0."""

    def actions_from(self, origin: int) -> Sequence[Action]:
        """The legal moves that carry the piece on `origin`."""

    def entries(self, targets: int) -> Sequence[Action]:
        """The legal moves that bring a piece in, on one of these cells."""

    @property
    def passing(self) -> Action | None:
        """`PASS`, if the side to move may."""

    @property
    def takeable(self) -> int:
        """The pieces that may be taken off before the move that takes them is made, several at a time."""

    def sources(self, target: int) -> int:
        """The movers that might have a move to `target`. It may name too many: it only saves work."""

    def signals(self, handled: int, target: int) -> Sequence[Action]:
        """Gestures that show a result, whose first carry takes one of the `handled` pieces to `target`."""

    def forced(self, origin: int, target: int) -> Sequence[Action]:
        """The illegal moves, with this carry, that the players could overlook and play on from."""

    def after(self, action: Action) -> "Position": ...

    def text(self, action: Action, after: "Position") -> str:
        """The move in the game's own notation."""

    def surprise(self, action: Action) -> float:
        """How much less likely than an average move players are to choose it, as a natural logarithm."""

    def result(self) -> str:
        """`*` unless the game is over."""

    @property
    def ply(self) -> int:
        """How many plies came before, counting those before the start. It numbers the moves."""

    @property
    def threatened(self) -> int:
        """The cells to show as in danger, such as a king in check."""

    def rearranged(self, board: bytes, turn: int) -> str:
        """A start like this position, but with these pieces and this side to move."""


class Rules(Protocol):
    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""

    @property
    def start(self) -> Position: ...

    @property
    def board(self) -> bytes:
        """What stands on each cell at the start."""

    @property
    def fen(self) -> str | None:
        """The start, unless it is the usual one."""

    @property
    def colours(self) -> Mapping[int, str]:
        """For each kind of piece, what a colour sensor reads."""

    @property
    def sides(self) -> Sequence[str]:
        """Their names, by `Position.turn`."""

    @property
    def kinds(self) -> Mapping[int, str]:
        """What players call each kind of piece, such as `white pawn`."""

    @property
    def lines(self) -> Sequence[tuple[int, int]]:
        """Those drawn on the board, from cell to cell. A chequered board has none."""

    @property
    def paired(self) -> bool:
        """Whether a move and its reply share a number."""

    @property
    def pieces(self) -> Mapping[str, int]:
        """Each piece's name, and its cell at the start or `OFF`."""

    @property
    def slots(self) -> Sequence[str]:
        """The storage slots, each named like the piece that lives there."""

    def could_be(self, piece: str, slot: str) -> bool:
        """Whether a piece of unknown origin might be the one that lives in `slot`."""


def legal_actions(position: Position) -> Iterator[Action]:
    """Each once, though a move of two pieces is offered from both."""
    for origin in cells_in(position.movers):
        yield from (action for action in position.actions_from(origin) if action.carries[0][0] == origin)
    yield from position.entries(-1)
    if position.passing:
        yield PASS
