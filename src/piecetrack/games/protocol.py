"""The interface between a game's rules and the rest of the package.

A move is described by what it does physically. A kind of piece is one byte, such as `ord("N")`, and a board
is one such byte for each cell of the grid. A set of cells is a bit mask.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

from piecetrack.core.layout import OFF, cells_in

EMPTY = ord("0")

Carry = tuple[int, int, int]
"""A piece's origin (`OFF` if it enters the board), its target, and its kind once there."""


class Action:
    """A move as it is physically made. The move is credited to the piece of the first carry."""

    __slots__ = (
        "_explain",
        "carries",
        "cells",
        "changes",
        "choice",
        "legal",
        "name",
        "origins",
        "oversight",
        "path",
        "result",
        "stops",
        "taken",
        "targets",
        "turned",
        "turned_cells",
    )

    is_aside = False
    """Whether a piece only comes onto the board or leaves it, in a game with no rules."""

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
        explain: Callable[[], str] | None = None,
    ) -> None:
        self.name = name
        """Unique in its position. A colon and details follow if another action has the same two ends."""
        self.carries = carries
        self.taken = taken
        """The cells of the pieces that it captures."""
        self.path = path
        """The cells that a sliding piece may cross."""
        self.stops = stops
        """The cells where the moving piece may touch down on the way."""
        self.turned = turned
        """Pieces that are turned over or crowned where they stand, and what each becomes."""
        self.turned_cells = sum({1 << cell for cell, _ in turned}) if turned else 0
        """The cells of `turned`, as a mask."""
        self.choice = choice
        """Among moves that differ only in what the piece becomes: 0 for the usual one, then 1, 2, ..."""
        self.result = result
        """Set on a gesture that shows the result, which is no move of the game."""
        self.legal = legal
        self.oversight = oversight
        """Set on an illegal move that is easily overlooked, such as one that leaves the king in check."""
        self._explain = explain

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
    def identity(self) -> str:
        """Differs between any two actions that could follow the same moves."""
        return self.name

    @property
    def why_illegal(self) -> str:
        """Such as `it leaves the king in check`. It is worked out late, as few illegal actions are played."""
        return self._explain() if self._explain else ""

    @property
    def uncarried_cells(self) -> int:
        """The cells of pieces that it captures or turns, where no carried piece leaves or arrives."""
        return self.cells & ~self.origins & ~self.targets

    def __repr__(self) -> str:
        return f"<Action {self.name}>"


PASS = Action("pass", ((OFF, OFF, EMPTY),))


def is_move(action: Action | None) -> bool:
    """Whether the action belongs in the record of a game: it is legal, and is no gesture or aside."""
    return action is not None and action.legal and not (action.result or action.is_aside)


class Position(Protocol):
    """One moment of a game, and the moves that can follow. It is immutable."""

    @property
    def movers(self) -> int:
        """The cells of the pieces that the side to move may move."""

    @property
    def turn(self) -> int:
        """The side to move, counted from 0."""

    def actions_from(self, origin: int) -> Sequence[Action]:
        """The legal moves that carry the piece on `origin`."""

    def entries(self, targets: int) -> Sequence[Action]:
        """The legal moves that bring a piece in, on one of these cells."""

    @property
    def passing(self) -> Action | None:
        """`PASS` if the side to move may pass, or else None."""

    @property
    def takeable(self) -> int:
        """The cells of pieces that players may take off before they make the move that captures them."""

    def sources(self, target: int) -> int:
        """The cells whose pieces might move to `target`. It only narrows a search, so may name too many."""

    def result_gestures(self, handled: int, target: int) -> Sequence[Action]:
        """Gestures that show a result, whose first carry takes one of the `handled` pieces to `target`."""

    def illegal_actions(self, origin: int, target: int) -> Sequence[Action]:
        """The illegal moves, with this carry, that the players could overlook and play on from."""

    def after(self, action: Action) -> "Position":
        """The position that the action leads to."""

    def text(self, action: Action, after: "Position") -> str:
        """The move in the game's own notation."""

    def surprise(self, action: Action) -> float:
        """How much less likely than an average move players are to choose it, as a natural logarithm."""

    def result(self) -> str:
        """`1-0`, `0-1` or `1/2-1/2` if the rules end the game here, or else `*`."""

    @property
    def ply(self) -> int:
        """How many plies came before, counting those before the start. It numbers the moves."""

    @property
    def threatened(self) -> int:
        """The cells to show as in danger, such as a king in check."""

    def rearranged(self, board: bytes, turn: int) -> str:
        """The text of a start, such as a FEN: this position, but with these pieces and side to move."""


class Rules(Protocol):
    """One game with one start: its board, its pieces and its first position."""

    @property
    def size(self) -> tuple[int, int]:
        """Columns and rows."""

    @property
    def start(self) -> Position:
        """The position that play starts from."""

    @property
    def board(self) -> bytes:
        """What stands on each cell at the start."""

    @property
    def fen(self) -> str | None:
        """The text of the start, or None if it is the usual one."""

    @property
    def colours(self) -> Mapping[int, str]:
        """For each kind of piece, what a colour sensor reads."""

    @property
    def sides(self) -> Sequence[str]:
        """The names of the sides, indexed by `Position.turn`."""

    @property
    def kinds(self) -> Mapping[int, str]:
        """What players call each kind of piece, such as `white pawn`."""

    @property
    def lines(self) -> Sequence[tuple[int, int]]:
        """The lines drawn on the board, each from one cell to another. A chequered board has none."""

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
    """Every legal move, and `PASS` if allowed. A move of two pieces, such as castling, comes only once."""
    for origin in cells_in(position.movers):
        yield from (action for action in position.actions_from(origin) if action.carries[0][0] == origin)
    yield from position.entries(-1)
    if position.passing:
        yield PASS
