"""A game with no rules, as the decoder sees it: one that allows any carry.

Nothing but a piece's name tells it from another, so a position keeps every name. What a piece reads as, which
is its colour, its letter or its tag, is learned as the game goes on.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from piecetrack.core.errors import SetupError
from piecetrack.core.layout import OFF, Layout
from piecetrack.games.defaults import PositionDefaults
from piecetrack.games.free_notation import alternative_name, move_name, move_text
from piecetrack.games.positions import Node
from piecetrack.games.protocol import EMPTY, Action
from piecetrack.games.rotation import Rotation

FreeKind = Literal["move", "set up", "back", "off"]


class FreeAction(Action):
    """One piece is carried to another cell, or onto or off the board."""

    __slots__ = ("is_aside", "kind", "origin", "piece", "reading", "target", "text", "victim")

    def __init__(
        self,
        name: str,
        kind: FreeKind,
        piece: str,
        origin: int,
        target: int,
        victim: str = "",
        reading: str = "",
    ) -> None:
        super().__init__(name, ((origin, target, EMPTY),), (target,) if victim else ())
        self.is_aside = kind != "move"
        self.kind, self.piece, self.origin, self.target, self.victim = kind, piece, origin, target, victim
        self.reading = reading
        """What the piece was read as, if the sensors tell pieces apart."""
        self.text = name

    @property
    def identity(self) -> str:
        return f"{self.name} {self.victim}"


class FreeRules:
    """The board and the pieces. `sides` gives the number of each piece's side."""

    def __init__(self, layout: Layout, sides: Mapping[str, int], *, turns: bool) -> None:
        self.layout, self.sides, self.turns = layout, sides, turns
        self.side_count = max(sides.values()) + 1
        self.holds = [cell.holds for cell in layout.cells]
        self.has_stacks = max(self.holds) > 1
        self._upright = Rotation(0, layout.rotations[0])

    def start(
        self, standing: Mapping[str, int], readings: Mapping[str, str], waiting: Sequence[str] = ()
    ) -> "FreeNode":
        """A game that begins with these pieces on the board, once the `waiting` ones have been set up."""
        return FreeNode(FreePosition(self, standing, readings, waiting), self._upright, None, None)


