"""The true position of a game with no rules, and the steps of a script that change it."""

from copy import copy
from typing import NamedTuple

from piecetrack.core.layout import OFF, PAD
from piecetrack.core.stacks import stacks_of
from piecetrack.games.free_notation import move_name
from piecetrack.record.setup import Setup, side_of


class ScriptStep(NamedTuple):
    """A piece goes from one cell to another. Unless either is `OFF`, that is a move."""

    piece: str
    origin: int
    target: int
    victim: str | None = None

    @property
    def is_move(self) -> bool:
        return OFF not in (self.origin, self.target)


class StepError(ValueError):
    """A step of a script can't be made. The message says why, and has no subject."""


class ScriptPosition:
    """Where every piece is, and who moved last. It begins with the pieces that have start cells."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.layout = setup.layout
        self.cells = {piece: self.layout.numbers[name] for piece, name in setup.start_cells.items()}
        """As in `core.stacks`. A piece that has never been on the board is not in it."""
        self.stacks = stacks_of(self.cells)
        self.waiting = () if self.cells else setup.pieces
        """The pieces that are still to be set up, in order."""
        self.last_moved: str | None = None

    @property
    def off(self) -> tuple[str, ...]:
        gone = (piece for piece, cell in self.cells.items() if cell == OFF)
        return (*gone, *(piece for piece in self.setup.pieces if piece not in self.cells))

    @property
    def on_board(self) -> list[str]:
        return [piece for piece, cell in self.cells.items() if cell != OFF]

    def sides_in_turn(self) -> list[str]:
        """The sides that have a piece on the board, from the one whose turn it is."""
        sides, present = list(map(side_of, self.setup.sides)), set(map(side_of, self.on_board))
        first = sides.index(side_of(self.last_moved)) + 1 if self.last_moved else 0
        return [side for side in sides[first:] + sides[:first] if side in present]

    def has_room(self, cell: int) -> bool:
        return len(self.stacks.get(cell, ())) < self.layout.cells[cell].holds

    def opponents(self, piece: str, cell: int) -> list[str]:
        """The pieces of other sides on a cell."""
        return [other for other in self.stacks.get(cell, ()) if side_of(other) != side_of(piece)]

    def after(self, step: ScriptStep) -> "ScriptPosition":
        changes = ({step.victim: OFF} if step.victim else {}) | {step.piece: step.target}
        after = copy(self)
        after.cells = {piece: cell for piece, cell in self.cells.items() if piece not in changes} | changes
        after.stacks = stacks_of(after.cells)
        after.waiting = self.waiting[1:]
        after.last_moved = step.piece if step.is_move else self.last_moved
        return after

    def name_of(self, step: ScriptStep) -> str:
        """The step as a script writes it: see "Games with no rules" in docs/simulator.md."""
        if self.waiting:
            return self.layout.names[step.target]
        if step.is_move:
            name = move_name(self.layout, step.origin, step.target)
        else:
            name = "-".join(PAD if c == OFF else self.layout.names[c] for c in (step.origin, step.target))
        is_plain = len(self.stacks.get(step.origin, ())) == 1 and len(self._ends(name)) == 1
        piece = "" if is_plain else f":{step.piece}"
        victim = f",{step.victim}" if step.victim and self.layout.cells[step.target].holds > 1 else ""
        return name + piece + victim

    def step_named(self, name: str) -> ScriptStep:
        """The reverse of `name_of`. Raises `StepError`."""
        rest, _, victim = name.partition(",")
        cells, _, piece = rest.partition(":")
        lone, ways = self._find(name), self._ends(cells)
        if lone not in (None, OFF) and (self.waiting or not ways):
            assert lone is not None
            return self._set_up(lone)
        if not ways:
            example = self.layout.names[0], move_name(self.layout, 0, self.layout.grid_size - 1)
            raise StepError("is not one or two cells of this board, such as {} or {}".format(*example))
        if self.waiting:
            raise StepError(f"comes before {self.waiting[0]} is set up: give a cell for each piece first")
        ways = [way for way in ways if way[0] == OFF or way[0] in self.stacks]
        if not ways:
            raise StepError("starts on an empty cell")
        if len(ways) > 1:
            ways = [way for way in ways if piece.casefold() in map(str.casefold, self._pieces_on(way[0]))]
            if len(ways) != 1:
                raise StepError("can be split into two cells in several ways: name its piece")
        origin, target = ways[0]
        if origin == target:
            raise StepError("ends where it starts")
        step = ScriptStep(self._mover(origin, piece), origin, target)
        return step._replace(victim=self._victim(step, victim))

    def _find(self, name: str) -> int | None:
        cell = self.layout.find(name)
        return (
            OFF if name.casefold() == PAD else None if cell is None or cell >= self.layout.grid_size else cell
        )

    def _ends(self, text: str) -> list[tuple[int, int]]:
        """Each way of reading the text as two cells, whose own names may have hyphens."""
        halves = [(text[:at], text[at + 1 :]) for at, mark in enumerate(text) if mark == "-"]
        if self.layout.is_rectangle:
            halves += [(text[:at], text[at:]) for at in (2, 3)]
        ends = ((self._find(one), self._find(other)) for one, other in halves)
        return [(one, other) for one, other in ends if one is not None and other is not None]

    def _set_up(self, cell: int) -> ScriptStep:
        if not self.waiting:
            raise StepError("sets up a piece, but none is waiting")
        if not self.has_room(cell):
            raise StepError("sets up a piece on another, where there is no room")
        return ScriptStep(self.waiting[0], OFF, cell)

    def _pieces_on(self, cell: int) -> tuple[str, ...]:
        return self.off if cell == OFF else self.stacks[cell]

    def _mover(self, origin: int, name: str) -> str:
        pieces = self._pieces_on(origin)
        if name:
            return _among(
                pieces, name, "is not off the board" if origin == OFF else "is not on its first cell"
            )
        if origin == OFF and len(pieces) != 1:
            raise StepError(
                "must name the piece that comes back" if pieces else "finds no piece off the board"
            )
        to_move = self.sides_in_turn()[:1] if self.setup.turns else []
        return ([piece for piece in pieces if side_of(piece) in to_move] or pieces)[-1]

    def _victim(self, step: ScriptStep, name: str) -> str | None:
        opponents = self.opponents(step.piece, step.target) if step.is_move else []
        if name:
            return _among(tuple(opponents), name, "it can't capture")
        if step.target == OFF or self.has_room(step.target):
            return None
        if not opponents:
            raise StepError("ends on a piece of its own side" if step.is_move else "ends on a full cell")
        return opponents[-1]


def _among(pieces: tuple[str, ...], name: str, complaint: str) -> str:
    for piece in pieces:
        if piece.casefold() == name.casefold():
            return piece
    raise StepError(f"names {name}, which {complaint}")