class FreePosition(PositionDefaults):
    """Where each piece stands. `cells` lists them in the order in which they came there."""

    passing = None
    takeable = 0

    def __init__(
        self,
        rules: FreeRules,
        standing: Mapping[str, int],
        readings: Mapping[str, str],
        waiting: Sequence[str],
    ) -> None:
        self.rules, self.readings = rules, readings
        self.waiting = tuple(waiting)
        """The pieces that have yet to be set up, in order."""
        self.cells = dict.fromkeys(rules.sides, OFF)
        self.stacks: dict[int, tuple[str, ...]] = {}
        self.counts = [0] * rules.side_count
        """How many pieces each side has on the board."""
        self.board = bytearray([EMPTY]) * len(rules.holds)
        """A letter for the side of the last piece on each cell."""
        self.movers = 0
        """The occupied cells: any piece may move, even out of turn."""
        self.arrangement = 0
        """Equal for positions that no later reading or turn can tell apart."""
        self.ply = self.turn = 0
        self._last_side = -1
        for piece, cell in standing.items():
            self._put(piece, cell)

    def is_to_move(self, piece: str) -> bool:
        return not self.rules.turns or self.rules.sides[piece] == self.turn

    def has_room(self, cell: int) -> bool:
        return len(self.stacks.get(cell, ())) < self.rules.holds[cell]

    def move(self, piece: str, target: int, victim: str = "", reading: str = "") -> FreeAction:
        layout, origin = self.rules.layout, self.cells[piece]
        name, is_one_of_several = move_name(layout, origin, target), len(self.stacks[origin]) > 1
        name = alternative_name(name, piece) if is_one_of_several else name
        action = FreeAction(name, "move", piece, origin, target, victim, reading)
        action.text = move_text(
            layout, origin, target, captures=bool(victim), piece=piece * is_one_of_several
        )
        return action

    def aside(self, piece: str, target: int, reading: str = "") -> FreeAction:
        """The piece goes `OFF`, or onto the board. While others wait to be set up, that sets it up."""
        kind: FreeKind = "off" if target == OFF else "set up" if self.waiting else "back"
        return FreeAction(f"{piece} {target}", kind, piece, self.cells[piece], target, reading=reading)

    def after(self, action: Action) -> "FreePosition":
        assert isinstance(action, FreeAction)
        new, piece = self._copy(), action.piece
        if action.victim:
            new._put(action.victim, OFF)
        if action.kind == "move":
            new.waiting, new.ply, new._last_side = (), self.ply + 1, self.rules.sides[piece]
        elif action.kind == "off" and action.origin != OFF and self.waiting:
            new.waiting = piece, *self.waiting  # it is asked for again
        elif self.waiting:
            new.waiting = tuple(each for each in self.waiting if each != piece)
        new._put(piece, action.target, "" if piece in self.readings else action.reading)
        return new

    def with_reading(self, piece: str, reading: str) -> "FreePosition":
        """The same position, once a piece has been turned over or swapped for another kind."""
        new = self._copy()
        new._put(piece, self.cells[piece], reading)
        return new

    def _copy(self) -> "FreePosition":
        new = FreePosition.__new__(FreePosition)
        new.__dict__ = self.__dict__.copy()
        new.cells, new.stacks = self.cells.copy(), self.stacks.copy()
        new.counts, new.board = self.counts.copy(), self.board.copy()
        return new

    def _put(self, piece: str, target: int, reading: str = "") -> None:
        """Change a position that nothing shares yet."""
        rules, side, origin = self.rules, self.rules.sides[piece], self.cells.pop(piece)
        self.cells[piece] = target
        for cell, change in (origin, -1), (target, 1):
            if reading and change > 0:
                self.readings = {**self.readings, piece: reading}
            if cell == OFF:
                continue
            before = self.stacks.pop(cell, ())
            stack = (*before, piece) if change > 0 else tuple(each for each in before if each != piece)
            if stack:
                self.stacks[cell] = stack
            self.board[cell] = ord("A") + rules.sides[stack[-1]] % 26 if stack else EMPTY
            self.movers ^= (bool(before) != bool(stack)) << cell
            self.counts[side] += change
            self.arrangement += change * hash(f"{cell} {side * rules.turns} {self.readings.get(piece)}")
        if rules.turns:
            order = ((self._last_side + 1 + later) % rules.side_count for later in range(rules.side_count))
            self.turn = next((each for each in order if self.counts[each]), 0)

    def actions_from(self, origin: int) -> Sequence[Action]:
        return ()  # there are too many to list, so `move` makes the one that is wanted

    def entries(self, targets: int) -> Sequence[Action]:
        return ()

    def sources(self, target: int) -> int:
        return self.movers

    def text(self, action: Action, after: object) -> str:
        return action.text if isinstance(action, FreeAction) else action.name

    def result(self) -> str:
        return "*"

    def rearranged(self, board: bytes, turn: int) -> str:
        raise SetupError("start", "can't be taken from the board, which does not say which piece is which")


class FreeNode(Node):
    """A `Node` of a game with no rules."""

    __slots__ = ()
    position: FreePosition

    def __init__(
        self, position: FreePosition, rotation: Rotation, parent: Node | None, action: Action | None
    ) -> None:
        super().__init__(position, bytes(position.board), rotation, parent, action)
        self.key = position.arrangement, position.turn, len(position.waiting)

    def after(self, action: Action) -> "FreeNode":
        return FreeNode(self.position.after(action), self.rotation, self, action)

    def allows(self, action: Action) -> bool:
        return (
            isinstance(action, FreeAction)
            and not action.is_aside
            and self.position.cells[action.piece] == action.origin
        )

    @property
    def awaits_pieces(self) -> bool:
        return bool(self.position.waiting)
